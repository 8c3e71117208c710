"""A catalogue's update. Its format merges by keys, and the record says whose source has changed."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from mtrans.formats.document import Document, Keyed
from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.segments.numbers import has_other_number
from mtrans.segments.segment import UNTRANSLATED, Segment
from mtrans.segments.variables import arguments
from mtrans.translation.confidence import MISSED_A_TERM, has_any
from mtrans.translation.translator import Result
from mtrans.updates.fitting import fitted
from mtrans.updates.outcome import CHANGED, ONE_OF_SEVERAL, OTHER_NUMBER, Missed, Outcome, Remark
from mtrans.updates.pool import Known, Pool
from mtrans.updates.record import Record, Trace, digest

_Fault = tuple[str, str]  # a digest of a source with its translation, and what is wrong


def source_of(message: Keyed) -> str:
    return digest("message", message.source)


class CatalogueUpdate:
    """A machine's message gives way when its source changes. A person's stays, and is marked."""

    def __init__(
        self,
        document: Document,
        read: Callable[[Collection[str], bytes | None], Document],
        translations: Callable[[], Mapping[str, Keyed]],
        record: Record,
        is_redone: Callable[[str], bool],
        missed: Missed | None = None,
    ) -> None:
        """`read` merges anew: without the translations of some keys, or into other content."""
        self._document, self._read, self._record = document, read, record
        self._is_redone, self._missed = is_redone, missed
        self._traces = {
            one.key: _seen(record.messages.get(one.key), one.existing, source_of(one))
            for one in document.keyed
            if one.existing is not None
        }
        self._open = {
            one.key: one
            for one in document.keyed
            if one.key not in self._traces or self._traces[one.key].source != source_of(one)
        }
        # Why a person's message is in the review, by its key, until `finish` knows its text.
        self._doubted = {
            one.key: OTHER_NUMBER
            for one in document.keyed
            if one.existing and one.key not in record.messages
            if has_other_number(one.source, one.existing, Direction(*record.languages))
        }
        gone = self._gone = record.messages.keys() - {one.key for one in document.keyed}
        moving = {key: record.messages[key] for key in gone}
        moving |= {key: self._traces[key] for key in self._open if key in self._traces}
        self._offers = dict(known_messages(moving, translations())) if moving else {}
        self._traces |= {key: record.messages[key] for key in gone & self._offers.keys()}
        self.leaving: list[Known] = []
        self.taken: list[Known] = []
        self.successors = {
            self._traces[key].source: source_of(one)
            for key, one in self._open.items()
            if key in self._traces
        }

    @property
    def wanted(self) -> set[str]:
        return set(map(source_of, self._open.values()))

    def offer(self, pool: Pool) -> None:
        for known in self._offers.values():
            if known.is_human or not self._is_redone(""):
                pool.add(known)

    def take(self, pool: Pool) -> Document:
        """A translation follows its source to another key, once its own no longer has that."""
        found: dict[str, Known] = {}
        for key, message in self._open.items():
            rivals = pool.leaving(source_of(message))
            if free := [known for known in rivals if not known.is_taken]:
                own = found[key] = next((one for one in free if one.key == key), free[0])
                own.is_taken = True
                differ = len({one.text for one in rivals}) > 1 and any(r.is_human for r in rivals)
                self._doubted |= {key: ONE_OF_SEVERAL} if differ and own.key != key else {}
        outdated = {one.key for one in self._document.keyed if self._gives_way(one, found)}
        if outdated := outdated | (self._gone & self._offers.keys()):
            self._document = self._read(outdated, None)
        for key in self._document.removed:
            del self._traces[key]
            self.leaving += [self._offers[key]] * self._offers[key].is_human
        self._carried: dict[str, Known] = {}
        carried = set[Segment]()
        for message in (one for one in self._document.keyed if one.segments):
            if (known := found.get(message.key)) and _carry(known, message.segments):
                self._carried[message.key] = known
                carried.update(message.segments)
            trace = self._traces.pop(message.key, None)
            if trace and trace.is_human and message.existing and message.key in outdated:
                left = Known(trace.source, message.existing, True, True)
                self.leaving.append(self._offers.get(message.key, left))
                self.leaving[-1].beside = source_of(message) * (message.key not in self._carried)
        self.taken = list(self._carried.values())
        self._asked = [segment for segment in self._document.segments if segment not in carried]
        sound = {key for key, t in self._traces.items() if t.is_human and key not in self._open}
        sound -= {one.key for one in self._document.keyed if self._doubt(one)}
        keyed = [one for one in self._document.keyed if one.segments or one.key in sound]
        return self._document._replace(segments=self._asked, keyed=keyed)

    def _doubt(self, message: Keyed) -> str:
        """It lasts until its source or its translation is changed."""
        earlier = self._record.doubts.get(_state_of(message), "") if self._record.doubts else ""
        return self._doubted.get(message.key, earlier) if message.existing else ""

    def _gives_way(self, message: Keyed, found: Mapping[str, Known]) -> bool:
        if not (trace := self._traces.get(message.key)):
            return False
        if message.key not in self._open:
            doubt = self._record.doubts.get(trace.source, "")
            return not trace.is_human and self._is_redone(doubt)
        has_moved = message.key in self._offers and self._offers[message.key].is_taken
        # Its program would look for a value that it is no longer given.
        would_fail = set(arguments(message.existing or "")) - set(arguments(message.source))
        return not trace.is_human or message.key in found or has_moved or bool(would_fail)

    def finish(self, results: Sequence[Result]) -> Outcome:
        content, traces, places = self._document.write(), dict(self._traces), {}
        stale, doubted = [], {}
        new = {one.key: one for one in self._document.keyed if one.segments}
        doubts = dict(self._record.doubts)
        for one in self._read((), content).keyed if new else self._document.keyed:
            source, remark = source_of(one), Remark(one.place, one.source, one.existing or "", "")
            if one.key in new and one.existing is not None:
                is_human = one.key in self._carried and self._carried[one.key].is_human
                traces[one.key] = Trace(source, digest(one.existing), is_human, source)
                is_left = any(segment.is_left_untranslated for segment in new[one.key].segments)
                doubts[source] = UNTRANSLATED * is_left
            if trace := traces.get(one.key):
                traces[one.key] = trace._replace(is_outdated=trace.source != source)
                stale += [remark._replace(reasons=CHANGED)] * (trace.source != source)
                places[source] = remark
            if why := self._doubt(one):
                doubted[_state_of(one)] = why
                stale.append(remark._replace(reasons=why))
        own = {trace.source for trace in traces.values() if not trace.is_human}
        doubts = {source: doubt for source, doubt in doubts.items() if doubt and source in own}
        before, now = self._faults(results)
        lacking = list[Remark]()
        if self._missed:
            left = {key: UNTRANSLATED for key, why in before if UNTRANSLATED in why}
            before, found = list(left.items()), self._without_new_terms(self._missed)
            lacking = [one for one in found if digest(*one[1:3]) not in left]
            doubts |= {digest(*one[1:3]): MISSED_A_TERM for one in lacking}
        doubts |= dict(before + now) | doubted
        record = replace(self._record, messages=traces, doubts=doubts, is_united=False)
        kept = self._document.kept + len(self._carried)
        done = self._document._replace(segments=self._asked, kept=kept)
        return Outcome(
            content, record, done, results, lacking, places, stale, [why for _, why in before]
        )

    def _without_new_terms(self, missed: Missed) -> Iterator[Remark]:
        """Of the machine's messages that stay. In a file with states, those are the unapproved."""
        kept = [one[:3] for one in self._document.unapproved if one.is_marked]
        for key, place, source, existing, _ in self._document.keyed:
            if existing and key in self._traces and not self._traces[key].is_human:
                kept.append((place, source, existing))
        for place, source, translation in kept:
            if why := missed(Fragment.of([source]), translation):
                yield Remark(place, source, translation, why)

    def _faults(self, results: Sequence[Result]) -> tuple[list[_Fault], list[_Fault]]:
        """Those of earlier translations and of new. One counts until it is changed or approved."""
        earlier, new = [], []
        for kept in self._document.unapproved:
            if why := self._record.doubts.get(key := digest(kept.source, kept.translation)):
                earlier.append((key, why))
        for segment, result in zip(self._asked, results, strict=True):
            is_shown = segment.translation in (None, segment.source.text)  # by the file itself
            reasons = [UNTRANSLATED] * (segment.is_left_untranslated and not is_shown)
            reasons += [MISSED_A_TERM] * has_any(result.reasons, [MISSED_A_TERM])
            if reasons:
                key = digest(segment.source, segment.source.with_text(segment.translation or ""))
                new.append((key, "; ".join(reasons)))
        return earlier, new


def known_messages(
    traces: Mapping[str, Trace], translations: Mapping[str, Keyed]
) -> Iterator[tuple[str, Known]]:
    """In the order of their file."""
    for key, found in translations.items():
        if trace := traces.get(key):
            is_human = trace.is_human or digest(found.source) != trace.output
            segments = tuple(found.segments)
            yield key, Known(trace.source, found.source, is_human, True, "", segments, key=key)


def _state_of(message: Keyed) -> str:
    return digest(message.key, message.source, message.existing)


def _seen(trace: Trace | None, translation: str, source: str) -> Trace:
    """One that is unknown, or that was edited after it was marked, is for the present source."""
    output = digest(translation)
    if not trace or (trace.is_outdated and output != trace.output):
        return Trace(source, output, True, source)
    return trace._replace(output=output, is_human=trace.is_human or output != trace.output)


def _carry(known: Known, segments: Sequence[Segment]) -> bool:
    earlier = known.segments or [Segment([known.text], "")]
    texts = list(map(fitted, segments, earlier))
    if len(earlier) != len(segments) or not all(texts):
        return False
    for segment, text in zip(segments, texts, strict=True):
        segment.translation = text
    return True
