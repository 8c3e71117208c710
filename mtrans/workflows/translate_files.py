"""Translate a stream, or files. Small ones share their batches, and a bad one stops no other."""

import json
import logging
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from tqdm import tqdm

from mtrans.errors import UserError
from mtrans.files import atomic_file, open_bytes
from mtrans.formats.document import Document, File
from mtrans.formats.plain_text import of_lines
from mtrans.formats.registry import TEXT, read_document, refuse_unless_text
from mtrans.lines import read_lines
from mtrans.translation.confidence import MISSED_A_TERM
from mtrans.translation.filling import Filler
from mtrans.translation.review import Review, Summary
from mtrans.translation.translator import CutWarnings, Result
from mtrans.updates.documents import Unrelated
from mtrans.updates.outcome import Remark
from mtrans.workflows.translate_paths import Job, Jobs
from mtrans.workflows.translate_updates import Task, Updates

log = logging.getLogger(__name__)
_GROUP_SEGMENTS = 5000
_BAR = "{l_bar}{bar}| {remaining} left"


@dataclass
class FileTranslator:
    filler: Callable[[], Filler]  # not called until there is something to translate
    settings: File  # all but its name and content
    checks_text: bool
    review: Review | None
    summary: Summary = field(default_factory=Summary)
    failed: list[str] = field(default_factory=list)

    def translate(self, plan: Jobs, updates: Updates) -> None:
        sizes = {job: job.source.stat().st_size + 1 if job.source else 1 for job in plan.jobs}
        tasks, hidden = self._tasks(plan, updates), not sys.stderr.isatty()
        with tqdm(total=1.001, bar_format=_BAR, disable=hidden, leave=False, delay=1) as bar:
            try:
                for group in _groups(tasks, updates):
                    share = sum(sizes[task.job] for task in group) / sum(sizes.values())
                    results = iter(self._filled(group.values(), bar.update, share))
                    own = {task: [next(results) for _ in d.segments] for task, d in group.items()}
                    self._finish(own, plan, updates)
            finally:
                updates.finish()
        updates.report()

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
                results = list(warnings.watch(self.filler().fill_and_forget(document.segments)))
                self._count(document, results)
                sink.write(b"".join(map(_as_json, results)) if is_json else document.write())
                sink.flush()
                done += len(block)
                bar.update(len(block))
        self.summary.files = 1

    def _tasks(self, plan: Jobs, updates: Updates) -> Iterable[Task]:
        """Where there are outputs, all are read first: a text may have moved among them."""
        tasks = filter(None, (self._task(job, plan, updates) for job in plan.jobs))
        if updates.is_first_run:
            return tasks
        updates.gather(every := list(tasks))
        return every

    def _task(self, job: Job, plan: Jobs, updates: Updates) -> Task | None:
        """An output that cannot be updated stops all files, as the folder may be the wrong one."""
        source = None
        with self._surviving(job, plan):
            source = self._read(job)
        if not source:
            return None
        try:
            updates.check(job)
            record = updates.unchanged(job, source)
            if not record or (self.review and not record.is_all_human):
                return updates.task(job, source)
        except (UserError, OSError) as error:
            with self._surviving(job, plan):
                read_document(source, job.format)
                if isinstance(error, Unrelated):
                    raise
            if job.name in self.failed:  # a bad source stops no other
                return None
            raise
        self.summary.files += 1
        self.summary.kept += record.kept
        self.summary.untranslated += record.left
        self.summary.outdated += record.outdated
        self.summary.missed_terms += sum(MISSED_A_TERM in why for why in record.doubts.values())
        return None

    def _read(self, job: Job) -> File:
        if job.format != TEXT:
            return self.settings.read(job.source)._replace(output=job.target)
        if self.checks_text:
            check_text(job, self.settings.direction.source, self.settings.encoding)
        lines = read_lines(job.source or Path(), self.settings.encoding)
        content = "".join(f"{line}\n" if line.strip() else "\n" for line in lines).encode()
        return self.settings._replace(name=job.name, content=content, encoding="utf-8")

    def _filled(self, documents: Collection[Document], *progress: Any) -> list[Result]:
        segments = [segment for document in documents for segment in document.segments]
        if any(segment.lines and not segment.is_left_untranslated for segment in segments):
            for document in documents:
                self.filler().learn_from(document)
            return self.filler().fill(segments, *progress)
        return [Result("", confidence=0.0, reasons=segment.faults) for segment in segments]

    def _finish(self, results: dict[Task, list[Result]], plan: Jobs, updates: Updates) -> None:
        """The records come first, so that nothing is lost wherever the run may be stopped."""
        outcomes = {}
        for task, own in results.items():
            with self._surviving(task.job, plan):
                outcomes[task] = updates.announce(task, task.update.finish(own))
        updates.records.save()
        for task, outcome in outcomes.items():
            with self._surviving(task.job, plan):
                if not (task.existing and task.existing.content == outcome.content):
                    _write(task.job, outcome.content, plan)
                updates.confirm(task)
                self._count(outcome.done, outcome.results, outcome.kept)
                self.summary.files += 1
                self.summary.untranslated += outcome.left_before
                self.summary.missed_terms += outcome.missed_before
                self.summary.outdated += task.record.outdated
                if self.review:
                    self.review.add_earlier(outcome.kept, updates.remarks(task, outcome))

    def _count(
        self, document: Document, results: Sequence[Result], kept: Sequence[Remark] = ()
    ) -> None:
        self.summary.add(document, results)
        if self.review:
            shown = {remark[:3] for remark in kept}  # those get rows of their own
            others = [one for one in document.unapproved if one[:3] not in shown]
            self.review.add(document._replace(unapproved=others), results)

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


def _groups(tasks: Iterable[Task], updates: Updates) -> Iterator[dict[Task, Document]]:
    group, count = {}, 0
    for task in tasks:
        group[task] = task.update.take(updates.pool)
        if (count := count + len(group[task].segments)) >= _GROUP_SEGMENTS:
            yield group
            group, count = {}, 0
    yield group


def _write(job: Job, content: bytes, plan: Jobs) -> None:
    if plan.folder and job.target:
        job.target.parent.mkdir(parents=True, exist_ok=True)
    with opened(job.target) as sink:
        sink.write(content)
        sink.flush()


def _as_json(result: Result) -> bytes:
    entries = [{"text": text, "score": round(score, 5)} for text, score in result.n_best]
    return json.dumps(entries[0] | {"n_best": entries}, ensure_ascii=False).encode() + b"\n"


def opened(target: Path | None) -> AbstractContextManager[BinaryIO]:
    return atomic_file(target) if target else nullcontext(sys.stdout.buffer)


def check_text(job: Job, language: str, encoding: str) -> None:
    if job.source and job.source.is_file():  # what is read from a pipe would be gone
        with open_bytes(job.source) as file:
            refuse_unless_text(job.name, file.read(4096), language, encoding)
