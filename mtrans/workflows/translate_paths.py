"""Which files a translation reads and writes."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from mtrans.data.readers import is_review
from mtrans.errors import UserError
from mtrans.files import files_under, is_stream, plain_suffix
from mtrans.formats.locale_names import NAMED_FORMATS, is_source, language_of, translated
from mtrans.formats.prose import is_for_a_program
from mtrans.formats.registry import CATALOGUES, TEXT, format_of, is_other_kind, keyed_tree
from mtrans.languages import Direction, Language

log = logging.getLogger(__name__)
_MOST_NAMED = 10
_OF_OTHERS = {"node_modules", "site-packages"}


class Job(NamedTuple):
    source: Path | None  # None is standard input or output
    target: Path | None
    format: str
    is_one_text: bool = False  # plain lines, given alone

    @property
    def name(self) -> str:
        return str(self.source or "standard input")

    @property
    def is_recorded(self) -> bool:
        """Whether it updates its target, if that exists. A template is no place for that."""
        return bool(
            self.target and not is_stream(self.target) and plain_suffix(self.target) != ".pot"
        )

    @property
    def is_merged(self) -> bool:
        return self.format in CATALOGUES and self.is_recorded

    @property
    def is_in_place(self) -> bool:
        if not (self.source and self.target) or is_stream(self.target):
            return False
        return (
            real(self.source.parent) / self.source.name
            == real(self.target.parent) / self.target.name
        )


class Jobs(NamedTuple):
    jobs: list[Job]
    folder: Path | None = None  # that they are written to
    other_files: int = 0
    broken_links: Sequence[Path] = ()
    is_whole_folder: bool = False


def plan(paths: Sequence[str | Path], output: str | Path, format: str | None) -> Jobs:
    sources = [None if str(path) == "-" else Path(path) for path in paths]
    target = None if str(output) == "-" else Path(output)
    for source in filter(None, sources):
        if not source.exists():
            raise UserError(f"{source}: no such file.")
    to_folder = target and (target.is_dir() or str(output).endswith(("/", os.sep)))
    if len(sources) == 1 and not to_folder and not (sources[0] and sources[0].is_dir()):
        job = Job(sources[0], target, format or format_of(str(sources[0])) or TEXT)
        if not format and job.format != TEXT and is_other_kind(str(target), job.format):
            raise UserError(
                f"{target}: a translation keeps the same format as {job.name}. Name it to match."
            )
        return Jobs([job._replace(is_one_text=job.format == TEXT)])
    if None in sources:
        raise UserError("Standard input has no name, so it cannot go to a folder.")
    if not target or (target.exists() and not target.is_dir()):
        raise UserError("Several files, or a folder, are written to a folder. Name one with -o.")
    return _into_folder(list(filter(None, sources)), target, format)


def _into_folder(sources: list[Path], folder: Path, format: str | None) -> Jobs:
    """The tree is kept from where the paths part. In a folder, a format picks its own files."""
    root = os.path.commonpath([_absolute(p if p.is_dir() else p.parent) for p in sources])
    jobs: dict[tuple[Path, Path], Job] = {}
    others, broken, code = 0, [], []
    for source in sources:
        for path in _files_in(source, folder) if source.is_dir() else [source]:
            if not path.exists():
                broken.append(path)
                continue
            own = format_of(path.name)
            is_wanted = own and format in (None, own) and path.is_file() and not is_review(path)
            if path is not source and not is_wanted:
                others += 1
                continue
            if path is not source and own and is_for_a_program(path, own):
                code.append(path)
                continue
            target = folder / _absolute(path).relative_to(root)
            if path.suffix.lower() == ".pot":
                target = target.with_suffix(".po")
            # The output may have the same links as the source.
            jobs.setdefault((real(path), real(target)), Job(path, target, format or own or TEXT))
    if code:
        names = named(code, _MOST_NAMED)
        log.info("Passed over as code or data: %s. To translate one, give its name.", names)
    if not jobs:
        names = ", ".join(map(str, sources))
        raise UserError(f"{names}: no file in it is in {format or 'a format that mtrans reads'}.")
    is_whole = not format and all(source.is_dir() for source in sources)
    return Jobs(list(jobs.values()), folder, others + len(code), broken, is_whole)


def with_locales(plan: Jobs, direction: Callable[[], Direction]) -> Jobs:
    """In a folder, a file that its program finds by its language is named for the new one."""
    jobs: dict[Path | Job, Job] = {}
    for job in plan.jobs:
        is_named = job.format in NAMED_FORMATS or plain_suffix(Path(job.name)) == ".arb"
        is_named |= job.format == "json" and job.is_in_place  # there is no other place for it
        if not (plan.folder and job.source and job.target and is_named):
            jobs[job] = job
        elif is_source(job.source, job.format, direction()):  # and not itself a translation
            target = translated(job.target, plan.folder, job.source, job.format, direction())
            chosen = max(jobs[target], job, key=_claim) if target in jobs else job
            jobs[target] = chosen._replace(target=target)
    if not jobs:
        raise UserError(
            f"{plan.jobs[0].name}: its name says that it is not in {direction().source}."
        )
    others = plan.other_files + len(plan.jobs) - len(jobs)
    return plan._replace(jobs=list(jobs.values()), other_files=others)


def _claim(job: Job) -> tuple[bool, int]:
    """Of app.properties, app_en.properties and app_en_GB.properties, two may hold only a part."""
    language = language_of(Path(job.name), job.format) or ""
    count = sum(1 for _ in keyed_tree(Path(job.name), job.format).strings())
    return not Language.of(language).variety, count * (1 + bool(language))


def _files_in(source: Path, output: Path) -> list[Path]:
    """Without the translations of an earlier run, or other projects' packages."""
    files, output = files_under(source, None), real(output)
    files = [path for path in files if _OF_OTHERS.isdisjoint(path.relative_to(source).parts)]
    if real(source).is_relative_to(output):
        return files
    return [path for path in files if not real(path.parent).is_relative_to(output)]


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` would raise at a loop of links


def has_content(path: Path) -> bool:
    """Whether to write a file of this name would replace anything."""
    return path.is_file() and not is_stream(path) and path.stat().st_size > 0


def named(paths: Sequence[object], most: int = 5) -> str:
    more = f" and {len(paths) - most:,} more" if paths[most:] else ""
    return ", ".join(map(str, paths[:most])) + more
