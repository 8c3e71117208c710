"""What a translation may not write over: what it reads, and what people have written."""

import hashlib
import inspect
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from mtrans import files
from mtrans.config.schema import Files
from mtrans.data.readers import corpus_files
from mtrans.errors import UserError
from mtrans.formats.registry import CATALOGUES, KEYED, TEXT, format_of
from mtrans.store.folder import ModelDir
from mtrans.workflows.translate_paths import Job, Jobs, has_content, real

_FOR_LINES = (None, TEXT, "csv", "tsv")  # the formats that a name for plain lines may imply


class Resources(NamedTuple):
    """What the command reads beside its sources."""

    models: Sequence[Path]
    memories: Sequence[Path]
    glossary: Path | None

    def files(self) -> Iterator[Path]:
        for part in self._model_parts():
            yield from files.files_under(part, None) if part.is_dir() else [part]
        for memory in self.memories:
            yield from corpus_files(Files(table=str(memory)))
        if self.glossary:
            yield from corpus_files(Files(table=str(self.glossary)))

    def would_read(self, new: Path, is_review: bool) -> Path | None:
        """The folder whose next reader would take a new file for one of its own."""
        folders = list(self._model_parts())
        if files.plain_suffix(new) in Files.IN_FOLDERS and not is_review:
            folders += filter(None, [*self.memories, self.glossary])
        return next((folder for folder in folders if real(new).is_relative_to(real(folder))), None)

    def _model_parts(self) -> Iterator[Path]:
        """A user may keep other files in a model's folder."""
        for model in self.models:
            parts = inspect.getmembers(ModelDir(model), lambda member: isinstance(member, Path))
            yield from (part for _, part in parts if part != model)


def refuse_collisions(
    plan: Jobs, review: Path | None, picture: Path | None, resources: Resources
) -> None:
    """Nothing lands on what is read, or on another output."""
    read = {_identity(path): str(path) for path in resources.files()}
    sources = {_identity(job.source or sys.stdin): job.name for job in plan.jobs}
    outputs = [(job.name, job.target, _is_in_place(job, plan)) for job in plan.jobs]
    others = {"the review": review, "the picture": picture}
    outputs += [(name, path, False) for name, path in others.items() if path]
    written: dict[object, tuple[str, Path | None]] = {}
    for name, target, is_in_place in outputs:
        if (identity := _identity(target or sys.stdout)) is None:
            continue
        lost = read.get(identity) or (None if is_in_place else sources.get(identity))
        if lost and not target:  # with `FILE >> FILE`, what is written would be read without end
            raise UserError(f"{lost} is also where the output is sent. Send it elsewhere.")
        if lost:
            raise UserError(
                f"{lost} would be lost, and this command reads it. Write elsewhere than {target}."
            )
        if target and (folder := resources.would_read(target, target is review)):
            raise UserError(f"{target} would be read as part of {folder}. Write it elsewhere.")
        if identity in written:
            other, its_target = written[identity]
            if any(path and not files.is_stream(path) for path in (target, its_target)):
                raise UserError(f"{other} and {name} would both go to {target}.")
        written[identity] = name, target


def _is_in_place(job: Job, plan: Jobs) -> bool:
    """A catalogue that holds its source may be filled where it is. So may one text."""
    if not (job.source and job.target) or files.is_stream(job.target):
        return False
    may_be = job.is_merged and job.format not in KEYED if job.format != TEXT else not plan.folder
    source, target = (real(path.parent) / path.name for path in (job.source, job.target))
    return may_be and source == target


def _identity(file: Path | IO) -> object:
    """The same for every name of a file. A pipe, a terminal or a closed stream has none."""
    if isinstance(file, Path) and not file.exists():
        return real(file)
    with suppress(OSError, AttributeError, ValueError):
        found = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
    return None


class Receipts:
    """Which documents are as this same command wrote them, so that it would not change them.

    That has to be known before translating. A receipt is a digest, and is kept in the cache.
    """

    def __init__(self, options: object, resources: Resources) -> None:
        found = ((real(path), path.stat()) for path in resources.files() if path.exists())
        self._command = repr([options, [(p, s.st_size, s.st_mtime_ns) for p, s in found]])

    def add(self, job: Job) -> None:
        with suppress(OSError):  # without one, a second run is only refused
            if job.target and not job.is_merged and (digest := self._digest(job)):
                self._path(job.target).parent.mkdir(parents=True, exist_ok=True)
                self._path(job.target).write_bytes(digest)

    def __contains__(self, job: Job) -> bool:
        path = self._path(job.target or Path())
        return path.is_file() and path.read_bytes() == self._digest(job)

    def _path(self, target: Path) -> Path:
        return files.cache_dir() / "receipts" / hashlib.sha256(bytes(real(target))).hexdigest()

    def _digest(self, job: Job) -> bytes | None:
        if not (job.source and job.source.is_file() and job.target and has_content(job.target)):
            return None
        sums = files.sha256(job.source), files.sha256(job.target)
        return hashlib.sha256(repr([self._command, job.format, sums]).encode()).digest()


def replaced_documents(plan: Jobs, receipts: Receipts, is_json: bool) -> Iterator[Path]:
    """Plain lines replace a file that is named for them, unless its name is a document's."""
    for job in plan.jobs:
        if not job.target or job.is_merged or not has_content(job.target):
            continue
        kind = format_of(job.target.name)
        if job.format == TEXT and not plan.folder:
            if kind in _FOR_LINES or (is_json and kind == "json"):
                continue
            if kind in CATALOGUES:
                raise UserError(
                    f"{job.name} is read as plain lines, which would wipe out {job.target}. To "
                    f"merge a catalogue into it, give --format {kind}."
                )
            if _is_in_place(job, plan):
                continue
        if job not in receipts:
            yield job.target


def refuse_replacing(paths: Iterable[Path]) -> None:
    if names := list(map(str, paths)):
        more = f" and {len(names) - 5:,} more" if names[5:] else ""
        raise UserError(
            f"{', '.join(names[:5])}{more} would be replaced. Write elsewhere or, if that is "
            "no original and holds nobody's work, give --overwrite."
        )
