import json

import numpy as np
import pytest
import torch

from mtrans import UserError, rescore
from mtrans.config.schema import ModelConfig
from mtrans.data.encoding import encode_pairs
from mtrans.lines import tidy
from mtrans.model.transformer import Transformer
from mtrans.store.saved import SavedModel
from mtrans.tokenizers.tokenizer import PLACEHOLDERS, Tokenizers
from mtrans.tokenizers.words import Words
from mtrans.translation.engines.pytorch import source_rows
from mtrans.translation.forced import forced
from mtrans.translation.word_alignment import aligned, word_of_each
from tests.helpers import FROZEN, SPECIALS

IMPORTED = FROZEN.with_name("format-2")
PAIR = "The girl buys a hat.", "Das Mädchen kauft einen Hut."


@pytest.fixture
def two_files(tmp_path):
    def write(*pairs):
        for name, side in zip("ab", zip(*pairs, strict=True), strict=True):
            (tmp_path / name).write_text("".join(f"{line}\n" for line in side), "utf-8")
        return [tmp_path / "a", tmp_path / "b"]

    return write


def test_each_pair_gets_its_line_in_order(cli, two_files):
    wrong, long = (PAIR[0], "Der Mann sieht einen Hund."), ("a dog " * 600, "Hund")
    pairs = [wrong, PAIR, ("", ""), long, ("A dog.", ""), ("", "☃"), PAIR]
    status, out, said = cli("rescore", FROZEN, "--data", *two_files(*pairs))
    found = [json.loads(line) for line in out.splitlines()]
    assert status == 0 and [(each["source"], each["target"]) for each in found] == pairs
    assert [each["line"] for each in found] == [1, 2, 3, 4, 5, 6, 7]
    assert found[0]["score"] + 5 < found[1]["score"] < 0
    assert found[1]["score"] == pytest.approx(found[6]["score"], abs=1e-3)
    assert found[1]["score"] == pytest.approx(sum(found[1]["token_scores"]))
    assert {"1-1", "2-2", "4-4"} <= set(found[1]["alignment"].split())
    assert (found[4]["tokens"], found[4]["alignment"]) == (["<eos>"], "")
    assert found[3]["score"] is None and "a:4 has 1,024 tokens or more" in said


@pytest.mark.parametrize("model", [FROZEN, IMPORTED])
def test_the_scores_are_those_that_a_search_would_meet(model, two_files):
    _, found = rescore(model, two_files((PAIR[0] * 3, PAIR[1] * 2), PAIR))
    saved = SavedModel.load(model)
    ((source, target),) = encode_pairs([PAIR], saved.tokenizers)
    network, specials = saved.network(), saved.tokenizers.specials
    cache = network.encode(
        source_rows([[*saved.direction.source_prefix, *source]], specials, "cpu")
    )
    steps = zip([specials.start, *target], [*target, specials.end], strict=True)
    expected = [
        network.step(torch.tensor([last]), cache).log_softmax(-1)[0, token].item()
        for last, token in steps
    ]
    assert found.token_scores == pytest.approx(expected, abs=1e-3)
    assert len(found.tokens) == len(expected)


@pytest.mark.parametrize("layout", ["plain", "decoder-only"])
def test_a_pair_is_not_changed_by_its_batch(layout):
    shape = ModelConfig(width=8, heads=2, feed_forward=8, encoder_layers=1, decoder_layers=1)
    model = Transformer(shape.model_copy(update={"layout": layout}), 20, 20).eval()
    pairs = [([5, 6, 7, 8], [9]), ([5], [9, 10, 11])]
    for pair, together in zip(pairs, forced(model, SPECIALS, pairs), strict=True):
        torch.testing.assert_close(together, forced(model, SPECIALS, [pair])[0])


def test_a_faulty_file_is_refused_before_any_result(two_files):
    files = two_files(PAIR, PAIR)
    files[1].write_text("Eins.\n")
    with pytest.raises(UserError, match="has 2 lines"):
        rescore(FROZEN, files)


@pytest.mark.parametrize("kind", ["subwords", "imported", "words"])
def test_tokens_go_back_to_the_users_own_words(kind):
    text = '\u200b The  <a href="x">girl</a>\xa0buys 12 ж hats.'
    tokenizers = SavedModel.load(IMPORTED if kind == "imported" else FROZEN).tokenizers
    if kind == "words":
        rules = {"patterns": {"suffix_search": [r"\.$", 0]}, "exceptions": {}}
        known = [*Words.special_subwords, *PLACEHOLDERS, "The", "girl", "buys", "hats", "￭."]
        words = Words(json.dumps({"pieces": known, "rules": rules}).encode())
        tokenizers = Tokenizers(words, words)
    ((ids, _),) = encode_pairs([(tidy(text), tidy(text))], tokenizers)
    owners = np.array(word_of_each(ids, text, tokenizers.source))
    for number, word in [(1, "The"), (3, "girl"), (4, "buys"), (7, "hats.")]:
        assert word in tokenizers.source.decode(np.array(ids)[owners == number].tolist())
    assert set(owners) == set(range(1, 8))


def looking_at(*places):
    """A layer's attention to three words, at each step."""
    return np.eye(3)[list(places)] * 0.85 + 0.05


def test_a_layer_that_looks_as_it_reads_a_word_settles_what_the_others_leave_open():
    undecided = np.array([[0.2, 0.2, 0.6], [0.39, 0.41, 0.2], [0.41, 0.39, 0.2], [0.4, 0.4, 0.2]])
    layers, words = np.stack([looking_at(0, 2, 0, 1), *[undecided] * 8]), [0, 1, 2]
    assert aligned(layers, words, words) == [(0, 1), (1, 2), (2, 0)]
    assert aligned(layers[1:], words, words) != [(0, 1), (1, 2), (2, 0)]


def test_a_compound_links_to_each_of_its_parts():
    assert aligned(looking_at(0, 1, 2, 0)[None], [0, 1, 1], [0, 0, 0]) == [(0, 0), (1, 0)]


def test_the_lexical_table_corrects_attention_that_goes_by_word_order():
    attention, words = looking_at(0, 1, 2, 0)[None] + 0.5, [0, 1, 2]
    assert aligned(attention, words, words) == [(0, 0), (1, 1), (2, 2)]
    assert aligned(attention, words, words, np.eye(3)[::-1]) == [(0, 2), (1, 1), (2, 0)]
