"""What a translation may not write over: what it reads, and what people have written."""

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
from mtrans.workflows.translate_paths import Job, Jobs, has_content, named, real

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

    def places(self, with_corpora: bool) -> dict[Path, Path]:
        """Those whose next reader would take a new file for one of its own, by their real paths."""
        corpora = filter(None, [*self.memories, self.glossary] * with_corpora)
        return {real(path): path for path in (*self._model_parts(), *corpora)}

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
    places = resources.places(with_corpora=False), resources.places(with_corpora=True)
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
        if target:
            own = places[files.plain_suffix(target) in Files.IN_FOLDERS and target is not review]
            if folder := next(filter(None, map(own.get, (real(target) / "_").parents)), None):
                raise UserError(f"{target} would be read as part of {folder}. Write it elsewhere.")
        if identity in written:
            other, its_target = written[identity]
            if any(path and not files.is_stream(path) for path in (target, its_target)):
                raise UserError(f"{other} and {name} would both go to {target}.")
        written[identity] = name, target


def _is_in_place(job: Job, plan: Jobs) -> bool:
    """A catalogue that holds its source may be filled where it is. So may one text."""
    may_be = job.is_merged and job.format not in KEYED if job.format != TEXT else not plan.folder
    return may_be and job.is_in_place


def _identity(file: Path | IO) -> object:
    """The same for every name of a file. A pipe, a terminal or a closed stream has none."""
    if isinstance(file, Path) and not file.exists():
        return real(file)
    with suppress(OSError, AttributeError, ValueError):
        found = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
    return None


def replaced_documents(plan: Jobs, is_stream: bool, is_json: bool) -> Iterator[Path]:
    """Plain lines replace a file that is named for them, unless its name is a document's."""
    for job in plan.jobs:
        if not job.target or (job.is_recorded and not is_stream) or not has_content(job.target):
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
        yield job.target


def refuse_replacing(paths: Iterable[Path]) -> None:
    if names := list(paths):
        raise UserError(
            f"{named(names)} would be replaced. Write elsewhere or, if that is "
            "no original and holds nobody's work, give --overwrite."
        )
