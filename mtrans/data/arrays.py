"""Sentences of ids, end to end in a memory-mapped file."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

_ID = np.dtype("<i4")
IdPair = tuple[Sequence[int], Sequence[int]]


class Sentences:
    def __init__(self, ids: np.ndarray, lengths: np.ndarray) -> None:
        self.ids = ids
        self.lengths = lengths.astype(np.int64)
        self.starts = np.cumsum(self.lengths) - self.lengths

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]]) -> Self:
        ids = np.fromiter(chain.from_iterable(sentences), _ID)
        return cls(ids, np.fromiter(map(len, sentences), _ID))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> np.ndarray:
        return self.ids[self.starts[index] :][: self.lengths[index]]

    def select(self, indices: np.ndarray) -> "Sentences":
        lengths = self.lengths[indices]
        return Sentences(
            self.ids[self.starts[indices].repeat(lengths) + count_up(lengths)], lengths
        )

    def owners(self) -> np.ndarray:
        """The sentence of each id."""
        return np.arange(len(self)).repeat(self.lengths)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each sentence, from a value for each id."""
        return np.bincount(self.owners(), values, len(self))

    def between(self, start: int, end: int) -> "Sentences":
        """Without a copy."""
        last = self.starts[end - 1] + self.lengths[end - 1]
        return Sentences(self.ids[self.starts[start] : last], self.lengths[start:end])

    def without_first(self, tokens: int) -> "Sentences":
        return Sentences(self.ids[count_up(self.lengths) >= tokens], self.lengths - tokens)

    def after(self, prefix: Sequence[int]) -> "Sentences":
        ids = np.insert(self.ids, self.starts.repeat(len(prefix)), [*prefix] * len(self))
        return Sentences(ids, self.lengths + len(prefix))


class Corpus(NamedTuple):
    source: Sentences
    target: Sentences

    @classmethod
    def of(cls, pairs: Sequence[IdPair]) -> Self:
        return cls(Sentences.of([pair[0] for pair in pairs]), Sentences.of([p[1] for p in pairs]))

    @classmethod
    def load(cls, folder: Path) -> Self:
        lengths = np.fromfile(folder / "lengths.i32", _ID).reshape(-1, 2)
        if not len(lengths):  # an empty file cannot be mapped
            return cls.of([])
        sides = [np.asarray(np.memmap(folder / f"{s}.i32", _ID, "r")) for s in cls._fields]
        return cls(Sentences(sides[0], lengths[:, 0]), Sentences(sides[1], lengths[:, 1]))

    @classmethod
    def joined(cls, parts: Sequence["Corpus"]) -> Self:
        def join(*sides: Sentences) -> Sentences:
            return Sentences(
                np.hstack([s.ids for s in sides]), np.hstack([s.lengths for s in sides])
            )

        return cls(*map(join, *parts))

    def pair(self, index: int) -> IdPair:
        return self.source[index].tolist(), self.target[index].tolist()

    def select(self, indices: np.ndarray) -> "Corpus":
        return Corpus(self.source.select(indices), self.target.select(indices))

    def turned(self) -> "Corpus":
        return Corpus(self.target, self.source)

    def append_to(self, folder: Path) -> None:
        lengths = np.stack([side.lengths for side in self], axis=1)
        arrays = {"source": self.source.ids, "target": self.target.ids, "lengths": lengths}
        folder.mkdir(exist_ok=True)
        for name, array in arrays.items():
            with (folder / f"{name}.i32").open("ab") as file:
                file.write(array.astype(_ID).tobytes())

    @property
    def longest(self) -> int:
        return int(max(side.lengths.max(initial=0) for side in self))


def count_up(sizes: np.ndarray) -> np.ndarray:
    """[2, 3] -> [0, 1, 0, 1, 2]"""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
