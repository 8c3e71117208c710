"""A quantity keeps its value, a code its characters, and the corpus decides what is copied."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtrans import Translator
from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.segments.inlines import with_all_inlines
from mtrans.segments.notation import Notation, digits_of
from mtrans.segments.numbers import localised, numbers_in, respelt
from mtrans.segments.width import narrowed
from mtrans.tokenizers.habits import Habits
from mtrans.tokenizers.masking import masked_pair
from mtrans.tokenizers.subwords import Subwords
from mtrans.tokenizers.tokenizer import FOR_WORDS, Tokenizers
from mtrans.translation.memory import Memory
from mtrans.workflows.translate_document import translate_document
from tests.documents import LETTERS, Scripted, unchanged
from tests.helpers import FROZEN

A, B, *_ = FOR_WORDS
MONTHS = ["April", "May", "June", "July", "August"]
PAIRS = [
    pair
    for n in range(10, 30)
    for pair in [
        (f"{n % 5 + 4}月{n}日に着いた。", f"He came on {MONTHS[n % 5]} {n}."),
        (f"人口は{n}万人である。", f"It has {n}0,000 people."),
        (f"昭和{n}年（{1925 + n}年）に生まれた。", f"He was born in {1925 + n}."),
        (f"寺が{n % 2 + 2}つある。", f"It has {['two', 'three'][n % 2]} temples."),
    ]
]
JAPANESE = Direction("ja", "en")


def numbers(text, languages="en de"):
    fragment = with_all_inlines(Fragment.of([text]))
    return fragment, numbers_in(fragment, Direction(*languages.split()))


@pytest.mark.parametrize(
    ("languages", "source", "expected"),
    [
        ("en de", "It costs 1,500 dollars, or $1,299.99.", "It costs 1.500 dollars, or $1.299,99."),
        ("en de", "Some 1,500,000 came, up 2.5% by 3.141", "Some 1.500.000 came, up 2,5% by 3,141"),
        ("en de", "2.5 to 3.5 kg, 1.5-2.5GB, 4.5 million", "2,5 to 3,5 kg, 1,5-2,5GB, 4,5 million"),
        ("en de", "a <b>2.5</b> km walk for 7.5 €", "a <b>2,5</b> km walk for 7,5 €"),
        ("en de", "They release 1,500 men for USD2.50", "They release 1.500 men for USD2,50"),
        ("en fr", "1,500.25 euros", "1\u202f500,25 euros"),
        ("de en", "1.500 Euro für 2,5 Äpfel", "1,500 Euro für 2.5 Äpfel"),
        ("ja de", "1,500円で2.5キログラム", "1.500円で2,5キログラム"),
        ("en de", "Version 3.11 needs port 8080 and numpy 1.26 in v2.500", None),
        ("en de", "Perl 5.005, section 2.500, ports 80,443, `1,500`, 007,500, 1.2.3", None),
        (
            "en de",
            "rgb(255,128,100), [100,200], versions 1.100, 1.200 and 1.300, perl >= 5.010",
            None,
        ),
        ("en de", "Each section 1.125 m, 1,920x1,080", "Each section 1,125 m, 1.920x1.080"),
        ("en de", "12'400 francs, 1 250 euros, at 3.30pm on 2026-12-25", None),
        ("de en", "192.168.100.200 am 24.12.2026, Version 1.500", None),
        ("en de-CH", "1,500.25 francs", None),
        ("en zh", "1,500.25 dollars", None),
        ("en tlh", "1,500.25 dollars", None),
    ],
)
def test_how_the_target_spells_them(languages, source, expected):
    assert localised(*numbers(source, languages)).restored() == (expected or source)


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("1,500 dollars", "1,500 Dollar", "1.500 Dollar"),
        ("1,500 dollars", "1 500 oder 1500 Dollar", None),
        ("Python 3.11 on port 8080", "Python 3,11 an Port 8.080", "Python 3.11 an Port 8080"),
        ("Version 2.5 weighs 2.5 kg", "Version 2.5 wiegt 2.5 kg", "Version 2.5 wiegt 2,5 kg"),
        ("at 8:45 pm or 12:05 a.m.", "um 8:45 oder 12:05 Uhr", "um 20:45 oder 0:05 Uhr"),
        ("at 8 p.m.", "um 8 Uhr abends", None),
        ("at 9 a.m. or 7-9 pm", "um 9 oder 7-9 Uhr", None),
        ("a 7.6 quake", "ein Beben von 7,6", None),
    ],
)
def test_what_a_model_wrote_is_respelt(source, written, expected):
    assert respelt(written, numbers(source)[1], "de") == (expected or written)


@pytest.mark.parametrize(
    ("languages", "source", "right", "wrong"),
    [
        ("en de", "3 dogs", "Drei Hunde", "Zwei Hunde"),
        ("en ru", "of 3 dogs", "трех собак", "собак"),
        ("en de", "1 apple", "ein Apfel", "kein Apfel"),
        ("en de", "at 2 p.m.", "um 14 Uhr", "um 15 Uhr"),
        ("en de", "2 dogs", "2 Hunde", "14 Hunde"),
        ("en de", "1,500 dogs", "1500 Hunde", "1,5 Hunde"),
        ("en ar", "25 dogs", "٢٥ كلبا", "٢٦ كلبا"),
        ("en zh", "360,000 people", "36万人", "36人"),
        ("ja en", "8月に", "in August", "in July"),
        ("ja en", "5代", "the fifth", "the first"),
    ],
)
def test_a_value_is_known_in_any_spelling(languages, source, right, wrong):
    (number,), target = numbers(source, languages)[1], Notation.of(languages[-2:])
    assert [number.is_in(text, target) for text in (right, wrong)] == [True, False]


@pytest.fixture(scope="module")
def tokenizers():
    sources, targets = zip(*PAIRS, strict=True)
    joint = Subwords.learn([*sources, *targets, "0123456789"], 200)
    return Tokenizers(joint, joint, habits=Habits.learn(sources, targets, JAPANESE))


@pytest.mark.parametrize(
    ("source", "seen", "written", "expected"),
    [
        ("８月１５日に着いた。", f"8月 {A}日に着いた。", f"He came on August {A}.", "August 15."),
        ("人口は36万人である。", None, "It has 360,000 people.", "has 360,000 people."),
        (
            "昭和25年（1950年）に生まれた。",
            f"昭和25年（ {A}年）に生まれた。",
            f"in {A}.",
            "in 1950.",
        ),
        ("寺が3つある。", None, "It has three temples.", "has three temples."),
    ],
)
def test_training_and_translating_mask_what_the_corpus_copies(
    tokenizers, source, seen, written, expected
):
    engine = Scripted(tokenizers.source, lambda _: written)
    (text,) = engine.translator(200, JAPANESE[:2], tokenizers.habits).translate([source])
    assert text.endswith(expected) and text == written.replace(
        A, "15" if "月" in source else "1950"
    )
    assert engine.seen == [seen or source]
    learnt_from, _ = masked_pair(source, f"{text} 8 25 36 3", tokenizers, Random(0))
    assert learnt_from.translate(str.maketrans(dict.fromkeys(FOR_WORDS, A))) == engine.seen[0]


def test_a_wrong_number_in_words_is_tried_again_masked(tokenizers):
    script = {"寺が7つある。": "It has two temples.", f"寺が {A}つある。": f"It has {A} temples."}
    translator = Scripted(tokenizers.source, script.get).translator(
        200, JAPANESE[:2], tokenizers.habits
    )
    assert translator.translate(["寺が7つある。"]) == ["It has 7 temples."]


def test_a_masked_quantity_is_localised_but_a_source_that_comes_back_is_not():
    lines = ["pay 1,500 euros for port 8080", "1,500"]
    translator = Scripted(LETTERS, unchanged).translator()
    assert translator.translate(lines) == ["pay 1.500 euros for port 8080", "1.500"]
    assert Scripted(LETTERS, lambda _: "").translator().translate(lines[:1]) == lines[:1]


def test_so_is_one_that_the_memory_exchanges():
    memory = Memory([[("Pay 5 euros", "Zahle 5 Euro")]], Direction("en", "de"))
    assert memory.find(Fragment("Pay 1,500 euros")).text == "Zahle 1.500 Euro"


def test_so_is_one_that_stands_alone_in_a_table():
    page = "<table><tr><td>1,500<td>$2.50<td>3.11</table>"
    found = translate_document(Scripted(LETTERS, unchanged).translator(), page, "html")
    assert found == "<table><tr><td>1.500<td>$2,50<td>3.11</table>"
    page = "| 1,500 | 3.11 |\n|-|-|\n"
    found = translate_document(Scripted(LETTERS, unchanged).translator(), page, "markdown")
    assert found == page.replace("1,500", "1.500")


def test_a_stored_model_goes_by_its_habits():
    lines = ["８月１４日に着いた。", "人口は12万人である。", "昭和25年（1950年）に生まれた。"]
    expected = ["He came on August 14.", "It has 120,000 people.", "He was born in 1950."]
    assert Translator.load(FROZEN.parent / "format-3-habits").translate(lines) == expected


@given(
    st.text("12 0.,'٫٣\u202f$%kg万", max_size=14), st.permutations(["en", "de", "fr", "ar", "ja"])
)
def test_localising_keeps_every_digit_and_every_value(text, languages):
    source, target = map(Notation.of, languages[:2])
    for number in numbers(text, " ".join(languages[:2]))[1]:
        assert digits_of(number.spelt) == digits_of(number.figure)
        if number.spelt != number.figure:
            assert target.value(number.spelt) == source.value(number.figure)


def test_one_that_may_be_a_version_or_a_quantity_is_doubtful():
    lines = ["1.250", "add 1.250 to it", "add 1.250 kg", "2.5 kg"]
    results = (
        Scripted(LETTERS, lambda text: text.replace("add", "plus")).translator().results(lines)
    )
    assert [(result.text, result.reasons) for result in results] == [
        ("1.250", ("unclear number",)),
        ("plus 1,250 to it", ("unclear number",)),
        ("plus 1,250 kg", ()),
        ("2,5 kg", ()),
    ]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("気温は－5度", "-5"),
        ("０７５－１２３", "075-123"),
        ("10：30に", "10:30"),
        ("1478年-1483年", "1483"),
    ],
)
def test_a_japanese_number_keeps_its_signs(text, kept):
    assert list(numbers(narrowed(text))[0].inlines.values())[-1].raw == kept
