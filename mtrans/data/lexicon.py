"""Which pieces translate each other, by IBM Model 1 (Brown et al. 1993)."""

from typing import NamedTuple

import numpy as np

from mtrans.data.arrays import Corpus, count_up

_ROUNDS = 4
_DIAGONAL_PULL = 4.0  # a word's translation tends to stand about as far along (Dyer et al. 2013)
_SMOOTHING = 3.0  # or a rare source piece would claim its whole sentence


class Lexicon(NamedTuple):
    """Side by side: a source piece, a target piece, and how often one gave rise to the other."""

    sources: np.ndarray
    targets: np.ndarray
    counts: np.ndarray

    @property
    def chances(self) -> np.ndarray:
        """Of the target piece, given the source piece."""
        return self.counts / (np.bincount(self.sources, self.counts)[self.sources] + _SMOOTHING)


def sample_pairs(corpus: Corpus, most_links: int) -> np.ndarray:
    """Pairs at random. The links between their tokens are what takes time and memory."""
    order = np.random.default_rng(0).permutation(len(corpus.source))
    links = np.cumsum(corpus.source.lengths[order] * corpus.target.lengths[order])
    return order[links <= most_links]


def learn_lexicon(corpus: Corpus, pairs: np.ndarray) -> Lexicon:
    source, target = corpus
    # A link joins a target token to one of the source tokens of its pair.
    pair_of_token = np.repeat(pairs, target.lengths[pairs])
    token = np.repeat(np.arange(len(pair_of_token)), source.lengths[pair_of_token])
    pair = pair_of_token[token]
    i, j = count_up(source.lengths[pair_of_token]), count_up(target.lengths[pairs])[token]
    distance = np.abs((i + 0.5) / source.lengths[pair] - (j + 0.5) / target.lengths[pair])
    closeness = np.exp(-_DIAGONAL_PULL * distance)

    ids = source.ids[source.starts[pair] + i], target.ids[target.starts[pair] + j]
    keys, entry = np.unique(ids[0].astype(np.int64) << 32 | ids[1], return_inverse=True)
    sources, targets = keys >> 32, keys & 0xFFFFFFFF
    probability = np.ones(len(keys))  # of the target piece, given the source piece
    for _ in range(_ROUNDS):
        belief = probability[entry] * closeness
        counts = np.bincount(entry, belief / np.bincount(token, belief)[token])
        probability = Lexicon(sources, targets, counts).chances
    return Lexicon(sources, targets, counts)
