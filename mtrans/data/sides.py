"""Showing how a corpus was read, and noticing that its two sides have changed places."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from mtrans.data.readers import Pair
from mtrans.identification import identify

_SAMPLE = 2000  # characters
_SURE = 0.99
_SHOWN = 80


class SideWatch:
    def __init__(self, source: str, target: str) -> None:
        self._languages = source, target
        self._first: Pair | None = None
        self._samples: dict[str, list[str]] = defaultdict(lambda: ["", ""])  # by file

    def watch(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        for pair in pairs:
            if pair.source and pair.target:
                self._first = self._first or pair
                sample = self._samples[pair.file]
                if len(sample[0]) < _SAMPLE and pair.source != pair.target:
                    sample[0] += f"{pair.source}\n"
                    sample[1] += f"{pair.target}\n"
            yield pair

    def first_pair(self) -> list[str]:
        """As lines of the report."""
        if not (pair := self._first):
            return []
        texts = (text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…" for text in pair[:2])
        sides = (f"  {name}: {text}" for name, text in zip(self._languages, texts, strict=True))
        return [f"First pair, {pair.file}:{pair.line}", *sides]

    def warnings(self) -> list[str]:
        source, target = self._languages
        swapped = [
            file
            for file, (first, second) in self._samples.items()
            if self._is_in(first, target) and self._is_in(second, source)
        ]
        if not swapped:
            return []
        files = swapped[0] + (f" and {len(swapped) - 1:,} more" if swapped[1:] else "")
        return [
            f"{files}: the two sides look swapped. What was read as {source} looks like {target}, "
            "and the other way round."
        ]

    def _is_in(self, text: str, language: str) -> bool:
        return dict(identify(text, self._languages))[language] > _SURE
