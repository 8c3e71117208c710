"""Which files a translation reads and writes. None of them may take another's place."""

import os
import stat
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mtrans.documents.formats import TEXT, format_of, is_other_kind
from mtrans.errors import UserError
from mtrans.files import files_under, plain_suffix


class Job(NamedTuple):
    source: Path | None  # None is standard input or output
    target: Path | None
    format: str

    @property
    def name(self) -> str:
        return str(self.source or "standard input")


class Plan(NamedTuple):
    jobs: list[Job]
    folder: Path | None = None  # that they are written to
    other_files: int = 0


def plan(paths: Sequence[str | Path], output: str | Path, format: str | None) -> Plan:
    sources = [None if str(path) == "-" else Path(path) for path in paths]
    target = None if str(output) == "-" else Path(output)
    for source in filter(None, sources):
        if not source.exists():
            raise UserError(f"{source}: no such file.")
    to_folder = target and (target.is_dir() or str(output).endswith(("/", os.sep)))
    if len(sources) == 1 and not to_folder and not (sources[0] and sources[0].is_dir()):
        job = Job(sources[0], target, format or format_of(str(sources[0])) or TEXT)
        if not format and job.format != TEXT and is_other_kind(str(target), job.format):
            raise UserError(f"{target}: the translation is in the same format as {job.name}.")
        return Plan([job])
    if None in sources:
        raise UserError("Standard input has no name, so it cannot go to a folder.")
    if not target or (target.exists() and not target.is_dir()):
        raise UserError("Several files, or a folder, are written to a folder. Name one with -o.")
    return _into_folder(list(filter(None, sources)), target, format)


def _into_folder(sources: list[Path], folder: Path, format: str | None) -> Plan:
    """The tree is kept from where the paths part. In a folder, a format picks its own files."""
    root = os.path.commonpath([_absolute(p if p.is_dir() else p.parent) for p in sources])
    jobs, others = {}, 0
    for source in sources:
        for path in _files_in(source, folder) if source.is_dir() else [source]:
            own = format_of(path.name) or (TEXT if plain_suffix(path) == ".txt" else None)
            if path is not source and (not own or format not in (None, own)):
                others += 1
                continue
            target = folder / _absolute(path).relative_to(root)
            if path.suffix.lower() == ".pot":
                target = target.with_suffix(".po")
            jobs[_absolute(path)] = Job(path, target, format or own or TEXT)
    if not jobs:
        names = ", ".join(map(str, sources))
        raise UserError(f"{names}: no file in it is in {format or 'a format that mtrans reads'}.")
    return Plan(list(jobs.values()), folder, others)


def _files_in(source: Path, output: Path) -> list[Path]:
    """Without the translations of an earlier run."""
    files, output = files_under(source, None), output.resolve()
    if source.resolve() not in output.parents:
        return files
    return [path for path in files if output not in path.resolve().parents]


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)


def refuse_losses(planned: Plan, review: Path | None, also_read: Iterable[Path]) -> None:
    """A catalogue holds its source, so it may be filled where it is. So may one text, by name."""
    sources = [job.source for job in planned.jobs if job.source]
    read = {_identity(path): path for path in (*also_read, *sources)}
    written: dict[object, str] = {}
    for job in [*planned.jobs, *[Job(None, review, "")] * bool(review)]:
        if not job.target:
            _refuse_own_output(job)
            continue
        if job.target.exists() and not job.target.is_file():
            continue
        name, identity = job.name if job.format else "the review", _identity(job.target)
        is_own = job.source and _identity(job.source) == identity
        keeps_source = job.format in ("po", "xliff") and plain_suffix(job.target) != ".pot"
        may_replace = is_own and (keeps_source or (job.format == TEXT and not planned.folder))
        if identity in read and not may_replace:
            raise UserError(f"{read[identity]} would be lost. Write to another file or folder.")
        if written.setdefault(identity, name) != name:
            raise UserError(f"{written[identity]} and {name} would both go to {job.target}.")


def _identity(path: Path) -> object:
    """The same for every name of a file, also where the file system ignores case."""
    return (
        (found.st_dev, found.st_ino) if path.exists() and (found := path.stat()) else path.resolve()
    )


def _refuse_own_output(job: Job) -> None:
    """With `FILE >> FILE`, each line that is written would be read again, without end."""
    with suppress(OSError, AttributeError):  # a stream that is closed, or has no file behind it
        read = job.source.stat() if job.source else os.fstat(0)
        if stat.S_ISREG(read.st_mode) and os.path.samestat(read, os.fstat(sys.stdout.fileno())):
            raise UserError(f"{job.name} is also where the output is sent. Send it elsewhere.")
