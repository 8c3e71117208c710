from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtrans.languages import Direction
from mtrans.segments import grammar
from mtrans.segments.fragment import Fragment
from mtrans.segments.inlines import with_all_inlines
from mtrans.segments.sentences import join
from mtrans.tokenizers.chunker import Chunker
from mtrans.tokenizers.masking import masked_pair
from mtrans.tokenizers.subwords import Subwords
from mtrans.tokenizers.tokenizer import PLACEHOLDERS, Tokenizers
from tests.documents import LETTERS

A, B, C, *_, M = PLACEHOLDERS
KEPT = [
    "$149",
    "20417",
    "😀",
    "https://example.org/a?b=1",
    "info@example.org",
    "<b>",
    "</b>",
    "{count}",
    "%s",
]


@pytest.fixture(scope="module")
def cut():
    text = "the quick brown fox jumps over a lazy dog"
    tokenizer = Subwords.learn([text, text.upper(), ".,;:!?'\"()-/ 你好我有个。，"], vocab_size=200)
    chunker = Chunker(Tokenizers(tokenizer, tokenizer), Direction("en", "de"), max_length=40)
    return lambda line: chunker.cut(Fragment.of([line]))


def inlines_in(text):
    found = with_all_inlines(Fragment.of([text]))
    return [found[place : place + 1].restored() for place in found.places()]


def unmasked(chunk, translation):
    text = chunk.masking.unmasked(chunk.recase(translation)) if chunk.ids else ""
    return chunk.source.with_text(chunk.framed(text)).restored()


@pytest.mark.parametrize(
    "kept",
    [
        *KEPT,
        *("1,000,000", "3:15", "2026-12-25", "-5", "50%", "A4", "v2.1.0", "3D", "#12", "10€"),
        *(
            "www.example.org",
            "example.com/a",
            "http://example.org/a_(b)",
            "@name",
            "a.b+c@ex-ample.co.uk",
        ),
        *('<a href="x.html" title="a. B">', "<br/>", "<!-- note -->", "&amp;", "&#233;", "\\n"),
        *(
            "{{ user.name }}",
            "${HOME}",
            "$name",
            "&&",
            "{0}",
            "{}",
            "%1$s",
            "%(name)s",
            "%.2f",
            "%d",
        ),
        *("👨‍👩‍👧", "👍🏽", "🇩🇪", "1️⃣", "❤️", "™", A),
    ],
)
@pytest.mark.parametrize("frame", ["See {}.", "See ({}), or not", "我有{}个。"])
def test_what_is_kept(kept, frame):
    if kept[0] in "-@" and " {" not in frame:
        frame = frame.replace("{}", " {}")  # these need a space before them
    assert inlines_in(frame.format(kept)) == [kept]


@pytest.mark.parametrize(
    "text", ["a < b and c > d", "a T-shirt, e.g. this", "and/or & so on", "% of it"]
)
def test_what_is_not_kept(text):
    assert inlines_in(text) == []


def test_a_line_that_is_passed_over_as_plain_holds_nothing_fixed():
    pieces = ["com", "www", "TXT", "Ab, C.", ", ", *"aAÉ1٣..::--()  字“?é\u20e3ℹ‼°€@/_[%"]
    random = Random(0)
    lines = ["".join(random.choices(pieces, k=random.randint(1, 6))) for _ in range(20_000)]
    plain = list(filter(grammar.PLAIN.fullmatch, lines))
    assert len(plain) > 5000
    assert list(filter(grammar.FIXED.search, plain)) == []


@pytest.mark.parametrize(
    ("line", "translation", "expected"),
    [
        ("A <b>black</b> dog.", f"Ein {M} schwarzer {M} Hund.", "Ein <b>schwarzer</b> Hund."),
        ("A <b>black</b> dog.", f"Ein {M} schwarzer Hund.", "Ein <b>schwarzer</b> Hund."),
        ("A <b>black</b> dog.", f"Ein schwarzer {M} Hund.", "Ein <b>schwarzer</b> Hund."),
        ("<b>A big</b> dog runs.", f"Ein großer {M} Hund rennt.", "<b>Ein großer</b> Hund rennt."),
        ("<b>Big</b> dogs run.", f"{M} große {M} Hunde rennen.", "<b>Große</b> Hunde rennen."),
        ("<b>A</b> dog runs.", "Ein Hund rennt.", "<b>Ein</b> Hund rennt."),
        ("I see <b>a dog</b>", f"Ich sehe {M} einen Hund", "Ich sehe <b>einen Hund</b>"),
        ("See ticket 5.", f"Sieh Ticket- {A}.", "Sieh Ticket-5."),
        ("Pay 5 € or 7 ℃.", f"Zahl {B} oder {A}.", "Zahl 7 ℃ oder 5 €."),
        ("I see H<sub>2</sub>O.", f"Ich sehe H {A} O.", "Ich sehe H<sub>2</sub>O."),
        ("5 dogs run.", "Hunde rennen.", "5 Hunde rennen."),
        ("<p>A dog.</p> 😀", "Ein Hund.", "<p>Ein Hund.</p> 😀"),
        ("Give %s to %d.", f"Gib {B} an {A}.", "Gib %s an %d."),
        ("Give {a} to {b}.", f"An {B} gib {A}.", "An {b} gib {a}."),
        ("A boy (5) runs.", f"Ein Junge ( {A}) rennt.", "Ein Junge (5) rennt."),
        ("A 5-year-old.", f"Ein {A}-Jähriger.", "Ein 5-Jähriger."),
        ("I have 5 dogs.", f"我有 {A}只狗。", "我有5只狗。"),
        ("我有5个。", f"I have {A} of them.", "I have 5 of them."),
        ("我<b>有</b>个。", f"I {M} have {M} one.", "I <b>have</b> one."),
        ("See www.a.org now.", f"Sieh {A}e jetzt.", "Sieh www.a.org e jetzt."),
        ("I see 5 big dogs.", f"Ich {C} sehe {A} {A} große Hunde.", "Ich sehe 5 große Hunde."),
        ("I see 5 big dogs.", "Ich sehe große Hunde.", "Ich sehe 5 große Hunde."),
        ("I see No. 1 now.", "Ich sehe eine Nummer.", "Ich sehe eine 1 Nummer."),
        ("The number is 5.", "Die Zahl ist.", "Die Zahl ist 5."),
        ("I see Жуков.", f"Ich sehe {A}.", "Ich sehe Жуков."),
    ],
)
def test_inlines_go_where_the_model_put_their_placeholders(cut, line, translation, expected):
    (chunk,) = cut(line)
    assert unmasked(chunk, translation) == expected


@given(st.permutations(KEPT), st.text("ab .," + PLACEHOLDERS, max_size=30))
def test_each_inline_comes_out_once_whatever_the_model_writes(cut, kept, translation):
    chunks = cut("A dog " + " and ".join(kept) + " runs.")
    result = join([unmasked(chunk, translation) for chunk in chunks], "de")
    assert [result.count(text) for text in kept] == [1] * len(kept)
    assert not set(result) & set(PLACEHOLDERS)


@given(
    st.lists(
        st.sampled_from([*KEPT, "dog", "Mr.", " ", " ", ". ", ",", "你好", "。", "ж", A, '"']),
        max_size=60,
    )
)
def test_cutting_loses_nothing_and_every_chunk_fits(cut, parts):
    line = "".join(parts)
    chunks = cut(line)
    assert all(len(chunk.ids) <= 40 for chunk in chunks)
    copied = "".join(unmasked(chunk, chunk.text) for chunk in chunks)
    assert copied.replace(" ", "") == line.replace(" ", "")


def test_sentences(cut):
    chunks = cut("Mr. Fox jumps. See https://example.org/a. <i>The dog</i> doesn’t! 3.")
    assert [chunk.text for chunk in chunks] == [
        "Mr. Fox jumps.",
        f"See {A}.",
        f"{M} The dog {M} doesn't!",
        "",
    ]


def test_a_long_sentence_is_cut_at_commas(cut):
    chunks = cut("the lazy dog jumps, " * 30 + "the fox")
    assert all(chunk.text.endswith(",") and chunk.unfinished for chunk in chunks[:-1])
    assert len(chunks) > 3


def test_joining_follows_the_targets_script():
    assert join(["你 好。 ", "Tom Hill有? ", "我有。"], "zh") == "你 好。Tom Hill有? 我有。"
    assert join(["Hello.", "I have. ", "<b>So.</b>"], "en") == "Hello. I have. <b>So.</b>"


def test_training_pairs_share_placeholders_only_for_text_on_both_sides():
    both = Tokenizers(LETTERS, LETTERS)
    source, target = masked_pair("2 of 10 and %s", "%s und zwei von 10", both, Random(0))
    ten, name = source.split()[2::2]
    assert (source, target) == (f"2 of {ten} and {name}", f"{name} und zwei von {ten}")
    assert ten != name
