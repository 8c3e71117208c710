"""Which tokens translate each other, by IBM Model 1 (Brown et al. 1993)."""

import io
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mtrans.data.arrays import Corpus, count_up
from mtrans.files import write_atomically

_ROUNDS = 4
_DIAGONAL_PULL = 4.0  # a word's translation tends to stand about as far along (Dyer et al. 2013)
_SMOOTHING = 3.0  # or a rare source token would claim its whole sentence
_MOST_LINKS = 8_000_000
_LEAST_BELIEF = 0.15
_KEPT = 8  # for a target token
_FLOOR = 0.02  # the chance of a source token that nothing stands for


class Lexicon(NamedTuple):
    """Side by side: a source token, a target token, and how often one gave rise to the other."""

    sources: np.ndarray
    targets: np.ndarray
    counts: np.ndarray

    @property
    def chances(self) -> np.ndarray:
        """Of the target token, given the source token."""
        return self.counts / (np.bincount(self.sources, self.counts)[self.sources] + _SMOOTHING)


def sample_pairs(corpus: Corpus, most_links: int) -> np.ndarray:
    """Pairs at random. The links between their tokens are what takes time and memory."""
    order = np.random.default_rng(0).permutation(len(corpus.source))
    links = np.cumsum(corpus.source.lengths[order] * corpus.target.lengths[order])
    return order[links <= most_links]


class _Links(NamedTuple):
    """A link joins a target token to one of the source tokens of its pair."""

    pairs: np.ndarray
    tokens: tuple[np.ndarray, np.ndarray]  # its two ends, each numbered through the whole corpus
    closeness: np.ndarray
    entries: np.ndarray  # in `sources` and `targets`, which list the kinds of link
    sources: np.ndarray
    targets: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        source, target = corpus
        pair_of_token = target.owners()
        token = np.repeat(np.arange(len(pair_of_token)), source.lengths[pair_of_token])
        pair = pair_of_token[token]
        i, j = count_up(source.lengths[pair_of_token]), count_up(target.lengths)[token]
        distance = np.abs((i + 0.5) / source.lengths[pair] - (j + 0.5) / target.lengths[pair])
        tokens = source.starts[pair] + i, token
        keys = source.ids[tokens[0]].astype(np.int64) << 32 | target.ids[token]
        keys, entries = np.unique(keys, return_inverse=True)
        closeness = np.exp(-_DIAGONAL_PULL * distance)
        return cls(pair, tokens, closeness, entries, keys >> 32, keys & 0xFFFFFFFF)

    def shares(self, probability: np.ndarray, side: int) -> np.ndarray:
        """Of each link, in explaining its token on that side."""
        belief = probability[self.entries] * self.closeness
        return belief / np.bincount(self.tokens[side], belief)[self.tokens[side]]


def learn_lexicon(corpus: Corpus, pairs: np.ndarray) -> Lexicon:
    links = _Links.of(corpus.select(pairs))
    probability = np.ones(len(links.sources))  # of the target token, given the source token
    for _ in range(_ROUNDS):
        counts = np.bincount(links.entries, links.shares(probability, 1))
        probability = Lexicon(links.sources, links.targets, counts).chances
    return Lexicon(links.sources, links.targets, counts)


def learn_links(corpus: Corpus) -> tuple[np.ndarray, np.ndarray, np.ndarray, Lexicon]:
    """The links that both directions agree on (Liang et al. 2006), and the lexicon of their sums.

    Each has its pair, its entry in the lexicon and its count, so a pair can be taken out again.
    """
    links = _Links.of(corpus)
    forward = backward = np.ones(len(links.sources))
    for _ in range(_ROUNDS):
        beliefs = np.sqrt(links.shares(forward, 1) * links.shares(backward, 0))
        counts = np.bincount(links.entries, beliefs)
        forward = Lexicon(links.sources, links.targets, counts).chances
        backward = Lexicon(links.targets, links.sources, counts).chances
    kept = np.flatnonzero(beliefs > _LEAST_BELIEF)
    listed, entries = np.unique(links.entries[kept], return_inverse=True)
    counts = np.bincount(entries, beliefs[kept])
    lexicon = Lexicon(links.sources[listed], links.targets[listed], counts)
    return links.pairs[kept], entries, beliefs[kept], lexicon


class LexicalTable(NamedTuple):
    """For each target token, the few source tokens that it most likely stands for."""

    sources: np.ndarray  # (V, K)
    chances: np.ndarray  # (V, K), of the source token, given the target token
    counts: np.ndarray  # (V,), of the target tokens in training

    @classmethod
    def learn(cls, corpus: Corpus, vocab_size: int, most_links: int = _MOST_LINKS) -> Self:
        backwards = learn_lexicon(corpus.turned(), sample_pairs(corpus, most_links))
        targets, sources, counts = backwards
        order, ranks = np.lexsort((-counts, targets)), count_up(np.bincount(targets))
        kept, ranks = order[ranks < _KEPT], ranks[ranks < _KEPT]
        tables = (np.zeros((vocab_size, _KEPT), kind) for kind in ("i4", "f4"))
        table = cls._make([*tables, np.bincount(corpus.target.ids, minlength=vocab_size)])
        table.sources[targets[kept], ranks] = sources[kept]
        table.chances[targets[kept], ranks] = backwards.chances[kept]
        return table

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(io.BytesIO(path.read_bytes())) as arrays:
            return cls(*(arrays[name] for name in cls._fields))

    def save(self, path: Path) -> None:
        np.savez_compressed(content := io.BytesIO(), **self._asdict())
        write_atomically(path, content.getvalue())

    def between(self, source: Sequence[int], target: Sequence[int]) -> np.ndarray:
        """(T, S): the chance of each source token, given each target token."""
        is_listed = np.equal.outer(self.sources[list(target)], source)  # (T, K, S)
        return (self.chances[list(target), :, None] * is_listed).sum(axis=1)

    def coverage(self, source: Sequence[int], translations: Sequence[Sequence[int]]) -> np.ndarray:
        """For each translation: over the source's tokens, the summed log of their best link."""
        written = np.fromiter(chain.from_iterable(translations), np.int64)  # (T,)
        writer = np.arange(len(translations)).repeat([len(ids) for ids in translations])
        places, linked = np.nonzero(np.equal.outer(source, self.sources[written].ravel()))
        best = np.zeros((len(translations), len(source)), np.float32)
        chances = self.chances[written].ravel()[linked]
        np.maximum.at(best, (writer[linked // self.sources.shape[1]], places), chances)
        return np.log(best + _FLOOR).sum(axis=1)
