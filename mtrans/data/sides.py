"""Showing how a corpus was read, and noticing that its two sides have changed places."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from mtrans.config.schema import DataConfig, Files
from mtrans.data.readers import Pair, Reading, read_pairs
from mtrans.errors import UserError
from mtrans.identification import identify
from mtrans.languages import Direction

_SAMPLE = 2000  # characters
_SURE = 0.99
_SHOWN = 80


def read_set(
    files: Files, wanted: DataConfig | Reading, warn: Callable[[str], None], name: str = ""
) -> list[Pair]:
    """To validate or to test on."""
    sides = SideWatch(Direction(wanted.source, wanted.target))
    pairs = [pair for pair in sides.watch(read_pairs(files, wanted)) if pair.source or pair.target]
    for warning in sides.warnings():
        warn(warning)
    if not any(pair.source and pair.target for pair in pairs):
        where = f"{files.table or files.source}" + f" (the split {name})" * bool(name)
        raise UserError(f"{where}: no finished translation to score against.")
    return pairs


class SideWatch:
    def __init__(self, direction: Direction) -> None:
        self._languages = direction.source, direction.target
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
