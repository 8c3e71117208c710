"""Giving segments their translations: from the memory if it has them, and else from the model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.segments.segment import Segment
from mtrans.translation.confidence import overall
from mtrans.translation.memory import Match, Memory
from mtrans.translation.translator import Result

FROM_MEMORY = "from memory"
EXCHANGED = f"{FROM_MEMORY}, with numbers or placeholders exchanged"
_BLOCK_LINES = 1000


class Translates(Protocol):
    """A Translator, or the server's chain of two."""

    @property
    def direction(self) -> Direction: ...
    def results(self, lines: Iterable[Fragment], *, lines_before: int) -> Iterator[Result]: ...


class Filler:
    def __init__(self, translator: Translates, memory: Memory | None, **options: Any) -> None:
        self._translator, self._memory, self._options = translator, memory, options
        self._done: dict[Fragment, Result] = {}
        self._asked = 0

    def fill(
        self,
        segments: Sequence[Segment],
        advance: Callable[[float], Any] = lambda step: None,
        share: float = 1,
    ) -> list[Result]:
        """A line is translated once, however often and in whichever file it comes.

        `advance` is told of the progress, in steps that add up to `share`.
        """
        wholes = [self._take_whole(segment) for segment in segments]
        left = (segment for segment, whole in zip(segments, wholes, strict=True) if not whole)
        lines = dict.fromkeys(line for segment in left for line in segment.lines)
        # In order of length, each block fills its batches evenly.
        new = sorted((line for line in lines if line not in self._done), key=lambda x: len(x.text))
        total = sum(len(line.text) + 1 for line in new)
        for start in range(0, len(new), _BLOCK_LINES):
            block = new[start : start + _BLOCK_LINES]
            self._done.update(zip(block, self._results(block), strict=True))
            advance(share * sum(len(line.text) + 1 for line in block) / total)
        advance(0 if new else share)
        return [
            whole or _put(segment, [self._done[line] for line in segment.lines])
            for segment, whole in zip(segments, wholes, strict=True)
        ]

    def fill_and_forget(self, segments: Sequence[Segment]) -> list[Result]:
        """For a stream, which may have no end."""
        results = self._results([line for segment in segments for line in segment.lines])
        return [_put(segment, [next(results) for _ in segment.lines]) for segment in segments]

    def _take_whole(self, segment: Segment) -> Result | None:
        if segment.is_left_untranslated:  # by its format
            return Result("", confidence=0.0, reasons=segment.faults)
        match = self._memory.find(segment.source) if self._memory and segment.lines else None
        if not (match and segment.take(match.text)):
            return None
        return Result(match.text, notes=_notes([match]), is_from_memory=True)

    def _results(self, lines: list[Fragment]) -> Iterator[Result]:
        asked = [self._memory.find_in(line) if self._memory else (line, []) for line in lines]
        before, self._asked = self._asked, self._asked + len(lines)
        results = self._translator.results(
            [a[0] for a in asked], lines_before=before, **self._options
        )
        for (line, matches), result in zip(asked, results, strict=True):
            is_from_memory = bool(matches) and not any(map(str.isalpha, line.text))
            yield result._replace(notes=_notes(matches), is_from_memory=is_from_memory)


def _put(segment: Segment, results: list[Result]) -> Result:
    segment.put([result.text for result in results])
    segment.faults += tuple(reason for result in results for reason in result.reasons)
    return (results[0] if results else Result(""))._replace(
        confidence=overall([(result.text, result.confidence) for result in results]),
        reasons=tuple(dict.fromkeys(segment.faults)),
        notes=tuple(dict.fromkeys(note for result in results for note in result.notes)),
        is_from_memory=bool(results) and all(result.is_from_memory for result in results),
    )


def _notes(matches: Sequence[Match]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(FROM_MEMORY if m.is_exact else EXCHANGED for m in matches))
