"""Word links, and the ranking of hypotheses by how much of the source they cover."""

import math

import numpy as np
import pytest

import mtrans
from mtrans import Translator, UserError
from mtrans.config.schema import DecodingConfig
from mtrans.data.arrays import Corpus
from mtrans.data.lexical_table import LexicalTable
from mtrans.translation.coverage import WithCoverage
from mtrans.translation.engines.engine import Hypothesis
from tests.helpers import FROZEN, toy_config

_random = np.random.default_rng(0)
_SOURCES = [_random.integers(0, 20, 5) for _ in range(500)]
LINKS = LexicalTable.learn(
    Corpus.of([(ids, _random.permutation(ids) + 20) for ids in _SOURCES]), 41
)


class Fixed:
    name = "fixed"

    def search(self, sources, config, seeds):
        return [[Hypothesis([21, 22], -0.5), Hypothesis([21, 22, 23], -0.6)]]


def test_each_target_piece_is_linked_first_to_the_piece_that_it_translates():
    assert LINKS.sources[20:40, 0].tolist() == list(range(20))
    assert LINKS.chances[20:40, 0].min() > 0.5
    assert not LINKS.chances[40].any()


def test_coverage_is_the_sum_of_the_logs_of_each_source_pieces_best_link():
    def chance(source, target):
        return LINKS.chances[target][LINKS.sources[target] == source].max(initial=0)

    source, translations = [0, 3, 3, 7], [[20, 23, 27], [27], [], [40, 25, 23, 23]]
    expected = [
        sum(math.log(0.02 + max((chance(s, t) for t in ids), default=0)) for s in source)
        for ids in translations
    ]
    assert LINKS.coverage(source, translations) == pytest.approx(expected, rel=1e-5)


def test_a_translation_that_leaves_a_word_out_loses_its_lead():
    def search(**decoding):
        return WithCoverage(Fixed(), LINKS).search([[1, 2, 3]], DecodingConfig(**decoding), [()])[0]

    whole, short = search(coverage=0.2)
    assert whole == ([21, 22, 23], -0.6) and short.score < -0.6
    assert search()[0] == search(coverage=0.2, sample=True)[0] == ([21, 22], -0.5)


def test_links_are_stored_with_the_model_and_their_loss_is_named(tmp_path):
    folder = mtrans.train(toy_config(decoding__coverage=5.0), tmp_path / "model")
    lines, translator = ["A small dog runs in the park."], Translator.load(folder)
    assert translator.n_best(lines, 5) != translator.n_best(lines, 5, coverage=0.0)
    (links := folder / "links.npz").write_bytes(links.read_bytes()[:-200])
    with pytest.raises(UserError, match=r"links\.npz cannot be read"):
        Translator.load(folder)
    with pytest.raises(UserError, match=r"needs links\.npz"):
        Translator.load(FROZEN).translate(lines, coverage=0.2)
