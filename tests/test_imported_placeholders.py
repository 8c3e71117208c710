"""Placeholders for a model that never learnt them."""

import pytest

from mtrans.tokenizers.imported import Imported
from mtrans.tokenizers.tokenizer import Specials
from tests.documents import Scripted
from tests.pretrained import ENGLISH, GERMAN, unigrams


@pytest.fixture(scope="module")
def tokenizer():
    model, pieces = unigrams(*ENGLISH, *GERMAN, size=300)
    return Imported.of(model, ["<pad>", "</s>", "<unk>", *pieces], Specials(2, 0, 0, 1))


@pytest.mark.parametrize(
    ("line", "script", "expected"),
    [
        ("a dog sees %s", {"a dog sees 47": "47 sieht ein Hund"}, "%s sieht ein Hund"),
        ("a dog sees %s", {"a dog sees 47": "47 sieht ein 47 Hund"}, "%s sieht ein Hund"),
        ("a dog sees %s 47", {"a dog sees 83 47": "47 Hunde sehen 83"}, "47 Hunde sehen %s"),
        ("a dog sees 5 and 5.5", {"a dog sees 5 and 5.5": "5.5 und 5 Hunde"}, "5.5 und 5 Hunde"),
        (
            "he sees 1,000 dogs",
            {"he sees 1,000 dogs": "er sieht 1.000 Hunde"},
            "er sieht 1.000 Hunde",
        ),
        ("he sees four seven", {"he sees four seven": "er sieht 47 Hunde"}, "er sieht 47 Hunde"),
        ("a <b>red</b> dog", {"a * red * dog": "ein *roter* Hund"}, "ein <b>roter</b> Hund"),
        ("a * or <b>5</b> *", {"a * or 47": "ein * oder 47 * *"}, "ein * oder <b>5</b> *"),
        ("a * <b>red</b> dog", {"a * red * dog": "ein * roter * Hund"}, "ein * <b>roter</b> Hund"),
        (
            "he sees 3 dogs",
            {"he sees 3 dogs": "er sieht Hunde", "he sees 47 dogs": "er sieht 47 Hunde"},
            "er sieht 3 Hunde",
        ),
        ("dog", {"dog": "Der Hund sieht die Frau"}, "dog"),
    ],
)
def test_what_the_model_sees_and_what_comes_out(line, script, expected, tokenizer):
    translator = Scripted(tokenizer, (script | {"red": "rot"}).__getitem__).translator()
    assert translator.translate([line]) == [expected]


def test_a_vocabulary_gains_letters_that_sentencepiece_would_rewrite(tokenizer):
    text = "Žena hat 5 m² … <Hund>"
    assert not any(map(tokenizer.can_spell, text.split()[::3]))
    grown = tokenizer.grown([text])
    assert grown.subwords[: len(tokenizer.subwords)] == tokenizer.subwords
    assert grown.can_spell(text) and grown.grown([text]).subwords == grown.subwords
    assert grown.encode(GERMAN[:9]) == tokenizer.encode(GERMAN[:9])
