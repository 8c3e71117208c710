import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtrans.config.schema import TrainingConfig
from mtrans.data import planning
from mtrans.data.arrays import Corpus
from mtrans.data.planning import Pairs, bucket, pack
from tests.helpers import SPECIALS, make_batch

corpora = st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), min_size=1, max_size=80).map(
    lambda lengths: Corpus.of([([7] * source, [8] * target) for source, target in lengths])
)


def test_a_packed_batch():
    corpus = Corpus.of([([10, 11], [20]), ([12], [21, 22]), ([13], [23])])
    batch = make_batch(corpus, [[0, 1], [2]], length=6)
    assert batch.source[0].tolist() == [[10, 11, 3, 12, 3, 1], [13, 3, 1, 1, 1, 1]]
    assert batch.target[0].tolist() == [[2, 20, 2, 21, 22, 1], [2, 23, 1, 1, 1, 1]]
    assert batch.labels.tolist() == [[20, 3, 21, 22, 3, -100], [23, 3, *[-100] * 4]]
    assert batch.target[1:, 0].tolist() == [[1, 1, 2, 2, 2, 0], [0, 1, 0, 1, 2, 0]]


@given(corpora)
def test_every_pair_is_planned_once_and_fits(corpus):
    pairs = np.arange(len(corpus.source))
    rows, groups = pack(corpus, pairs, 32), bucket(corpus, pairs, 100)
    for plan in (rows, groups):
        assert sorted(pair for group in plan for pair in group) == pairs.tolist()
    assert make_batch(corpus, rows).labels.shape[1] <= 32
    assert make_batch(corpus, rows).source.shape[2] <= 32
    for group in groups:
        batch = make_batch(corpus, [[pair] for pair in group])
        assert max(batch.labels.size, batch.source[0].size) <= 100


@pytest.mark.parametrize("kind", ["packed", "padded"])
def test_the_stream_is_seeded_covers_each_epoch_and_resumes(kind, monkeypatch):
    monkeypatch.setattr(planning, "_SHARD_PAIRS", 20)
    corpus = Corpus.of([([7] * (1 + i % 9), [8] * (1 + i % 7)) for i in range(50)])

    def planner(seed=1):
        return Pairs(
            corpus, SPECIALS, TrainingConfig(steps=1, batching=kind, batch_tokens=64, seed=seed)
        )

    def pairs(planner):
        return [pair for _ in range(30) for row in planner.next().rows for pair in row]

    first, resumed = planner(), planner()
    seen = pairs(first)
    assert sorted(seen[:50]) == sorted(seen[50:100]) == list(range(50))
    assert seen[:50] != seen[50:100]
    assert seen == pairs(planner()) != pairs(planner(seed=2))
    resumed.place = first.place
    assert pairs(resumed) == pairs(first)


def test_short_first_reaches_the_long_pairs_only_later_and_then_plans_as_usual(monkeypatch):
    monkeypatch.setattr(planning, "_STAGE_TOKENS", 200)
    corpus = Corpus.of([([7], [8] * (1 + i % 20)) for i in range(200)])
    epoch_tokens = int(corpus.target.lengths.sum()) + 200

    def epochs(short_first):
        config = TrainingConfig(steps=1, batch_tokens=64, short_first=short_first)
        planner, found = Pairs(corpus, SPECIALS, config), [[], [], []]
        while (epoch := planner.epoch) < 2:
            found[epoch] += (pair for row in planner.next().rows for pair in row)
        return found

    (first, second, _), (_, usual, _) = epochs(epoch_tokens), epochs(0)
    lengths = corpus.target.lengths[first]
    assert lengths[:40].max() <= 7 < 18 <= lengths[-40:].max()
    assert abs(lengths.sum() + len(first) - epoch_tokens) < epoch_tokens / 10
    assert second[-100:] == usual[-100:]


@pytest.mark.parametrize("batching", ["packed", "padded"])
def test_both_ways_turns_every_other_batch(batching):
    corpus = Corpus.of([([7] * (1 + i % 5), [8] * (1 + i % 7)) for i in range(400)])
    config = TrainingConfig(steps=1, batch_tokens=128, batching=batching)
    planner = Pairs(corpus, SPECIALS, config)

    def written():
        return [{7, 8} & {*planner.next().batch().labels.flat} for _ in range(4)]

    assert written() == [{8}] * 4
    planner.is_both_ways = True
    assert written() == [{8}, {7}] * 2
