"""For each target piece, the source pieces that it may stand for."""

import io
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mtrans.data.arrays import Corpus, count_up
from mtrans.data.lexicon import learn_lexicon, sample_pairs
from mtrans.files import write_atomically

_MOST_LINKS = 8_000_000
_KEPT = 8  # for a target piece
_FLOOR = 0.02  # the chance of a source piece that nothing stands for


class Links(NamedTuple):
    sources: np.ndarray  # (V, K)
    chances: np.ndarray  # (V, K), of the source piece, given the target piece
    counts: np.ndarray  # (V,), of the target pieces in training

    @classmethod
    def learn(cls, corpus: Corpus, target_pieces: int) -> Self:
        backwards = learn_lexicon(corpus.turned(), sample_pairs(corpus, _MOST_LINKS))
        targets, sources, counts = backwards
        order, ranks = np.lexsort((-counts, targets)), count_up(np.bincount(targets))
        kept, ranks = order[ranks < _KEPT], ranks[ranks < _KEPT]
        tables = (np.zeros((target_pieces, _KEPT), kind) for kind in ("i4", "f4"))
        links = cls._make([*tables, np.bincount(corpus.target.ids, minlength=target_pieces)])
        links.sources[targets[kept], ranks] = sources[kept]
        links.chances[targets[kept], ranks] = backwards.chances[kept]
        return links

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(io.BytesIO(path.read_bytes())) as arrays:
            return cls(*(arrays[name] for name in cls._fields))

    def save(self, path: Path) -> None:
        np.savez_compressed(content := io.BytesIO(), **self._asdict())
        write_atomically(path, content.getvalue())

    def coverage(self, source: Sequence[int], translations: Sequence[Sequence[int]]) -> np.ndarray:
        """For each translation: over the source's pieces, the summed log of their best link."""
        written = np.fromiter(chain.from_iterable(translations), np.int64)  # (T,)
        writer = np.arange(len(translations)).repeat([len(ids) for ids in translations])
        places, linked = np.nonzero(np.equal.outer(source, self.sources[written].ravel()))
        best = np.zeros((len(translations), len(source)), np.float32)
        chances = self.chances[written].ravel()[linked]
        np.maximum.at(best, (writer[linked // self.sources.shape[1]], places), chances)
        return np.log(best + _FLOOR).sum(axis=1)
