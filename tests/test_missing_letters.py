"""Letters and marks that a pretrained vocabulary lacks, or has in another form."""

import pytest
import regex

from mtrans.languages import Direction
from mtrans.tokenizers import vocabulary
from mtrans.tokenizers.imported import Imported
from mtrans.tokenizers.missing_letters import GAP, MissingLetters
from mtrans.tokenizers.spelling import Speller
from mtrans.tokenizers.tokenizer import Specials, Tokenizers
from tests.documents import Scripted
from tests.pretrained import ENGLISH, GERMAN, unigrams

CHINESE = "如果明天下雨，我们就不去公园了，好吗？"


def imported(*texts, order=list):
    model, pieces = unigrams(*texts, size=300)
    return Imported.of(model, ["<pad>", "</s>", "<unk>", *order(pieces)], Specials(2, 0, 0, 1))


@pytest.fixture(scope="module")
def tokenizer():
    tokenizer = imported(*ENGLISH, *(text for text in GERMAN if "Ä" not in text), "LNGE Sao")
    assert not any(map(tokenizer.can_spell, "ÄÖãñ"))
    return tokenizer


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Die Ärzte in Österreich und Ägypten: Öl, Äpfel, Äste, Östrogen, Ära, Öko-Änderung"),
        ("de-AT", "Öffnen Sie ÄLTERE ÖBB-Fenster, wenn Sie KÖNNEN. Ähnlich ist die GRÖSSE, § 5."),
        ("fr", "À Noël, ma sœur naïve met en œuvre un vœu ambiguë. Ça va. Œufs d'Israël, maïs"),
        ("fr", "Être au Moyen Âge. « À 5 heures », Ôtez ce CŒUR en AOÛT, Haïti, coïncidence"),
        ("ro", "Și Țara, Școala, Ținta și Ăsta"),
    ],
)
def test_the_word_tells_the_letter(language, text):
    gapped = regex.sub("[§ÄÖÀÂÇÊÔÛŒœëïȘȚĂ]", GAP, text)
    assert MissingLetters(language, ["▁können", "▁Größe", "ären"]).filled(gapped) == text


@pytest.mark.parametrize(
    ("language", "text"),
    [("fr", "Garc_a, Espa_a, S_o, Mu_oz, Gda_sk, voir _ 5"), ("de", "5 _, B_SE"), ("sv", "_l")],
)
def test_nothing_is_guessed(language, text):
    text = text.replace("_", GAP)
    assert MissingLetters(language, ["▁können"]).filled(text) == text


def test_a_gap_is_no_letter_that_the_model_has():
    assert MissingLetters("de", ["Ä"]).filled(f"{GAP}ra, {GAP}l") == f"{GAP}ra, Öl"


@pytest.mark.parametrize(
    ("line", "answer", "expected", "reasons"),
    [
        ("the man sees oil", "der Mann sieht Öl", "der Mann sieht Öl", ()),
        ("the man sees Sao", "der Mann sieht São", "der Mann sieht Sao", ()),
        (
            "the man sees it",
            "er sieht Niño|er sieht Nio",
            f"er sieht Ni{GAP}o",
            ("lacks a letter",),
        ),
    ],
)
def test_a_gap_is_filled_or_reported(line, answer, expected, reasons, tokenizer):
    (result,) = Scripted(tokenizer, lambda _: answer).translator().results([line])
    assert (result.text, result.reasons) == (expected, reasons)


def test_fine_tuning_keeps_the_gaps_that_tell_their_letter(tokenizer):
    text, both = "Öl der LÄNGE", Tokenizers(tokenizer, tokenizer)
    target = vocabulary.grown(both, Direction("en", "de"), ["oil"], [text]).target
    (ids,) = target.encode([text])
    subwords = [target.subwords[i] for i in ids]
    assert (subwords.count("<unk>"), "Ä" in subwords, target.decode(ids)) == (1, True, text)


def test_the_word_overrules_a_letter_that_fine_tuning_added(tokenizer):
    translator = Scripted(tokenizer.grown(["ÄÖ"]), lambda _: "Äffnen der LÄNGE").translator()
    assert translator.translate(["open the long one"]) == ["Öffnen der LÄNGE"]


def test_wide_marks_are_read_as_the_plain_ones_and_need_no_new_rows():
    own = imported(CHINESE, "a dog, he sees?")
    engine = Scripted(own, lambda _: "he sees a dog")
    engine.translator().translate([CHINESE])
    assert engine.seen == ["如果明天下雨,我们就不去公园了,好吗?"] and not own.can_spell("＊")

    both, direction = Tokenizers(own, own), Direction("zh", "ja")
    assert vocabulary.grown(both, direction, [CHINESE], ["a dog"]).sizes == both.sizes
    grown = vocabulary.grown(both, direction, [CHINESE], [CHINESE])  # here they must be written
    assert grown.source.encode([CHINESE]) == own.encode([CHINESE])
    assert grown.target.decode(*grown.target.encode([CHINESE])) == CHINESE


def test_what_is_common_does_not_go_by_the_ids():
    texts = [*[f"it’s {i} “a” dog’s" for i in range(40)], 'it\'s "a" dog']
    own, alphabetical = imported(*texts), imported(*texts, order=sorted)
    assert [alphabetical.subwords[i] for i in alphabetical.common_first()] == own.subwords[3:]
    assert Speller(alphabetical).plain("it's “a” dog’s") == "it’s “a” dog’s"
