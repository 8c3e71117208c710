"""An endless, seeded stream of batches, either packed into full rows or padded."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from mtrans.config.schema import TrainingConfig
from mtrans.data.arrays import Corpus, Sentences, count_up
from mtrans.text.tokenizer import EOS, PAD, SOS

Plan = list[list[int]]  # for each row of a batch, the numbers of its pairs

_SHORTEST_ROW = 64
_SHARD_PAIRS = 100_000  # planned at a time, so that a large corpus starts at once
_OPEN_ROWS = 24


class Batch(NamedTuple):
    source: np.ndarray  # (3, B, S): tokens, segments and positions, as in model/masks.py
    target: np.ndarray  # (3, B, T), beginning with <sos>
    labels: np.ndarray  # (B, T), the target one step ahead, ending with <eos>


class Place(NamedTuple):
    shard: int = 0  # counted on through the epochs
    offset: int = 0


def row_length(corpus: Corpus) -> int:
    """Room for the longest sentence and its <eos>."""
    return max(_SHORTEST_ROW, -(-(corpus.longest + 1) // 8) * 8)


class Planner:
    """Says which pairs come next. The order depends only on the seed, and `place` resumes it."""

    def __init__(self, corpus: Corpus, config: TrainingConfig) -> None:
        self.place = Place()
        self.packed = config.batching == "packed"
        self.row_length = row_length(corpus)
        self._corpus, self._config = corpus, config
        self._shards = -(-len(corpus.source) // _SHARD_PAIRS)
        self._planned: tuple[int, Plan] = (-1, [])

    @property
    def epoch(self) -> int:
        """From 0."""
        return self.place.shard // self._shards

    def next(self) -> Plan:
        if not self.packed:
            return [[pair] for pair in self._next_group()]
        rows = max(1, self._config.batch_tokens // self.row_length)
        return [self._next_group() for _ in range(rows)]

    def _next_group(self) -> list[int]:
        shard, offset = self.place
        if self._planned[0] != shard:
            self._planned = shard, self._plan_shard(shard)
        groups = self._planned[1]
        self.place = Place(shard, offset + 1) if offset + 1 < len(groups) else Place(shard + 1, 0)
        return groups[offset]

    def _plan_shard(self, number: int) -> Plan:
        size, seed = len(self._corpus.source), self._config.seed
        epoch, part = divmod(number, self._shards)
        pairs = np.random.default_rng([seed, 0, epoch]).permutation(size)[part :: self._shards]
        if self.packed:
            groups = pack(self._corpus, pairs, self.row_length)
        else:
            groups = bucket(self._corpus, pairs, self._config.batch_tokens)
        return [
            groups[i] for i in np.random.default_rng([seed, 1, number]).permutation(len(groups))
        ]


def pack(corpus: Corpus, pairs: np.ndarray, length: int) -> Plan:
    """Put each pair in the first of the latest rows that has room on both sides."""
    rows: Plan = []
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


def bucket(corpus: Corpus, pairs: np.ndarray, tokens: int) -> Plan:
    """Groups of pairs of like length, each at most `tokens` on either side, padding counted."""
    lengths = np.maximum(corpus.source.lengths[pairs], corpus.target.lengths[pairs]) + 1
    order = np.argsort(lengths, kind="stable")
    groups: Plan = []
    for pair, length in zip(pairs[order].tolist(), lengths[order].tolist(), strict=True):
        if not groups or (len(groups[-1]) + 1) * length > tokens:
            groups.append([])
        groups[-1].append(pair)
    return groups


def target_tokens(corpus: Corpus, plan: Plan) -> int:
    return int((corpus.target.lengths[list(chain.from_iterable(plan))] + 1).sum())


def make_batch(corpus: Corpus, plan: Plan, length: int | None = None) -> Batch:
    labels, segments, positions = lay_out(corpus.target, plan, length)
    inputs = np.where(positions == 0, SOS, np.roll(labels, 1, axis=1))
    target = np.stack([np.where(segments == 0, PAD, inputs), segments, positions])
    return Batch(lay_out(corpus.source, plan, length), target, labels)


def lay_out(sentences: Sentences, plan: Sequence[Sequence[int]], length: int | None) -> np.ndarray:
    """(3, B, length): tokens, segments and positions, with an <eos> after each sentence."""
    chosen = np.fromiter(chain.from_iterable(plan), np.int64)
    in_row = np.fromiter(map(len, plan), np.int64)
    sizes = sentences.lengths[chosen] + 1

    # From here on, arrays have one entry for each token.
    positions = count_up(sizes)
    tokens = np.full(len(positions), EOS)
    is_word = positions < np.repeat(sizes - 1, sizes)
    tokens[is_word] = sentences.ids[
        (np.repeat(sentences.starts[chosen], sizes) + positions)[is_word]
    ]
    rows = np.repeat(np.repeat(np.arange(len(plan)), in_row), sizes)
    columns = count_up(np.bincount(rows))

    laid = np.zeros((3, len(plan), length or columns.max() + 1), np.int64)
    laid[0] = PAD
    laid[:, rows, columns] = tokens, np.repeat(count_up(in_row) + 1, sizes), positions
    return laid
