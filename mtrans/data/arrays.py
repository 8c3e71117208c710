"""Sentences of ids, end to end in a memory-mapped file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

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

    def turned(self) -> "Corpus":
        return Corpus(self.target, self.source)

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        with corpus_writer(folder) as writer:
            writer.append(self)

    @property
    def longest(self) -> int:
        return int(max(side.lengths.max(initial=0) for side in self))


class CorpusWriter(NamedTuple):
    source: BinaryIO
    target: BinaryIO
    lengths: BinaryIO

    def write(self, pairs: Sequence[IdPair]) -> None:
        self.append(Corpus.of(pairs))

    def append(self, corpus: Corpus) -> None:
        self.source.write(corpus.source.ids.tobytes())
        self.target.write(corpus.target.ids.tobytes())
        self.lengths.write(np.stack([side.lengths for side in corpus], 1).astype(_ID).tobytes())


@contextmanager
def corpus_writer(folder: Path) -> Iterator[CorpusWriter]:
    with (
        (folder / "source.i32").open("wb") as source,
        (folder / "target.i32").open("wb") as target,
        (folder / "lengths.i32").open("wb") as lengths,
    ):
        yield CorpusWriter(source, target, lengths)


def count_up(sizes: np.ndarray) -> np.ndarray:
    """[2, 3] -> [0, 1, 0, 1, 2]"""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
