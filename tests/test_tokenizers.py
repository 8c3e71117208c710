import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtrans import UserError
from mtrans.tokenizers.subwords import Subwords
from mtrans.tokenizers.tokenizer import PLACEHOLDERS, ids_of_placeholders
from mtrans.tokenizers.words import Words

TEXTS = [
    'She said "stop", then left (at 3:15).',
    "The man's T-shirt isn't 5 m² or ½ price!",
    "A sign says <pad> and <eos>, or </s> <unk>.",
    f"A {PLACEHOLDERS[0]}-year-old wears {PLACEHOLDERS[1]} {PLACEHOLDERS[2]}.",
]


@pytest.fixture(scope="module")
def words():
    return Words.learn(TEXTS, "en", vocab_size=1000, min_count=1)


@pytest.fixture(scope="module")
def subwords():
    return Subwords.learn(TEXTS, vocab_size=4000)


@pytest.mark.parametrize("kind", ["words", "subwords"])
def test_text_comes_back_as_it_was_after_saving(kind, request):
    learnt = request.getfixturevalue(kind)
    tokenizer = type(learnt)(learnt.to_bytes())
    encoded = tokenizer.encode(TEXTS)
    assert [tokenizer.decode(ids) for ids in encoded] == TEXTS
    assert tuple(tokenizer.subwords[:4]) == ("<unk>", "<pad>", "<sos>", "<eos>")
    assert min(min(ids) for ids in encoded) > max(tokenizer.specials)
    assert ids_of_placeholders(tokenizer) == [[i] for i in range(4, 13)]
    assert [i for i in encoded[3] if i in range(4, 13)] == [4, 5, 6]


@given(st.text(sorted(set("".join(TEXTS[:3])))))
def test_subwords_lose_no_known_character(subwords, text):
    text = " ".join(text.split())
    assert subwords.decode(subwords.encode([text])[0]) == text


def test_words_are_cut_as_spacy_cuts_them(words):
    import spacy

    for text, ids in zip(TEXTS[:3], words.encode(TEXTS), strict=False):
        assert [words.subwords[i].strip("￭") for i in ids] == [
            t.text for t in spacy.blank("en")(text)
        ]


def test_rare_words_are_unknown_and_any_spaced_language_works():
    tokenizer = Words.learn(["a b a", "a b c"], "qq", vocab_size=1000, min_count=2)
    assert tokenizer.encode(["a b c"]) == [[13, 14, tokenizer.specials.unknown]]
    with pytest.raises(UserError, match="subwords"):
        Words.learn(["你好"], "zh-CN", vocab_size=1000, min_count=1)


def test_a_large_alphabet_gets_a_larger_vocabulary():
    characters = [chr(0x4E00 + i) for i in range(1200)]
    texts = ["".join(characters[i : i + 6]) + "，好。" for i in range(0, 1200, 3)]
    tokenizer = Subwords.learn(texts, vocab_size=500)
    assert len(tokenizer.subwords) > 1400
    assert sum(tokenizer.decode(ids) in texts for ids in tokenizer.encode(texts)) > 395
