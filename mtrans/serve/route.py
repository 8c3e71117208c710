"""The way from one language to another: a model, or two by way of a third language."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mtrans.segments.segment import Line
from mtrans.translation.doubts import Result
from mtrans.translation.translator import Translator


class Route(NamedTuple):
    source: str
    target: str
    translators: Sequence[Translator]  # none, if the two languages are one
    beam: int | None = None  # by default each model's own

    def n_best(self, lines: list[str], n: int) -> list[list[str]]:
        """Only the last model gives more than one."""
        found = [[line] for line in lines]
        for translator in self.translators:
            count = n if translator is self.translators[-1] else 1
            best = [texts[0] for texts in found]
            (answer,) = translator.stream([best], count, warn=False, **self._decoding(count))
            found = [[translation.text for translation in line] for line in answer]
        return found

    def translate_segments(self, segments: Sequence[Line], **options: Any) -> list[Result]:
        *earlier, last = self.translators
        options |= self._decoding(1)
        for translator in earlier:
            results = translator.translate_segments(segments, **options)
            segments = list(map(_with_spans, results, segments))
        return last.translate_segments(segments, **options)

    def _decoding(self, n: int) -> dict[str, Any]:
        return {} if self.beam is None else {"beam": max(self.beam, n)}


def _with_spans(result: Result, source: Line) -> Line:
    """The source's inline pieces, where they now stand."""
    if not (spans := {span.text: span for span in source[1]}):
        return result.text, ()
    found = re.finditer("|".join(map(re.escape, spans)), result.text)
    return result.text, tuple(spans[m[0]]._replace(start=m.start(), end=m.end()) for m in found)
