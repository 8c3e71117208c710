import numpy as np
import pytest
import torch

from mtrans.data.arrays import Corpus
from mtrans.data.lexical_table import learn_lexicon
from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.training.head_start import give_head_start
from tests.helpers import make_batch, toy_config

WORDS, SHIFT = np.arange(20, 80), 100  # word w translates as w + SHIFT, in any order
_random = np.random.default_rng(0)
SENTENCES = [_random.choice(WORDS, 3, replace=False) for _ in range(1500)]
CORPUS = Corpus.of([(words, _random.permutation(words) + SHIFT) for words in SENTENCES])


def test_the_lexicon_finds_each_words_translation():
    sources, targets, counts = learn_lexicon(CORPUS, np.arange(len(SENTENCES)))
    assert counts.sum() == pytest.approx(len(CORPUS.target.ids))
    for word in WORDS:
        assert targets[sources == word][counts[sources == word].argmax()] == word + SHIFT


@pytest.mark.parametrize("settings", [{}, {"model__norm": "post", "model__tie": "target"}])
def test_the_untrained_model_already_prefers_the_sources_translations(settings):
    def share_helped_by_its_source(head_start):
        torch.manual_seed(0)
        model = Transformer(shape := toy_config(model__width=64, **settings).model, 200, 200).eval()
        if head_start:
            give_head_start(model, shape, CORPUS)
        source, target, labels = map(
            torch.from_numpy, make_batch(CORPUS, [[i] for i in range(300)])
        )
        own, other = (
            model(Rows(*rows), Rows(*target))[:, 0].gather(1, labels[:, :1])
            for rows in (source, source.roll(1, dims=1))
        )
        return (own > other).float().mean()

    assert share_helped_by_its_source(False) < 0.6
    assert share_helped_by_its_source(True) > 0.75


def test_a_model_that_cannot_take_it_is_left_alone_with_a_warning(caplog):
    model = Transformer(shape := toy_config(model__tie="none").model, 200, 200)
    before = model.output.weight.clone()
    give_head_start(model, shape, CORPUS)
    assert model.output.weight.equal(before)
    assert "left out" in caplog.text
