"""A line's shape, case and code, with a model that is a table or a copyist."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtrans.segments.fragment import Fragment, Inline, Kind
from mtrans.tokenizers.subwords import Subwords
from mtrans.tokenizers.tokenizer import PLACEHOLDERS
from tests.documents import Scripted
from tests.helpers import lines_of

A, B, *_, M = PLACEHOLDERS
_TEXT = """A man rides a red bicycle. Ein Mann fährt ein rotes Fahrrad. A man's dog finds five fish.
A girl plays in the snow. Two men ride bikes. The quick brown fox jumps over a lazy dog, and Hello.
THE QUICK BROWN FOX JUMPS OVER A LAZY DOG ;:!?"()[]-/%"""
TOKENIZER = Subwords.learn(_TEXT.splitlines(), vocab_size=400)


def scripted(answers=None, max_length=60, score=-0.1):
    """It copies a source that has no answer."""
    engine = Scripted(TOKENIZER, lambda text: (answers or {}).get(text, text), score)
    return engine.translator(max_length), engine.seen


def test_the_model_sees_no_layout_and_the_line_keeps_it():
    translator, seen = scripted()
    assert translator.translate(lines_of("layout")) == lines_of("layout")
    assert len(seen) == 9
    assert all(re.fullmatch(r"A [a-z ]+\.?", text) for text in seen)


@pytest.mark.parametrize(
    "frame",
    [
        *("  {}", "\t{}  ", "* {}", "• {}", "1. {}", "(a) {}", "iv) {}", "- [x] {}", "> > {}"),
        *("## {} ##", "“{}”", "„{}“", "«{}»", "[{}]", '- "{}"', "({}", "-{}", "\u3000{}", "**{}**"),
        *("  -r, --red=WHEN   {}", "| {} |"),
    ],
)
def test_what_is_inside_is_translated_as_it_is_alone(frame):
    translator, _ = scripted({"A man rides.": "Ein Mann fährt."})
    assert translator.translate([frame.format("A man rides.")]) == [frame.format("Ein Mann fährt.")]


@pytest.mark.parametrize(
    ("line", "sentences"),
    [
        (lines_of("ellipsis")[0], ["A girl plays in the snow...", "Two men ride bikes."]),
        (lines_of("ellipsis")[1], ["A girl plays in the snow.", "Two men ride bikes."]),
        ("A man rides!Two men ride.", ["A man rides!", "Two men ride."]),
        ("(A man rides.) Two men ride.", ["A man rides.", "Two men ride."]),
        ("A man… rides.", ["A man... rides."]),
        ("A man rides README.TXT, a dog", [f"A man rides {A}, a dog"]),
        ("A man rides X.ORDERS over", ["A man rides X.ORDERS over"]),
    ],
)
def test_where_sentences_end(line, sentences):
    translator, seen = scripted()
    translator.translate([line])
    assert sorted(seen) == sentences


def test_capitals_and_title_case():
    german = "Ein Mann fährt ein rotes Fahrrad."
    translator, _ = scripted({"A man rides a red bicycle.": german})
    assert translator.translate(lines_of("capitals")) == [german, german.upper(), german]


@pytest.mark.parametrize("line", ["y/N", "A man finds Zqxw", "Zqxw Vkpj", "A man rides the FOX."])
def test_other_capitals_mean_something(line):
    translator, seen = scripted()
    translator.translate([line])
    assert seen == [line]


def test_a_first_word_is_given_in_the_case_that_the_model_knows():
    translator, _ = scripted({"red bicycle": "rotes Fahrrad", "Two men": "zwei"})
    assert translator.translate(["Red bicycle", "Two men"]) == ["Rotes Fahrrad", "zwei"]


def test_a_guess_at_unknown_words_gives_way_to_the_source():
    answers = {"Zqxw": "Ein Mann", "A Zqxw": "Ein Mann"}
    unsure, sure = scripted(answers, score=-0.6)[0], scripted(answers)[0]
    assert unsure.translate(["- Zqxw", "A Zqxw"]) == ["- Zqxw", "Ein Mann"]
    assert unsure.translate(["Zqxw"], mend=False) == sure.translate(["Zqxw"]) == ["Ein Mann"]


def test_an_ellipsis_stays_one_character():
    translator, _ = scripted({"A man rides...": "Ein Mann fährt."})
    assert translator.translate(["A man rides…"]) == ["Ein Mann fährt…"]


def test_lookalikes():
    translator, seen = scripted()
    translator.translate(lines_of("lookalikes"))
    assert seen == ["A man's dog finds five fish."] * 3


def test_the_model_sees_no_code():
    translator, seen = scripted()
    assert translator.translate(lines_of("code")) == lines_of("code")
    assert all(re.fullmatch(f"[A-Za-z {PLACEHOLDERS}]+\\.", text) for text in seen)
    assert f"{A} throws balls to {B} children." in seen


@given(st.text(" \t-*()\"'.,2aA%s{}<>/é😀…", max_size=40))
def test_a_copyist_changes_no_letter_digit_or_edge(line):
    (copy,) = scripted()[0].translate([line], mend=False)
    assert re.findall(r"\w", copy.lower()) == re.findall(r"\w", line.lower())
    assert not line.strip() or re.match(r"\s*", copy)[0] == re.match(r"\s*", line)[0]


@pytest.mark.parametrize("unit", ["🇩🇪", "\u0301", "e\u0301\u0302"])
def test_a_long_run_of_flags_or_marks_is_one_inline(unit):
    translator, seen = scripted()
    (line,) = translator.translate([f"A man rides {unit * 10_000} over a dog."])
    assert line.endswith(" over a dog.") and len(line) > 10_000
    assert [len(text) < 30 for text in seen] == [True]


def test_a_clause_that_was_left_out_is_translated_alone():
    line = "A man rides a red bicycle, a girl plays in the snow."
    answers = {line: "Ein Mann fährt.", "A man rides a red bicycle,": "Ein Mann fährt ein Fahrrad."}
    translator, _ = scripted(answers | {"a girl plays in the snow.": "Ein Mann fährt ein Fahrrad."})
    (whole,) = translator.translate([line])
    assert whole == "Ein Mann fährt ein Fahrrad, ein Mann fährt ein Fahrrad."
    assert translator.translate([line], mend=False) == ["Ein Mann fährt."]


@pytest.mark.parametrize(
    ("line", "written", "mended", "unmended"),
    [
        ("A man rides.", "Ein Mann fährt ein Mann fährt ein.", "Ein Mann fährt ein.", None),
        ("A man finds 5.", "Ein Mann fährt.", "Ein Mann fährt 5.", None),
        ("A man rides.", "Ein Mann fährt %s.", "Ein Mann fährt.", None),
        ("A man rides.", "-", "A man rides.", None),
        ("A bicycle", "Ein Fahrrad.", "Ein Fahrrad", None),
        ("- 5 men ride.", f"{A} Mann fährt.", "- 5 Mann fährt.", "- 5 Mann fährt."),
    ],
)
def test_repair_and_its_switch(line, written, mended, unmended):
    translator, _ = scripted({line.removeprefix("- ").replace("5", A): written})
    assert translator.translate([line]) == [mended]
    assert translator.translate([line], mend=False) == [unmended or written]


def test_a_documents_inlines_come_out_even_with_no_repair():
    translator, _ = scripted({f"A man finds {A}.": "Ein Mann fährt."})
    line = Fragment.of(["A man finds ", Inline(Kind.WORD), "."])
    (result,) = translator.results([line], mend=False)
    assert str(line.with_text(result.text)) == "Ein Mann fährt {w1}."


def result_of(line, written, **options):
    """`written` answers the line with its number hidden."""
    translator, _ = scripted({line.replace("5", A): written}, **options)
    return next(translator.results([line], with_confidence=True))


@pytest.mark.parametrize(
    ("line", "written", "reasons"),
    [
        ("A man rides.", "Ein Mann fährt.", ()),
        ("A man rides.", "Ein Mann fährt ein Mann fährt ein.", ("repaired",)),
        ("A man rides.", "Ein Mann fährt ein Mann fährt ein.|Ein Mann fährt.", ("unsure",)),
        ("A man finds 5.", "Ein Mann fährt.", ("lost a term",)),
        ("A man rides.", "A man rides.", ("left untranslated",)),
        ("OK", "OK", ()),
    ],
)
def test_the_reasons_for_a_review(line, written, reasons):
    assert result_of(line, written).reasons == reasons


def test_a_sentence_that_was_cut_says_so():
    assert "cut" in result_of("A man rides a red bicycle.", "", max_length=4).reasons


@pytest.mark.parametrize(
    ("written", "score"),
    [
        ("Ein Mann fährt.|Ein Mann fährt", -0.5),
        ("Ein Mann fährt.|ein rotes Fahrrad", -0.1),
        ("Ein Mann zqxwk.|Ein Mann zqxwk", -0.1),
        ("Ein Mann rides.|Ein Mann rides", -0.1),
    ],
    ids=["unlikely", "disputed", "rare", "copied"],
)
def test_what_lowers_the_confidence(written, score):
    sound = result_of("A man rides.", "Ein Mann fährt.|Ein Mann fährt").confidence
    assert 0 < result_of("A man rides.", written, score=score).confidence < sound < 1
