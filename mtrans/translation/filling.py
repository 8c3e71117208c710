"""Giving segments their translations: from the memory if it has them, and else from the model."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from mtrans.segments.inlines import blank
from mtrans.segments.segment import Line, Segment
from mtrans.translation.doubts import Result, overall
from mtrans.translation.memory import Match, Memory
from mtrans.translation.tags import pairs_in, realigned

FROM_MEMORY = "from memory"
EXCHANGED = f"{FROM_MEMORY}, with numbers or placeholders exchanged"
_BLOCK_LINES = 1000


class SegmentTranslator(Protocol):
    """A Translator, or the server's chain of two."""

    @property
    def source(self) -> str: ...
    @property
    def target(self) -> str: ...
    def translate_segments(self, segments: Sequence[Line], *, beam: int = ...) -> list[Result]: ...


class Outcome(NamedTuple):
    is_from_memory: bool
    confidence: float = 1.0
    reasons: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # unlike reasons, they do not put it at the top of a review


class Filler:
    """It translates a line once, however often and in whichever file that comes."""

    def __init__(
        self, translator: SegmentTranslator, memory: Memory | None, **options: Any
    ) -> None:
        self._translator, self._memory, self._options = translator, memory, options
        self._done: dict[Line, tuple[str, Outcome]] = {}

    def fill(
        self,
        segments: Sequence[Segment],
        advance: Callable[[float], Any] = lambda step: None,
        share: float = 1,
    ) -> list[Outcome]:
        """`advance` is told of the progress, in steps that add up to `share`."""
        wholes = [self._take_whole(segment) for segment in segments]
        left = (segment for segment, whole in zip(segments, wholes, strict=True) if not whole)
        lines = {line: segment.has_markup for segment in left for line in segment.lines}
        # In order of length, each block fills its batches evenly.
        new = sorted((line for line in lines if line not in self._done), key=lambda x: len(x[0]))
        total = sum(len(text) + 1 for text, _ in new)
        for start in range(0, len(new), _BLOCK_LINES):
            self._translate(block := new[start : start + _BLOCK_LINES])
            self._realign([line for line in block if lines[line]])
            advance(share * sum(len(text) + 1 for text, _ in block) / total)
        advance(0 if new else share)
        return [
            whole or self._put(segment) for segment, whole in zip(segments, wholes, strict=True)
        ]

    def forget(self) -> None:
        self._done.clear()

    def _take_whole(self, segment: Segment) -> Outcome | None:
        if segment.is_left_untranslated:  # by its format
            return Outcome(False, 0.0, segment.faults)
        match = self._memory.find(segment.text.strip()) if self._memory and segment.lines else None
        return Outcome(True, notes=_notes([match])) if match and segment.take(match.text) else None

    def _translate(self, lines: list[Line]) -> None:
        asked = [self._with_memory(line) for line in lines]
        results = self._translator.translate_segments([line for line, _ in asked], **self._options)
        for line, ((text, spans), matches), result in zip(lines, asked, results, strict=True):
            is_from_memory = bool(matches) and not any(map(str.isalpha, blank(text, spans)))
            outcome = Outcome(is_from_memory, result.confidence, result.reasons, _notes(matches))
            self._done[line] = result.text, outcome

    def _realign(self, lines: list[Line]) -> None:
        by_model = (line for line in lines if not self._done[line][1].notes)
        pairs = {line: some for line in by_model if (some := pairs_in(line[0]))}
        if phrases := list(dict.fromkeys(pair.words for some in pairs.values() for pair in some)):
            results = self._translator.translate_segments([(text, ()) for text in phrases], beam=1)
            alone = dict(zip(phrases, results, strict=True))
            for line, some in pairs.items():
                text, outcome = self._done[line]
                self._done[line] = realigned(text, {p: alone[p.words].text for p in some}), outcome

    def _with_memory(self, line: Line) -> tuple[Line, list[Match]]:
        if not self._memory:
            return line, []
        spans, matches = self._memory.find_in(*line)
        return (line[0], tuple(spans)), matches

    def _put(self, segment: Segment) -> Outcome:
        done = [self._done[line] for line in segment.lines]
        segment.put([text for text, _ in done])
        outcomes = [outcome for _, outcome in done]
        segment.faults += tuple(reason for one in outcomes for reason in one.reasons)
        return Outcome(
            bool(outcomes) and all(one.is_from_memory for one in outcomes),
            overall([(text, one.confidence) for text, one in done]),
            tuple(dict.fromkeys(segment.faults)),
            tuple(dict.fromkeys(note for one in outcomes for note in one.notes)),
        )


def _notes(matches: Sequence[Match]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(FROM_MEMORY if m.is_exact else EXCHANGED for m in matches))
