"""Giving segments their translations: from the memory if it has them, and else from the model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, Protocol

from mtrans.formats.document import Document, Finished, is_copy
from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.segments.segment import Label, Segment
from mtrans.translation.confidence import overall
from mtrans.translation.memory import Match, Memory
from mtrans.translation.near.adapting import Near
from mtrans.translation.translator import Result

FROM_MEMORY = "from memory"
EXCHANGED = f"{FROM_MEMORY}, with numbers or placeholders exchanged"
NEAR = f"{FROM_MEMORY}, adapted from a near match"
_BLOCK_LINES = 1000


class Translates(Protocol):
    """A Translator, or the server's chain of two."""

    @property
    def direction(self) -> Direction: ...
    def results(
        self, lines: Iterable[Fragment], *, lines_before: int, near: Iterable[Near | None]
    ) -> Iterator[Result]: ...


class _Asked(NamedTuple):
    """A line with an inline for each sentence that the memory has."""

    line: Fragment
    matches: tuple[Match, ...]
    memory: Memory | None


class Filler:
    def __init__(self, translator: Translates, memory: Memory | None, **options: Any) -> None:
        self._translator, self._memory, self._options = translator, memory, options
        self._own: dict[Segment, Memory] = {}
        self._done: dict[_Asked, Result] = {}
        self._asked = 0

    def learn_from(self, document: Document) -> None:
        """Its finished translations are the first memory of its own segments, and of no others."""
        finished = list(document.finished)
        for key, _, source, existing, segments in (each[:5] for each in document.keyed):
            for segment in segments:
                segment.label = Label(key)
            if existing and not segments and not is_copy(source, existing, is_marked=True):
                finished.append(Finished(source, existing, Label(key)))
        if finished and document.segments:
            memory = Memory([finished], self._translator.direction, then=self._memory)
            self._own |= dict.fromkeys(document.segments, memory)

    def fill(
        self,
        segments: Sequence[Segment],
        advance: Callable[[float], Any] = lambda step: None,
        share: float = 1,
    ) -> list[Result]:
        """A line is translated once, however often it comes, in all the files that share a memory.

        `advance` is told of the progress, in steps that add up to `share`.
        """
        memories = {segment: self._own.pop(segment, self._memory) for segment in segments}
        wholes = {each: _take_whole(each, memory) for each, memory in memories.items()}
        left = {each: _ask(each, memory) for each, memory in memories.items() if not wholes[each]}
        new = [each for each in dict.fromkeys(chain(*left.values())) if each not in self._done]
        new.sort(key=lambda each: len(each.line.text))  # so each block fills its batches evenly
        total = sum(len(each.line.text) + 1 for each in new)
        for start in range(0, len(new), _BLOCK_LINES):
            block = new[start : start + _BLOCK_LINES]
            self._done.update(zip(block, self._results(block), strict=True))
            advance(share * sum(len(each.line.text) + 1 for each in block) / total)
        advance(0 if new else share)
        results = [wholes[s] or _put(s, [self._done[each] for each in left[s]]) for s in segments]
        for each in (each for each in new if each.memory is not self._memory):
            del self._done[each]  # no later file has that memory
        return results

    def fill_and_forget(self, segments: Sequence[Segment]) -> list[Result]:
        """For a stream, which may have no end."""
        results = self._results([each for one in segments for each in _ask(one, self._memory)])
        return [_put(segment, [next(results) for _ in segment.lines]) for segment in segments]

    def _results(self, asked: list[_Asked]) -> Iterator[Result]:
        before, self._asked = self._asked, self._asked + len(asked)
        lines, near = [a.line for a in asked], [a.memory for a in asked]
        results = self._translator.results(lines, lines_before=before, near=near, **self._options)
        for (line, matches, _), result in zip(asked, results, strict=True):
            is_from_memory = bool(matches) and not any(map(str.isalpha, line.text))
            notes = _notes(matches) + (NEAR,) * result.is_near
            yield result._replace(notes=notes, is_from_memory=is_from_memory)


def _take_whole(segment: Segment, memory: Memory | None) -> Result | None:
    if segment.is_left_untranslated:  # by its format
        return Result("", confidence=0.0, reasons=segment.faults)
    match = memory.find(segment.source, segment.label) if memory and segment.lines else None
    if not (match and segment.take(match.text)):
        return None
    return Result(match.text, notes=_notes([match]), is_from_memory=True)


def _ask(segment: Segment, memory: Memory | None) -> list[_Asked]:
    found = (
        memory.find_in(line, segment.label) if memory else (line, []) for line in segment.lines
    )
    return [_Asked(line, tuple(matches), memory) for line, matches in found]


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
