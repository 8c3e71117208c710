"""The way from one language to another: a model, or two by way of a third language."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.translation.translator import Result, Translator


class Route(NamedTuple):
    direction: Direction
    translators: Sequence[Translator]  # none, if the two languages are one
    beam: int | None = None  # by default each model's own

    def results(self, lines: Iterable[Fragment | str], n: int = 1, **more: Any) -> Iterator[Result]:
        """Only the last model gives more than one translation."""
        *earlier, last = self.translators
        fragments = [Fragment.of([line]) if isinstance(line, str) else line for line in lines]
        more |= {"near": ()} if earlier else {}  # a memory is in neither model's direction
        for translator in earlier:
            results = translator.results(fragments, **more | self._decoding(1))
            fragments = [f.with_text(r.text) for f, r in zip(fragments, results, strict=True)]
        return last.results(fragments, n=n, **more | self._decoding(n))

    def _decoding(self, n: int) -> dict[str, Any]:
        return {} if self.beam is None else {"beam": max(self.beam, n)}
