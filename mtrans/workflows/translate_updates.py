"""What a run makes of the outputs that it finds. A correction is recorded before it is moved."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from mtrans.errors import UserError
from mtrans.files import plain_suffix, write_atomically
from mtrans.formats.document import Document, File, Keyed
from mtrans.formats.existing import check_language, check_script
from mtrans.formats.registry import CATALOGUES, TEXT, read_document
from mtrans.languages import Direction, is_same
from mtrans.segments.segment import UNTRANSLATED
from mtrans.translation.review import Summary
from mtrans.updates.blocks import blocks_of, digest_of
from mtrans.updates.catalogues import CatalogueUpdate, known_messages, source_of
from mtrans.updates.documents import COPY, DocumentUpdate
from mtrans.updates.earlier import Earlier
from mtrans.updates.outcome import GONE, REPLACED, Missed, Outcome, Remark, Update
from mtrans.updates.pool import Known, Pool
from mtrans.updates.record import Record, digest
from mtrans.updates.records import Records
from mtrans.workflows.translate_paths import Job, Jobs, has_content, named, real
from mtrans.workflows.translate_terms import Terms

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Task:
    job: Job
    source: str  # its digest
    existing: File | None
    record: Record
    update: Update
    is_unchanged: bool = False  # its source, so that nothing needs to be written
    asides: Sequence[Known] = ()  # of earlier runs


class Updates:
    def __init__(self, plan: Jobs, settings: File, records: Records, terms: Terms) -> None:
        self._plan, self._settings, self.records, self._terms = plan, settings, records, terms
        self.pool = Pool()
        self._written: list[Task] = []
        self._adopted: list[Task] = []
        own = {real(job.target) for job in plan.jobs if job.target}
        known = [(path, one) for path, one in records.all() if self._is_ours(one)]
        self._others = {path: record for path, record in known if real(path) not in own}
        known += [
            (job.target, one)
            for job in plan.jobs
            if job.target and (one := self._record_of(job)) and self._is_ours(one)
        ]
        outputs = (job.target for job in plan.jobs if job.target and job.is_recorded)
        self.is_first_run = not known and not any(map(Path.exists, outputs))
        self._asides = {
            real(path): [Known(a.source, a.text, True, True, beside=a.beside) for a in one.asides]
            for path, one in known
            if one.asides
        }
        if self._asides:  # a run may have been stopped just after it had placed one
            there = {each for path, one in known if path.exists() for each in one.corrections()}
            for aside in chain(*self._asides.values()):
                aside.is_placed = (
                    not aside.beside and (aside.source, digest_of(aside.text)) in there
                )

    def check(self, job: Job) -> None:
        record = self._record_of(job)
        is_other = record and not self._is_ours(record) and job.format != "xcstrings"  # it has all
        if record and is_other and job.target and has_content(job.target):
            raise UserError(
                f"{job.target} was translated from {' to '.join(record.languages)}, but the model "
                f"translates {self._settings.direction}. Write elsewhere."
            )

    def unchanged(self, job: Job, source: File) -> Record | None:
        """Its record, if both files are as they were, and another try would do no better."""
        record, existing = self._record_of(job), self._existing(job)
        if not (record and existing and self._is_ours(record)) or self._missed(record):
            return None
        if self._is_redone(job, record, UNTRANSLATED * record.left):
            return None
        sums = self._digest(job, source), digest(existing.content)
        return record if (record.source, record.output) == sums else None

    def task(self, job: Job, source: File) -> Task:
        existing = found = self._existing(job)
        record, own = self._record_of(job), self._digest(job, source)
        if record and record.pairs and job.is_in_place:
            from mtrans.updates.in_place import with_outdated_marked  # late, for its parsers

            source = existing = with_outdated_marked(source, job.format, record.pairs)
        record = record if record and self._is_ours(record) else None
        if job.is_merged and job.target and not existing:
            check_script(source, job.target)
        document = None if record and job.is_merged else read_document(source, job.format)
        if document and not record and self._others and job.is_recorded:
            existing, record = self._renamed(job, document, existing)
        if job.is_one_text and not record:
            existing = None  # most often an earlier model's lines
        is_known = bool(record and existing)
        if not (record and existing):
            record = Record(self._settings.direction[:2], asides=record.asides if record else [])
        is_redone = partial(self._is_redone, job, record)
        source = source._replace(existing=existing, is_known=is_known)
        update: Update
        if document is None or job.format in CATALOGUES:
            update = self._catalogue(job, source, document, record, is_redone)
        else:
            if job.format == TEXT:  # its blank lines
                document = document._replace(
                    skipped=source.content.count(b"\n") - len(document.segments)
                )
            its = self._parsed(existing, job.format) if existing else None
            if its and not is_known:
                sources = {str(segment.source) for segment in document.segments}
                texts = (str(segment.source) for segment in its.segments)
                check_language(source, None, (("", text) for text in texts if text not in sources))
            is_same = record.source == own
            update = DocumentUpdate(
                document, job.format, its, record, is_redone, is_same, self._missed(record)
            )
        task = Task(job, own, found, record, update)
        if found and isinstance(update, DocumentUpdate):
            task.is_unchanged = update.is_intact and (record.source == own or not is_known)
            self._adopted += [task] * (update.has_earlier and not is_known)
        update.offer(self.pool)
        return task

    def _catalogue(
        self,
        job: Job,
        source: File,
        alone: Document | None,
        record: Record,
        is_redone: Callable[[str], bool],
    ) -> CatalogueUpdate:
        def read(outdated: Collection[str], content: bytes | None) -> Document:
            file = source._replace(outdated=outdated)
            if content:
                own = file._replace(name=str(job.target), content=content, existing=None)
                file = file._replace(existing=own, is_known=True)
            return read_document(file, job.format)

        merged = alone if alone and not source.existing else read((), None)
        translations = partial(self._translations, source.existing, job.format)
        return CatalogueUpdate(merged, read, translations, record, is_redone, self._missed(record))

    def gather(self, tasks: Collection[Task]) -> None:
        """What is new in one file may stand in another: corrected, or with its source gone."""
        wanted = {source for task in tasks for source in task.update.wanted}
        wanted = {source for source in wanted if not self.pool.find(source)}
        read = {real(task.job.target) for task in tasks if task.job.target}
        formats = {plain_suffix(job.target): job.format for job in self._plan.jobs if job.target}
        for path, record in self.records.all() if wanted and not self._terms.overwrite else ():
            is_other, format = path in self._others, formats.get(plain_suffix(path))
            texts = record.texts if is_other else [t for e in record.entries for t in e.texts]
            has = wanted & {text.source for text in texts if text.is_human or is_other}
            if has and format and self._is_ours(record) and real(path) not in read:
                with suppress(UserError, OSError):
                    self._offer(self._read(path, format), format, record, is_other)
                    wanted -= {text.source for text in texts if text.is_human}
        for asides in self._asides.values():
            for known in asides:
                self.pool.add(known)

    def _offer(self, file: File, format: str, record: Record, is_leaving: bool) -> None:
        if record.messages:
            messages = known_messages(record.messages, self._translations(file, format))
            offers = [known for _, known in messages]
        else:
            earlier = Earlier(self._parsed(file, format), format, record.entries, record.doubts, {})
            found = (earlier.known(unit, is_leaving) for unit in earlier.units())
            offers = [one for texts, whole in found for one in (*texts, whole) if one]
        is_redone = self._terms.retranslate or record.model != self._terms.model
        for known in offers:
            if known.is_human or not is_redone:
                self.pool.add(known)

    def _renamed(
        self, job: Job, document: Document, existing: File | None
    ) -> tuple[File | None, Record | None]:
        """Another file's translation and record serve, if most of its source was the same."""
        if self._terms.overwrite or not job.target or job.is_one_text:
            return existing, None
        own, best, most = sources_in(document, job.format), None, 0.5
        for path, record in self._others.items():
            # Of a file and its output, only one is missing when they have been renamed.
            if plain_suffix(path) == plain_suffix(job.target) and has_content(path) != bool(
                existing
            ):
                its = {text.source for text in record.texts}
                if (share := len(own & its) / max(len(own), len(its), 1)) >= most:
                    best, most = path, share
        if not best:
            return existing, None
        record = replace(self._others[best], source="renamed")
        self._asides[real(job.target)] = self._asides.get(real(best), [])
        return existing or self._read(best, job.format), record

    def announce(self, task: Task, outcome: Outcome) -> Outcome:
        """Records the file as it will be, and until `confirm` also as it is."""
        job, old, existing = task.job, task.record, task.existing
        if existing and task.is_unchanged:
            outcome = outcome._replace(content=existing.content)
        is_as_found = bool(existing and existing.content == outcome.content)
        is_edited = bool(existing and (old.is_edited or old.output != digest(existing.content)))
        if job.target and existing and is_edited and not is_as_found and not job.is_merged:
            self._guard(job.target, job.format, existing, outcome.content)
        counts = Summary(untranslated=outcome.left_before)
        counts.add(outcome.done, outcome.results)
        earlier = {text for text in old.texts if not text.is_human}
        has_earlier = not (
            self._is_redone(job, old, "") or earlier.isdisjoint(outcome.record.texts)
        )
        is_tried = outcome.results or self._is_redone(job, old, UNTRANSLATED)
        tried = self._terms.tried if is_tried else old.tried
        record = replace(
            outcome.record,
            source=self._digest(job, outcome.content) if job.is_in_place else task.source,
            output=digest(outcome.content),
            model=old.model if has_earlier else self._terms.model,
            tried=tried * (counts.untranslated > 0 or job.is_one_text),
            kept=counts.kept + counts.translated + counts.from_memory,
            left=counts.untranslated,
            is_edited=is_edited and is_as_found and job.format == "docx",
        )
        if existing and job.is_merged and job.is_in_place:
            from mtrans.updates.in_place import pairs_in

            record.pairs = pairs_in(existing._replace(content=outcome.content), job.format)
        task.record = old if replace(record, kept=old.kept) == old else record
        corrected = {source for source, _ in record.corrections() - old.corrections()}
        own = self._asides.get(real(job.target), []) if job.target else []
        task.asides = [known for known in own if known.beside not in corrected]
        for known in task.asides:
            known.beside = task.update.successors.get(known.beside, known.beside)
        for known in (*task.asides, *task.update.leaving):
            known.beside *= known.beside in outcome.places
        previous = replace(old, replaced=digest(existing.content)) if existing else None
        self._put(task, previous if existing and not is_as_found else None)
        return outcome

    def _guard(self, target: Path, format: str, existing: File, content: bytes) -> None:
        """A file that people have edited is about to change."""
        try:
            self._parsed(existing._replace(content=content), format)
        except UserError as error:
            raise UserError(
                f"{target} is left as it is: its own changes and those of its source do not fit "
                f"together. Merged, they would give this: {error}"
            ) from None
        if format == "docx":
            copy = target.with_stem(f"{target.stem}.before-{digest(existing.content)}")
            write_atomically(copy, existing.content)
            log.warning(
                "%s is made anew from its source, with the texts that people corrected. For any "
                "other changes of theirs, such as comments or layout, see %s.",
                *(target, copy),
            )

    def confirm(self, task: Task) -> None:
        for known in task.update.taken:
            known.is_placed = True
        self._written.append(task)
        self._put(task)

    def _put(self, task: Task, previous: Record | None = None) -> None:
        known = (*task.asides, *task.update.leaving)
        asides = sorted({one.aside for one in known if not one.is_placed})
        record = task.record = replace(task.record, asides=asides)
        if task.job.is_recorded and task.job.target:
            # PO and XLIFF hold their own sources.
            holds = record.messages, record.pairs, record.left, record.doubts
            is_needed = not task.job.is_merged or any(holds)
            self.records.put(
                task.job.target, replace(record, previous=previous) if is_needed else None
            )

    def finish(self) -> None:
        """A correction that has found a new place is no longer set aside."""
        for task in self._written:
            self._put(task)
        done = {real(task.job.target) for task in self._written if task.job.target}
        for path, record in self.records.all():
            if real(path) not in done and (known := self._asides.get(real(path))):
                record = replace(record, asides=[one.aside for one in known if not one.is_placed])
                self.records.put(path, record)
            if path in self._others and self._plan.folder and not (record.asides or path.exists()):
                self.records.put(path, None)
        self.records.save()

    def remarks(self, task: Task, outcome: Outcome) -> list[Remark]:
        found = [one._replace(place=one.place or task.job.name) for one in outcome.stale]
        moving = {one.aside for one in (*task.asides, *task.update.leaving) if one.is_taken}
        for source, beside, text in task.record.asides:
            if beside:
                found.append(outcome.places[beside]._replace(reasons=REPLACED + text))
            elif (source, beside, text) not in moving:  # to a file that is yet to be written
                found.append(Remark(task.job.name, "", text, GONE))
        return found

    def report(self) -> None:
        if adopted := [str(task.job.target) for task in self._adopted]:
            missing = sum(getattr(task.update, "missing", 0) for task in self._adopted)
            log.warning(
                "No record knew of %s. What was there is kept, and counts as up to date.%s",
                named(adopted),
                f" Texts that it lacked: {missing:,}." * bool(missing),
            )
        targets = [job.target for job in self._plan.jobs if job.target and job.is_recorded]
        records = {target: one for target in targets if (one := self.records.get(target))}
        if outdated := [target for target, record in records.items() if record.outdated]:
            log.warning(
                "Corrections may be outdated in %s. --review shows them, and %s "
                "keeps them until those texts are edited, or you give --accept.",
                *(named(outdated), self.records.path_of(outdated[0])),
            )
        gone = [
            task.job.target
            for task in self._written
            if any(not (known.is_placed or known.beside) for known in task.update.leaving)
        ]
        if gone and gone[0]:
            log.warning(
                "The sources of corrections are gone from %s. --review shows them, and %s keeps "
                "them.",
                *(named(gone), self.records.path_of(gone[0])),
            )
        if older := [path for path, one in records.items() if one.model != self._terms.model]:
            log.warning(
                "Another model or glossary made what was kept of %s. To translate anew all that "
                "nobody has corrected, give --retranslate.",
                named(older),
            )
        if self._plan.is_whole_folder and (left := list(filter(Path.exists, self._others))):
            log.info("Left as it is, with no source here: %s.", named(left))

    def _missed(self, record: Record) -> Missed | None:
        """What an earlier glossary let pass, the present one may not."""
        return self._terms.missed if record.model != self._terms.model else None

    def _is_redone(self, job: Job, record: Record, doubt: str) -> bool:
        """One plain text is most often a test of a model, whose every line must be that model's."""
        may_help = UNTRANSLATED in doubt and doubt != COPY and self._terms.adds_to(record.tried)
        is_other = job.is_one_text and record.tried != self._terms.tried
        return self._terms.retranslate or may_help or is_other

    def _is_ours(self, record: Record) -> bool:
        return all(map(is_same, record.languages, self._settings.direction[:2]))

    def _record_of(self, job: Job) -> Record | None:
        is_afresh = self._terms.overwrite and not job.is_merged
        return (
            self.records.get(job.target)
            if job.target and job.is_recorded and not is_afresh
            else None
        )

    def _digest(self, job: Job, source: File | bytes) -> str:
        content = source if isinstance(source, bytes) else source.content
        columns = self._settings.columns if job.format in ("csv", "tsv") else ()
        return digest(job.format, self._settings.encoding, *columns, content)

    def _existing(self, job: Job) -> File | None:
        if not (job.target and job.is_recorded and job.target.exists()):
            return None
        file = self._read(job.target, job.format)
        is_afresh = self._terms.overwrite or not file.content.strip()
        return file if job.is_merged or not is_afresh else None

    def _read(self, path: Path, format: str) -> File:
        file = self._settings.read(path)
        return file._replace(encoding="utf-8") if format == TEXT else file

    def _parsed(self, translation: File, format: str) -> Document:
        language = self._settings.direction.target
        return read_document(translation._replace(direction=Direction(language, language)), format)

    def _translations(self, file: File | None, format: str) -> Mapping[str, Keyed]:
        with suppress(UserError):  # what people have written is kept, whatever its syntax
            return {one.key: one for one in self._parsed(file, format).keyed} if file else {}
        return {}


def sources_in(document: Document, format: str) -> set[str]:
    if format in CATALOGUES:
        return set(map(source_of, document.keyed))
    return {one.source for block in blocks_of(document, format) for one in block.passages}
