"""A document's update: a merge of its recorded state, its new source and its edited output."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

from mtrans.errors import UserError
from mtrans.formats.document import LINE_END, Document, Edit, is_copy, spliced_part
from mtrans.languages import Direction
from mtrans.segments.numbers import has_other_number
from mtrans.segments.segment import UNTRANSLATED, Segment
from mtrans.translation.confidence import MISSED_A_TERM
from mtrans.translation.review import OUTDATED
from mtrans.translation.translator import Result
from mtrans.updates import word_files
from mtrans.updates.assembling import Step, assembled, ordered
from mtrans.updates.blocks import Block, Passage, blocks_of, digest_of, joined
from mtrans.updates.earlier import Earlier, source_of
from mtrans.updates.fitting import fitted, forced, readdressed
from mtrans.updates.linking import in_source
from mtrans.updates.matching import Link
from mtrans.updates.outcome import CHANGED, OTHER_NUMBER, STAYS, Missed, Outcome, Remark
from mtrans.updates.pool import Known, Pool
from mtrans.updates.record import Entry, Record, digest

COPY = f"{UNTRANSLATED}: a copy of the source was found here, which --retranslate would replace"
_MOST_JOINED = 12  # blocks


class Unrelated(UserError):
    """An output that cannot be adopted. Most large sites have one, from a page's earlier life."""


class DocumentUpdate:
    def __init__(
        self,
        document: Document,
        format: str,
        existing: Document | None,
        record: Record,
        is_redone: Callable[[str], bool],
        has_same_source: bool = False,
        missed: Missed | None = None,
    ) -> None:
        """`is_redone` says of a machine's text, given the doubts about it, whether it must go."""
        self._document, self._record, self._is_redone = document, record, is_redone
        self._blocks = blocks_of(document, format)
        self._doubts, self._missed = dict(record.doubts), missed
        self._offers: list[Known] = []
        self._dropped: set[int] = set()
        self._held: list[int] = []  # earlier blocks that stay, with no source
        self.leaving: list[Known] = []
        self.taken: list[Known] = []
        self.successors: dict[str, str] = {}
        self.missing = 0  # texts that an adopted file had no translation for
        self._earlier = None
        self._steps = [_fresh(index, block) for index, block in enumerate(self._blocks)]
        if not existing:
            return
        entries = record.entries
        if record.is_united:
            entries = self._without_ghosts(entries, blocks_of(existing, format))
        is_out_of_step = [e.source for e in entries] != [block.source for block in self._blocks]
        is_adopted = not (entries or record.source) or (has_same_source and is_out_of_step)
        entries = list(map(_as_a_copy, self._blocks)) if is_adopted else entries
        self._links = in_source(entries, self._blocks)
        self._same = {
            old: link.news[0]
            for old, link in self._links.by_old.items()
            if entries[old].source == self._blocks[link.news[0]].source
        }
        sources = {old: self._blocks[link.news[0]] for old, link in self._links.by_old.items()}
        earlier = Earlier(existing, format, entries, self._doubts, sources, is_adopted)
        if is_adopted and not has_same_source and earlier.is_untouched:
            return  # it is all a copy of the source
        self._earlier = earlier
        redone = self._adopt(earlier, not has_same_source) if is_adopted else set()
        self._plan(earlier, redone | self._restored(earlier, redone))

    @property
    def wanted(self) -> set[str]:
        fresh = (self._blocks[step.sources[0]] for step in self._steps if step.is_fresh)
        return {passage.source for block in fresh for passage in block.passages}

    @property
    def has_earlier(self) -> bool:
        return bool(self._earlier)

    @property
    def is_intact(self) -> bool:
        return bool(self._earlier) and not any(step.is_fresh for step in self._steps)

    def _without_ghosts(self, entries: list[Entry], outputs: list[Block]) -> list[Entry]:
        """Those of one side of a conflict that neither the source nor the output has kept."""
        there = {block.source for block in self._blocks} | {block.output for block in outputs}
        return [entry for entry in entries if entry.source in there or entry.output in there]

    def _adopt(self, earlier: Earlier, is_filled: bool) -> set[int]:
        """Gives the entries that have no translation."""
        texts = [index for index, entry in enumerate(earlier.entries) if entry.texts]
        missing = {index for index in texts if not earlier.unit(index).news}
        for index in set(texts) - missing:
            entry, traces = earlier.entries[index], []
            for trace, passage in zip(entry.texts, self._blocks[index].passages, strict=True):
                if is_left := not trace.is_human and is_copy(passage.plain, passage.plain, False):
                    self._doubts[trace.source] = COPY
                traces.append(trace._replace(is_human=not is_left))
            earlier.entries[index] = entry._replace(texts=tuple(traces))
        for unit in (unit for unit in earlier.units() if unit.news):
            sides = _passages(self._blocks, unit.olds), _passages(earlier.blocks, unit.news)
            source, text = (" ".join(passage.plain for passage in side) for side in sides)
            if has_other_number(source, text, Direction(*self._record.languages)):
                self._doubts[digest_of(earlier.text_of(unit.news))] = OTHER_NUMBER
        own = [at for at, block in enumerate(earlier.blocks) if block.passages]
        extra = sum(at not in earlier.links.by_new for at in own)
        if is_filled and earlier.text and min(len(missing), extra) > len(texts) - len(missing):
            raise Unrelated(
                f"{earlier.text.name} is left as it is: it does not look like a translation of "
                "its present source. To have it translated anew, move it away."
            )
        self.missing = len(missing) * is_filled
        return missing if is_filled and self._document.spans else set()

    def _restored(self, earlier: Earlier, redone: set[int]) -> set[int]:
        """A deleted text returns if its source changes, and with it any markup around it."""
        restored = set[int]()
        indices = range(len(earlier.entries))
        for is_there, group in groupby(indices, earlier.links.by_old.__contains__):
            if is_there:
                continue
            run = list(group)
            texts = [old for old in run if earlier.entries[old].texts]
            changed = {old for old in texts if old not in self._same and old in self._links.by_old}
            if changed or not redone.isdisjoint(texts):
                restored |= changed if len(texts) == len(run) else set(run)
        return restored

    def _plan(self, earlier: Earlier, redone: set[int]) -> None:
        steps: dict[int, Step | None] = dict(enumerate(self._steps))
        for unit in earlier.units():
            first = self._links.by_old.get(unit.olds[0])
            stays = bool(first and unit.news and not first.has_moved)
            links = map(self._links.by_old.get, unit.olds)
            news = [link.news[0] if link else -2 for link in links]
            is_in_a_row = news[0] >= 0 and all(b == a + 1 for a, b in pairwise(news))
            is_same = is_in_a_row and all(old in self._same for old in unit.olds)
            is_kept, is_unsure = is_same and redone.isdisjoint(unit.olds), earlier.is_unsure(unit)
            if is_kept and not (unit.news and self._is_touched(earlier, unit, news[0])):
                text = earlier.text_of(unit.news) if unit.news else None
                entries = [earlier.entries[i] for i in unit.olds]
                step = Step(news, unit.news, stays or is_unsure, text, entries)
                if text and is_unsure and not stays:
                    self._doubts[digest_of(text)] = STAYS
                steps |= dict.fromkeys(news) | {news[0]: step}
                self._offers += earlier.known(unit, is_leaving=False)[0]
            elif is_in_a_row and (text := self._readdressed(earlier, unit, news)):
                entries = [_as_rewritten(self._blocks[i], text) for i in news]
                entries = [entry._replace(output="").doubted(is_unsure) for entry in entries]
                step = Step(news, unit.news, stays or is_unsure, text, entries)
                steps |= dict.fromkeys(news) | {news[0]: step}
                self._doubts[digest_of(text)] = CHANGED
            elif is_unsure and not (stays and self._has_same_texts(earlier, unit, news[0])):
                self._held += unit.news
                own = (earlier.blocks[i] for i in unit.news if earlier.blocks[i].passages)
                self._doubts |= {digest_of(block.text): STAYS for block in own}
            elif first and not unit.news and unit.olds[0] not in redone:
                block = self._blocks[first.news[0]]  # markup that was deleted, and has changed
                steps[first.news[0]] = Step(first.news, entries=[_as_a_copy(block)])
            elif first:
                step = self._steps[first.news[0]]
                step.outputs, step.stays = unit.news, stays
                self._vacate(earlier, unit, step)
            else:
                self._vacate(earlier, unit, None)
        self._steps = list(filter(None, steps.values()))
        for step in self._steps:
            old = link.olds[0] if (link := self._links.by_new.get(step.sources[-1])) else None
            if old is not None and old + 1 < len(earlier.entries):
                now = self._blocks[step.sources[-1]].line_ends
                step.has_new_gap = earlier.entries[old].line_ends != now
        self._drop_strays(earlier)

    def _readdressed(self, earlier: Earlier, unit: Link, news: list[int]) -> str | None:
        """What people have split or joined, if its source has only other links or code."""
        spans, entries = self._document.spans, [earlier.entries[old] for old in unit.olds]
        if not (spans and earlier.text and unit.news) or len(unit.olds + unit.news) == 2:
            return None
        blocks = [self._blocks[index] for index in news]
        before = [(entry.markup, [text.words for text in entry.texts]) for entry in entries]
        now = [(digest(*block.markup), [one.words for one in block.passages]) for block in blocks]
        if before != now or all(old in self._same for old in unit.olds):
            return None
        sides = _passages(self._blocks, news), _passages(earlier.blocks, unit.news)
        own, its = ([passage.segments[0] for passage in side] for side in sides)
        contents = spans.text.content, earlier.text.content
        return readdressed(earlier.text_of(unit.news), own, its, contents)

    def _has_same_texts(self, earlier: Earlier, unit: Link, source: int) -> bool:
        """So that only the markup around them is new, such as an item's number."""
        texts = earlier.known(unit, is_leaving=False)[0]
        return [t.source for t in texts] == [p.source for p in self._blocks[source].passages] != []

    def _is_touched(self, earlier: Earlier, unit: Link, source: int) -> bool:
        """Though its source is the same: a text is to be redone, or a heading has another id."""
        spans, entry = self._document.spans, earlier.entries[unit.olds[0]]
        own = (text for text in entry.texts if not text.is_human)
        if any(self._is_redone(self._doubts.get(text.source, "")) for text in own):
            return True
        sides = self._blocks[source].passages, earlier.blocks[unit.news[0]].passages
        if not (spans and entry.output and len(sides[0]) == len(sides[1]) == 1):
            return False
        return spans.refitted(sides[0][0].start, sides[1][0].text) != sides[1][0].text

    def _vacate(self, earlier: Earlier, unit: Link, step: Step | None) -> None:
        """The step that takes its place keeps what it can of it. The rest goes to the pool."""
        texts, whole = earlier.known(unit, is_leaving=True)
        block = self._blocks[step.sources[0]] if step else None
        passages = block.passages if block else []
        has_same_markup = block and earlier.entries[unit.olds[0]].markup == digest(*block.markup)
        if step and whole and texts and has_same_markup:
            step.markup, whole = earlier.blocks[unit.news[0]].markup, None
        free = dict(enumerate(passages))
        for number, known in enumerate(texts):
            at = next((at for at, one in free.items() if one.source == known.source), None)
            if at is None and passages:
                known.beside = passages[min(number, len(passages) - 1)].source
                self.successors[known.source] = known.beside
            if not known.is_human and self._is_redone(known.doubt):
                continue
            if step and at is not None:
                step.known[at] = known
                del free[at]
                self._offers.append(replace(known, is_leaving=False))
            else:
                self._offers.append(known)
                self.leaving += [known] * (known.is_human and not whole)
        if whole and not whole.text.strip().isdigit():  # a subtitle's number is nobody's work
            whole.beside = (passages[0].source if passages else block.source) if block else ""
            self._offers.append(whole)
            self.leaving.append(whole)

    def _drop_strays(self, earlier: Earlier) -> None:
        """A line that was added to a block of code cannot stay when that is gone."""
        gone = {
            index
            for unit in earlier.units()
            if self._links.by_old.keys().isdisjoint(unit.olds)
            for index in unit.news
        }
        for index in sorted(gone):
            added = earlier.additions_after(index)
            if added and added.stop in gone and not any(earlier.blocks[i].passages for i in added):
                self._dropped.update(added)
                text = earlier.text_of(added)
                self.leaving.append(Known(digest("added", text), text, True, True))

    def offer(self, pool: Pool) -> None:
        for known in self._offers:
            if known.is_human or not (self._is_redone(known.doubt) or known.doubt == COPY):
                pool.add(known)

    def take(self, pool: Pool) -> Document:
        if pool:
            self._steps = list(self._with_whole_blocks(pool))
        wanted = set[Segment]()
        for step in self._steps:
            for number, passage in enumerate(self._passages(step)):
                known = None
                if step.is_fresh and step.text is None:
                    known = step.known[number] or self._found(passage, pool)
                    if not known:
                        wanted.update(passage.segments)
                        continue
                    step.known[number] = known
                    if not known.is_human and known.doubt:
                        self._doubts[passage.source] = known.doubt
                for segment in passage.segments:
                    segment.is_kept = True
        self._placed = {s for b in self._blocks for p in b.passages for s in p.segments}
        self._asked = [s for s in self._document.segments if s in wanted or s not in self._placed]
        for segment in wanted:
            segment.is_kept = False
        return self._document._replace(segments=self._asked)

    def _passages(self, step: Step) -> list[Passage]:
        return _passages(self._blocks, step.sources)

    def _with_whole_blocks(self, pool: Pool) -> Iterator[Step]:
        """Where people have split or joined texts, or changed their markup."""
        done = 0
        for at, step in enumerate(self._steps):
            if at < done:
                continue
            run = list[Block]()
            for following in self._steps[at : at + _MOST_JOINED]:
                if not following.is_fresh or not self._document.spans:
                    break
                run.append(self._blocks[following.sources[0]])
                if known := pool.find(source_of([b.source for b in run]), only_leaving=True):
                    self._note_taken(known)
                    done, start = at + len(run), step.sources[0]
                    entries = [_as_rewritten(block, known.text) for block in run]
                    sources = list(range(start, start + len(run)))
                    step = replace(step, sources=sources, text=known.text, entries=entries)
                    for passage in self._passages(step):  # they are in it
                        self._note_taken(pool.find(passage.source, only_leaving=True))
                    break
            yield step

    def _found(self, passage: Passage, pool: Pool) -> Known | None:
        """With other links or code in it, a text keeps its words, and a person's is reviewed."""
        known = pool.find(passage.source)
        if known and known.source == passage.source:
            self._note_taken(known)
            return known
        known, spans = pool.find(passage.words), self._document.spans
        if not (known and spans and len(known.segments) == 1 and passage.words != passage.source):
            return None
        segment, contents = passage.segments[0], (spans.text.content, known.content)
        text = fitted(segment, known.segments[0], contents)
        return replace(known, text="") if text and segment.adopt(text) else None

    def _note_taken(self, known: Known | None) -> None:
        if known:
            known.is_taken = True
            self.taken.append(known)

    def finish(self, results: Sequence[Result]) -> Outcome:
        document, spans, earlier = self._document, self._document.spans, self._earlier
        answers = dict(zip(self._asked, results, strict=True))
        edits = sorted(spans.edits()) if spans and not self.is_intact else []
        for step in self._steps:
            if step.is_fresh and step.text is None:
                self._write(step, edits, answers)
        steps = ordered(self._steps, earlier, self._dropped, self._held) if earlier else self._steps
        self._stale = dict(self._stale_among(steps))
        if not spans:
            word_files.arrange(steps, self._steps, self._blocks, earlier)
        elif earlier and earlier.text:
            old, new = spans.text.content, assembled(steps, self._blocks, earlier)
            for segment in answers.keys() - self._placed:  # people may have reached it
                if segment.lines and segment.source.text in old and segment.source.text not in new:
                    del answers[segment]
            return self._outcome(
                earlier.text.edited([(0, len(earlier.text.content), new)]), answers
            )
        elif self.taken:
            ends = ((self._blocks[s.sources[0]], self._blocks[s.sources[-1]], s) for s in steps)
            edits = [(a.start, b.start + len(b.text), step.text or "") for a, b, step in ends]
            edits = [(a, b, LINE_END.sub(spans.text.line_end, text)) for a, b, text in edits]
            return self._outcome(spans.text.edited(edits), answers)
        return self._outcome(document.write(), answers)

    def _stale_among(self, steps: Sequence[Step]) -> Iterator[tuple[str, Remark]]:
        """People's texts that stay in the review until they are edited."""
        doubts = {key: why for key, why in self._doubts.items() if why.startswith(OUTDATED)}
        for step in steps if doubts else ():
            if step.text and (why := doubts.get(key := digest_of(step.text))):
                own = [passage.segments[0] for passage in self._passages(step)]
                source = " ".join(str(segment.source) for segment in own)
                yield key, Remark(own[0].place if own else "", source, step.text, why)

    def _write(self, step: Step, edits: list[Edit], answers: dict[Segment, Result]) -> None:
        spans, block = self._document.spans, self._blocks[step.sources[0]]
        written = partial(spliced_part, spans.text.content if spans else "", edits)
        texts = []
        for passage, known in zip(block.passages, step.known, strict=True):
            segment = passage.segments[0]
            if not spans:
                if known:
                    earlier = known.segments[0] if known.segments else Segment([known.text], "")
                    segment.translation = forced(segment, earlier)
                texts.append(word_files.text_of(segment))
            elif known and known.text:
                texts.append(spans.refitted(passage.start, known.text))
            else:
                texts.append(written(passage.start, passage.end))
            if not known:
                results = (answers[each] for each in passage.segments if each in answers)
                reasons = dict.fromkeys(reason for one in results for reason in one.reasons)
                self._doubts[passage.source] = "; ".join(reasons)
        edges = [block.start, *(at for p in block.passages for at in (p.start, p.end))]
        edges.append(block.start + len(block.text))
        markup = step.markup or list(map(written, edges[::2], edges[1::2]))
        humans = [bool(known and known.is_human) for known in step.known]
        step.text = joined(markup, texts)
        is_unsure = any(known and known.is_unsure for known in step.known)
        step.entries = [block.entry(markup, texts, humans, bool(step.markup)).doubted(is_unsure)]

    def _outcome(self, content: bytes, answers: dict[Segment, Result]) -> Outcome:
        entries, kept, places, doubts, count = [], [], {}, dict[str, str](), 0
        besides = {each.beside for each in self.leaving}
        besides |= {self.successors.get(one.beside, one.beside) for one in self._record.asides}
        for step in self._steps:
            for index, entry in zip(step.sources, step.entries, strict=True):
                block = self._blocks[index]
                entries.append(entry._replace(line_ends=block.line_ends))
                if step.text is None:
                    continue
                if block.source in besides and self._document.spans:
                    place = self._document.spans.text.place(block.start)
                    places[block.source] = Remark(place, block.text, step.text, "")
                for trace, passage in zip(entry.texts, block.passages, strict=True):
                    doubt = "" if trace.is_human else self._doubts.get(trace.source, "")
                    doubts |= {trace.source: doubt} if doubt else {}
                    if trace.source in besides:
                        places.setdefault(trace.source, self._remark(step, passage, ""))
                    if answers.keys().isdisjoint(passage.segments):
                        count += UNTRANSLATED not in doubt
                        kept += [] if trace.is_human else [self._kept(step, passage, doubt)]
        fresh = [step.entries[0] for step in self._steps if step.is_fresh]
        written = {entry.output for entry in fresh} | {t.output for e in fresh for t in e.texts}
        for known in self.leaving:  # it is what a stopped run wrote, or what the source now says
            known.is_placed |= not written.isdisjoint([digest(known.text), digest_of(known.text)])
        doubts |= {key: remark.reasons for key, remark in self._stale.items()}
        record = replace(self._record, entries=entries, doubts=doubts, is_united=False)
        done = self._document._replace(segments=list(answers), kept=count)
        results, stale = list(answers.values()), list(self._stale.values())
        return Outcome(content, record, done, results, kept, places, stale)

    def _kept(self, step: Step, passage: Passage, doubt: str) -> Remark:
        remark = self._remark(step, passage, doubt)
        if not self._missed or UNTRANSLATED in doubt:
            return remark
        others = (why for why in doubt.split("; ") if not why.startswith(MISSED_A_TERM))
        missed = self._missed(passage.segments[0].source, remark.translation)
        return remark._replace(reasons="; ".join(filter(None, [missed, *others])))

    def _remark(self, step: Step, passage: Passage, reasons: str) -> Remark:
        segment = passage.segments[0]
        return Remark(segment.place, str(segment.source), self._shown(step, passage), reasons)

    def _shown(self, step: Step, passage: Passage) -> str:
        """Its translation, for a review."""
        segment, passages = passage.segments[0], self._passages(step)
        if segment.translation:
            return str(segment.source.with_text(segment.translation))
        if not step.is_fresh and self._earlier and len(step.outputs) == 1:
            own = self._earlier.blocks[step.outputs[0]].passages
            if len(own) == len(passages):
                return str(own[passages.index(passage)].segments[0].source)
        return (step.text or "") if segment.is_kept else ""


def _passages(blocks: Sequence[Block], indices: Sequence[int]) -> list[Passage]:
    return [passage for index in indices for passage in blocks[index].passages]


def _fresh(index: int, block: Block) -> Step:
    return Step([index], is_fresh=True, known=[None] * len(block.passages))


def _as_a_copy(block: Block) -> Entry:
    texts = [passage.text for passage in block.passages]
    entry = block.entry(block.markup, texts, [False] * len(texts), False)
    return entry._replace(texts=tuple(text._replace(sketch="") for text in entry.texts))


def _as_rewritten(block: Block, text: str) -> Entry:
    texts = tuple(passage.trace(text, True)._replace(output="") for passage in block.passages)
    return Entry(digest(*block.markup), "", True, digest(text), block.line_ends, texts)
