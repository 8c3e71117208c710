import itertools
from collections import Counter

import pytest
import torch

from mtrans.config.schema import DecodingConfig, ModelConfig
from mtrans.data.arrays import Corpus
from mtrans.data.batching import IGNORED
from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.translation.search import beam_search, largest, sample
from tests.helpers import SPECIALS, make_batch

EOS = SPECIALS.end
WORDS = [4, 5, 6]
SOURCES = [[4, 5, 6, 4], [6]]


def toy_model(seed):
    torch.manual_seed(seed)
    config = ModelConfig(
        width=8, heads=2, feed_forward=8, encoder_layers=1, decoder_layers=2, tie="none"
    )
    return Transformer(config, 7, 7).eval().requires_grad_(False)


def batch_of(pairs):
    plan = [[i] for i in range(len(pairs))]
    source, target, labels = map(torch.from_numpy, make_batch(Corpus.of(pairs), plan))
    return Rows(*source), Rows(*target), labels


def encode(model, sources):
    return model.encode(batch_of([(source, [4]) for source in sources])[0])


def scores_of(model, source, targets, length_penalty):
    *inputs, labels = batch_of([(source, target) for target in targets])
    logits = model(*inputs)
    logits[:, :, :EOS] = logits[:, 0, EOS] = -1e9  # the tokens that may not come
    log_probs = logits.log_softmax(-1).gather(2, labels[..., None].relu())[..., 0]
    real = labels != IGNORED
    return ((log_probs * real).sum(1) / real.sum(1) ** length_penalty).tolist()


@pytest.mark.parametrize("length_penalty", [0.0, 0.6, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_what_exhaustive_search_does(seed, length_penalty):
    model, limits = toy_model(seed), [5, 4]
    found = beam_search(
        model, SPECIALS, encode(model, SOURCES), torch.tensor(limits), 200, length_penalty
    )
    for source, limit, hypotheses in zip(SOURCES, limits, found, strict=True):
        every = [list(ids) for n in range(1, limit) for ids in itertools.product(WORDS, repeat=n)]
        ranked = sorted(zip(scores_of(model, source, every, length_penalty), every, strict=True))[
            ::-1
        ]
        assert [h.ids for h in hypotheses[:5]] == [ids for _, ids in ranked[:5]]
        assert [h.score for h in hypotheses] == pytest.approx([s for s, _ in ranked], abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_beam_of_one_is_greedy(seed):
    model, ids = toy_model(seed), []
    while len(ids) < 7:
        logits = model(*batch_of([(SOURCES[0], ids)])[:2])[0, -1]
        token = max(WORDS + [EOS] * bool(ids), key=lambda candidate: logits[candidate])
        if token == EOS:
            break
        ids.append(token)
    ((found,),) = beam_search(
        model, SPECIALS, encode(model, SOURCES[:1]), torch.tensor([8]), 1, 1.0
    )
    assert found.ids == ids


def test_a_sentence_is_searched_alike_alone_and_in_a_batch():
    model, limits = toy_model(0), torch.tensor([4, 9])
    together = beam_search(model, SPECIALS, encode(model, SOURCES), limits, 3, 1.0)
    for i, source in enumerate(SOURCES):
        (alone,) = beam_search(model, SPECIALS, encode(model, [source]), limits[i : i + 1], 3, 1.0)
        assert [h.ids for h in alone] == [h.ids for h in together[i]]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [0.5, 0.3, 0.2]),
        ({"temperature": 0.5}, [25 / 38, 9 / 38, 4 / 38]),
        ({"temperature": 1e-30}, [1, 0, 0]),
        ({"top_k": 2}, [5 / 8, 3 / 8, 0]),
        ({"top_p": 0.7}, [5 / 8, 3 / 8, 0]),
        ({"top_p": 0.4}, [1, 0, 0]),
    ],
)
def test_samples_follow_the_reshaped_distribution(settings, expected):
    class Fixed:
        def step(self, last, cache):
            return torch.tensor([0.1, 0.1, 0.1, 0.1, 0.5, 0.3, 0.2]).log().repeat(len(last), 1)

    draws = (torch.arange(1000.0) / 1000)[:, None].repeat(1, 2)
    drawn = sample(
        Fixed(), SPECIALS, None, torch.full((1000,), 2), draws, DecodingConfig(**settings)
    )
    counts = Counter(ids[0] for ids, _ in drawn)
    assert [counts[word] / 1000 for word in WORDS] == pytest.approx(expected, abs=0.002)


def test_a_sample_carries_its_true_score():
    model = toy_model(1)
    drawn = sample(
        model,
        SPECIALS,
        encode(model, SOURCES),
        torch.tensor([6, 6]),
        torch.rand(2, 6),
        DecodingConfig(),
    )
    for source, (ids, score) in zip(SOURCES, drawn, strict=True):
        assert [score] == pytest.approx(scores_of(model, source, [ids], 1.0), abs=1e-5)


@pytest.mark.parametrize("length", [30, 2560, 8000, 40_013])
def test_picking_by_blocks_agrees_with_topk(length):
    x = torch.randn(7, length, generator=torch.Generator().manual_seed(length))
    x[0, -3:] += 10  # past the last whole block
    x[1, :: length // 64 or 1] += 10  # all in one block
    for found, expected in zip(largest(x, 10), x.topk(10), strict=True):
        assert torch.equal(found, expected)
