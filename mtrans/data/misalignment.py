"""Whether two sentences translate each other, by what the corpus's own lexical table explains.

A word is *explained* if the other side has one of its usual translations. In a sound pair that
happens as often as the word is *reliable*; in a misaligned one, only by chance. So each word gives
evidence, and a rare or freely translated one gives next to none. Names, glossaries and tiny
corpora are thus left alone.
"""

from typing import NamedTuple, Self

import numpy as np

from mtrans.data.arrays import Corpus
from mtrans.data.lexical_table import LexicalTable
from mtrans.data.stems import STEMS
from mtrans.workers import Workers

_MOST_LINKS = 1_000_000  # for one table
_LONGEST = 1200  # links of a pair that a table learns from
_TRANSLATIONS = 4
_LEAST_CHANCE = 0.1
_SLOTS = 4096  # a sentence's stems are a set of this many bits
_BATCH = 2000
_DOUBT = 3.0  # imagined examples in which a word was not explained
_MOST_RELIABLE = 0.9
_ROUNDS = 5
_SLIP = 2  # lines
_MOST_LUCK = 1.0  # with more evidence, neighbours are paraphrases of each other
_SURE = 2.0  # the log odds against a pair that are needed in any case


class _Table(NamedTuple):
    """For the words of one side, in the pairs that it did not learn from."""

    slots: np.ndarray  # (K, STEMS), of each word's translations, and of itself
    frequency: np.ndarray  # (STEMS,), of these among the other side's words

    @classmethod
    def learn(cls, corpus: Corpus) -> Self:
        links = corpus.source.lengths * corpus.target.lengths
        short = corpus.select(np.flatnonzero((links > 0) & (links <= _LONGEST)))
        table = LexicalTable.learn(short, STEMS, _MOST_LINKS)
        own, best = np.arange(STEMS), np.s_[:, :_TRANSLATIONS]
        others = np.where(table.chances[best] > _LEAST_CHANCE, table.sources[best], own[:, None])
        slots = np.vstack([own, others.T]).astype(np.uint16, order="C") % _SLOTS
        counts = np.bincount(corpus.source.ids % _SLOTS, minlength=_SLOTS) + 1
        frequency = counts[slots[0]] + (counts[slots] * (slots != slots[0])).sum(axis=0)
        return cls(slots, (frequency / counts.sum()).clip(max=1).astype(np.float32))

    def look_up(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """Whether each word of the target is explained, and how likely that is by chance."""
        explained = [np.zeros(0, bool)]
        for start in range(0, len(corpus.source), _BATCH):
            batch = np.arange(start, min(start + _BATCH, len(corpus.source)))
            source, target = corpus.select(batch)
            has = np.zeros(len(batch) * _SLOTS, bool)
            has[source.owners() * _SLOTS + source.ids % _SLOTS] = True
            rows = target.owners() * _SLOTS
            explained.append(np.any([has[rows + its[target.ids]] for its in self.slots], axis=0))
        draws = corpus.source.lengths.repeat(corpus.target.lengths).astype(np.float32)
        by_chance = 1 - (1 - self.frequency[corpus.target.ids]) ** draws
        return np.concatenate(explained), by_chance.clip(1e-4)


class _Words(NamedTuple):
    """Those of one side of some pairs."""

    stems: np.ndarray
    pairs: np.ndarray
    explained: np.ndarray
    by_chance: np.ndarray

    def reliability(self, is_sound: np.ndarray) -> np.ndarray:
        beyond_chance, could_be = (
            np.bincount(self.stems, is_sound[self.pairs] * (outcome - self.by_chance), STEMS)
            for outcome in (self.explained, 1)
        )
        return (beyond_chance / (could_be + _DOUBT)).clip(0, _MOST_RELIABLE).astype(np.float32)

    def evidence(self, reliability: np.ndarray, count: int) -> np.ndarray:
        """For each pair, the log of how much likelier its words are if it is sound."""
        own = reliability[self.stems]
        ratios = 1 - own + self.explained * own / self.by_chance
        return np.bincount(self.pairs, np.log(ratios), count)


class Misalignment:
    def __init__(self, sample: Corpus, workers: Workers) -> None:
        """A table would explain any pair that it learnt from, so each half judges the other."""
        halves = [sample.select(half) for half in reversed(_halves(sample))]
        sides = [side for half in halves for side in (half, half.turned())]
        self._tables = [table for _, table in workers.map(_Table.learn, sides)]
        # A word and its translation give the same evidence twice, and so do its several stems.
        sizes = np.array([len(side.target.ids) + 1 for side in (sample, sample.turned())] * 2)
        self._weights = sizes.min() / sizes / 2
        words, is_sound = self._words(sample), np.ones(len(sample.source))
        self.share = 0.1  # of the pairs, by expectation maximisation
        for _ in range(_ROUNDS):
            self._reliability = [each.reliability(is_sound) for each in words]
            evidence = self._evidence(words, len(is_sound))
            for _ in range(_ROUNDS):
                is_sound = (1 + np.tanh((evidence + self._prior) / 2)) / 2
                self.share = (1 + (1 - is_sound).sum()) / (2 + len(is_sound))
        # Where nearly all is noise, that fit takes the luckier pairs for sound. So compare them
        # with pairs that are known to be wrong: neighbours, which may share a topic.
        neighbours = np.roll(np.arange(len(is_sound)), _SLIP)
        slipped = Corpus(sample.source, sample.target.select(neighbours))
        by_luck = np.median(self._evidence(self._words(slipped), len(neighbours)))
        self.like_shuffled = min(1.0, 2 * float((evidence <= min(by_luck, _MOST_LUCK)).mean()))

    def finds(self, corpus: Corpus) -> np.ndarray:
        evidence = self._evidence(self._words(corpus), len(corpus.source))
        return evidence < -max(self._prior, _SURE)

    @property
    def _prior(self) -> float:
        return float(np.log((1 - self.share) / self.share))

    def _words(self, corpus: Corpus) -> list[_Words]:
        tables, found = iter(self._tables), []
        for half in _halves(corpus):
            for side in (pairs := corpus.select(half), pairs.turned()):
                owners = half[side.target.owners()]
                found.append(_Words(side.target.ids, owners, *next(tables).look_up(side)))
        return found

    def _evidence(self, words: list[_Words], count: int) -> np.ndarray:
        both = zip(words, self._reliability, strict=True)
        return self._weights @ [each.evidence(reliability, count) for each, reliability in both]


def _halves(corpus: Corpus) -> list[np.ndarray]:
    """By a pair's source, so that it is in the same half wherever it is met."""
    sums = corpus.source.sums(corpus.source.ids)
    return [np.flatnonzero(sums % 2 == half) for half in (0, 1)]
