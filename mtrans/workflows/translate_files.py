"""Translate a stream, or files. Small ones share their batches, and a bad one stops no other."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from mtrans.errors import UserError
from mtrans.files import atomic_file, open_bytes
from mtrans.formats.document import Document, File
from mtrans.formats.existing import check_script
from mtrans.formats.plain_text import of_lines
from mtrans.formats.registry import TEXT, read_document, refuse_unless_text
from mtrans.lines import read_lines
from mtrans.translation.filling import Filler
from mtrans.translation.review import Review, Summary
from mtrans.translation.translator import CutWarnings, Result
from mtrans.workflows.translate_losses import Receipts
from mtrans.workflows.translate_paths import Job, Jobs

log = logging.getLogger(__name__)
_GROUP_SEGMENTS = 5000
_BAR = "{l_bar}{bar}| {remaining} left"


@dataclass
class FileTranslator:
    filler: Filler
    settings: File  # all but its name and content
    checks_text: bool
    review: Review | None
    receipts: Receipts
    summary: Summary = field(default_factory=Summary)
    failed: list[str] = field(default_factory=list)

    def check_merges(self, plan: Jobs) -> None:
        """A catalogue that cannot be merged stops all files, as the folder may be the wrong one."""
        for job in plan.jobs if len(plan.jobs) > 1 else []:
            try:
                if self._existing(job):
                    self._read(job)
            except (UserError, OSError):
                if self._can_read(job._replace(target=None)):  # a bad source stops no other
                    raise

    def translate(self, plan: Jobs) -> None:
        sizes = {job: job.source.stat().st_size + 1 if job.source else 1 for job in plan.jobs}
        hidden = not sys.stderr.isatty()
        with tqdm(total=1.001, bar_format=_BAR, disable=hidden, leave=False, delay=1) as bar:
            for group in self._groups(plan):
                share = sum(sizes[job] for job in group) / sum(sizes.values())
                segments = [segment for document in group.values() for segment in document.segments]
                results = iter(self.filler.fill(segments, bar.update, share))
                for job, document in group.items():
                    own = [next(results) for _ in document.segments]
                    with self._surviving(job, plan):
                        self._write(job, document.write(), plan)
                        self._count(document, own)
                        self.summary.files += 1

    def stream(
        self, blocks: Iterable[list[str]], count: int | None, job: Job, is_json: bool
    ) -> None:
        """Answers each block of plain lines before it asks for the next."""
        warnings, done = CutWarnings(), 0
        hidden = not count or not sys.stderr.isatty() or (not job.target and sys.stdout.isatty())
        bar = tqdm(total=count, unit=" lines", disable=hidden, leave=False, delay=1)
        with opened(job.target) as sink, bar:
            for block in blocks:
                document = of_lines(block, job.name, done)
                results = list(warnings.watch(self.filler.fill_and_forget(document.segments)))
                self._count(document, results)
                sink.write(b"".join(map(_as_json, results)) if is_json else document.write())
                sink.flush()
                done += len(block)
                bar.update(len(block))
        self.summary.files = 1

    def _groups(self, plan: Jobs) -> Iterator[dict[Job, Document]]:
        group, count = {}, 0
        for job in plan.jobs:
            with self._surviving(job, plan):
                group[job] = self._read(job)
                self.filler.learn_from(group[job])
                count += len(group[job].segments)
            if count >= _GROUP_SEGMENTS or job is plan.jobs[-1]:
                yield group
                group, count = {}, 0

    def _read(self, job: Job) -> Document:
        if job.format == TEXT:
            if self.checks_text:
                check_text(job, self.settings.direction.source, self.settings.encoding)
            return of_lines(read_lines(job.source or Path(), self.settings.encoding), job.name)
        file = self.settings.read(job.source)._replace(existing=self._existing(job))
        file = file._replace(output=job.target)
        if job.is_merged and job.target and not file.existing:
            check_script(file, job.target)
        return read_document(file, job.format)

    def _can_read(self, job: Job) -> bool:
        with suppress(UserError, OSError):
            return bool(self._read(job))
        return False

    def _existing(self, job: Job) -> File | None:
        if not (job.is_merged and job.target and job.target.exists()):
            return None
        return self.settings.read(job.target)

    def _write(self, job: Job, content: bytes, plan: Jobs) -> None:
        if (existing := self._existing(job)) and existing.content == content:
            return
        if plan.folder and job.target:
            job.target.parent.mkdir(parents=True, exist_ok=True)
        with opened(job.target) as sink:
            sink.write(content)
            sink.flush()
        self.receipts.add(job)

    def _count(self, document: Document, results: Sequence[Result]) -> None:
        self.summary.add(document, results)
        if self.review:
            self.review.add(document, results)

    @contextmanager
    def _surviving(self, job: Job, plan: Jobs) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            if len(plan.jobs) == 1:
                raise
            if isinstance(error, OSError):
                log.warning("%s: %s.", error.filename or job.name, error.strerror)
            else:
                log.warning("%s", error)
            self.failed.append(job.name)


def _as_json(result: Result) -> bytes:
    entries = [{"text": text, "score": round(score, 5)} for text, score in result.n_best]
    return json.dumps(entries[0] | {"n_best": entries}, ensure_ascii=False).encode() + b"\n"


def opened(target: Path | None) -> AbstractContextManager[BinaryIO]:
    return atomic_file(target) if target else nullcontext(sys.stdout.buffer)


def check_text(job: Job, language: str, encoding: str) -> None:
    if job.source and job.source.is_file():  # what is read from a pipe would be gone
        with open_bytes(job.source) as file:
            refuse_unless_text(job.name, file.read(4096), language, encoding)
