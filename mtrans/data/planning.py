"""An endless, seeded stream of batches, either packed into full rows or padded."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mtrans.config.schema import TrainingConfig
from mtrans.data.arrays import Corpus
from mtrans.data.batching import Plan
from mtrans.data.prepared import Part
from mtrans.tokenizers.tokenizer import Specials

Groups = list[list[int]]  # of the numbers of pairs

_SHORTEST_ROW = 64
_SHARD_PAIRS = 100_000  # planned at a time, so that a large corpus starts at once
_OPEN_ROWS = 24
_FIRST_SHARE = 0.25  # of the pairs: the shortest, with which `short_first` begins
_STAGE_TOKENS = 100_000


class Place(NamedTuple):
    shard: int = 0  # counted on through the epochs
    offset: int = 0


def row_length(corpus: Corpus) -> int:
    """Room for the longest sentence and its <eos>."""
    return max(_SHORTEST_ROW, -(-(corpus.longest + 1) // 8) * 8)


def repeats(parts: Sequence[Part], temperature: float) -> list[float]:
    """How often an epoch takes each part's pairs: its weight, and more in a small direction.

    A direction's share goes with its size to the power 1/temperature (Arivazhagan et al. 2019).
    """
    sizes: dict[str, float] = defaultdict(float)
    for part in parts:
        sizes[part.direction.name] += part.size
    largest = max(sizes.values(), default=0)
    return [p.weight * (largest / sizes[p.direction.name]) ** (1 - 1 / temperature) for p in parts]


class Pairs:
    """A corpus's pairs, in an order that depends only on the seed. Setting `place` resumes it."""

    def __init__(
        self, corpus: Corpus, specials: Specials, config: TrainingConfig, parts: Sequence[Part] = ()
    ) -> None:
        self.place = Place()
        self.is_both_ways = False  # while it is, every other batch goes from target to source
        self.packed = config.batching == "packed"
        self.row_length = row_length(corpus)
        self._corpus, self._specials, self._config = corpus, specials, config
        self._sizes = [part.size for part in parts] or [len(corpus.source)]
        times = zip(self._sizes, repeats(parts, config.direction_temperature) or [1], strict=True)
        self.taken = [max(1, round(size * n)) for size, n in times]  # of each part, in an epoch
        # How often an epoch takes the average pair that it takes. Overfitting comes so much sooner.
        self.passes = float(np.average(np.divide(self.taken, self._sizes), weights=self.taken))
        self._shards = -(-sum(self.taken) // _SHARD_PAIRS)
        self._planned: tuple[int, Groups] = (-1, [])

    @property
    def epoch(self) -> int:
        return self.place.shard // self._shards

    @property
    def epochs_done(self) -> float:
        shard, offset = self.place
        return (shard + offset / max(offset, len(self._planned[1]), 1)) / self._shards

    def skip_to(self, epochs: float) -> None:
        shard, share = divmod(epochs * self._shards, 1)
        self._planned = int(shard), self._plan_shard(int(shard))
        self.place = Place(int(shard), int(share * len(self._planned[1])))

    def next(self) -> Plan:
        count = max(1, self._config.batch_tokens // self.row_length) if self.packed else 1
        is_turned = self.is_both_ways and self.place.offset // count % 2
        corpus = self._corpus.turned() if is_turned else self._corpus
        rows = [self._next_group() for _ in range(count)]
        if self.packed:
            return Plan(corpus, rows, self._specials, self.row_length)
        return Plan(corpus, [[pair] for pair in rows[0]], self._specials)

    def _next_group(self) -> list[int]:
        shard, offset = self.place
        if self._planned[0] != shard:
            self._planned = shard, self._plan_shard(shard)
        groups = self._planned[1]
        self.place = Place(shard, offset + 1) if offset + 1 < len(groups) else Place(shard + 1, 0)
        return groups[offset]

    def in_epoch(self, epoch: int) -> np.ndarray:
        """The numbers of its pairs, shuffled. A part of weight 0.5 gives another half each time."""
        random = np.random.default_rng([self._config.seed, 0, epoch])
        starts = np.cumsum(self._sizes) - self._sizes
        each = zip(starts, self._sizes, self.taken, strict=True)
        drawn = [start + np.resize(random.permutation(size), count) for start, size, count in each]
        return random.permutation(np.hstack(drawn)) if drawn[1:] else drawn[0]

    def _plan_shard(self, number: int) -> Groups:
        epoch, part = divmod(number, self._shards)
        pairs, random = self.in_epoch(epoch), np.random.default_rng([self._config.seed, 1, number])
        stages = [*self._short_first(pairs, number, random)] or [pairs[part :: self._shards]]
        groups = map(self._grouped, stages)
        return [own[i] for own in groups for i in random.permutation(len(own))]

    def _short_first(
        self, pairs: np.ndarray, shard: int, random: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """An early shard's worth of tokens, from ever longer pairs (Platanios et al. 2019).

        In a short pair it is easier to see which word translates which.
        """
        lengths = self._corpus.target.lengths[pairs] + 1
        tokens, until = lengths.sum() / self._shards, self._config.short_first
        if shard * tokens >= until:
            return
        order, stages = lengths.argsort(kind="stable"), math.ceil(tokens / _STAGE_TOKENS)
        for stage in range(stages):
            done = (shard + (stage + 0.5) / stages) * tokens / until
            allowed = order[: math.ceil(len(order) * np.interp(done, [0, 1], [_FIRST_SHARE, 1]))]
            count = math.ceil(tokens / stages / lengths[allowed].mean())
            yield pairs[np.resize(random.permutation(allowed), count)]

    def _grouped(self, pairs: np.ndarray) -> Groups:
        if self.packed:
            return pack(self._corpus, pairs, self.row_length)
        return bucket(self._corpus, pairs, self._config.batch_tokens)


def pack(corpus: Corpus, pairs: np.ndarray, length: int) -> Groups:
    """Put each pair in the first of the latest rows that has room on both sides."""
    rows: Groups = []
    room: list[list[int]] = []
    needs = ((side.lengths[pairs] + 1).tolist() for side in corpus)
    for pair, source, target in zip(pairs.tolist(), *needs, strict=True):
        for row in range(max(0, len(rows) - _OPEN_ROWS), len(rows)):
            if source <= room[row][0] and target <= room[row][1]:
                break
        else:
            row = len(rows)
            rows.append([])
            room.append([length, length])
        rows[row].append(pair)
        room[row][0] -= source
        room[row][1] -= target
    return rows


def bucket(corpus: Corpus, pairs: np.ndarray, tokens: int) -> Groups:
    """Groups of pairs of like length, each at most `tokens` on either side, padding counted."""
    lengths = np.maximum(corpus.source.lengths[pairs], corpus.target.lengths[pairs]) + 1
    order = np.argsort(lengths, kind="stable")
    groups: Groups = []
    for pair, length in zip(pairs[order].tolist(), lengths[order].tolist(), strict=True):
        if not groups or (len(groups[-1]) + 1) * length > tokens:
            groups.append([])
        groups[-1].append(pair)
    return groups
