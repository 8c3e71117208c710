"""A pair of tags follows its words, on the whole way from a file to the model and back."""

import pytest

from mtrans import translate_document
from mtrans.tokenizers.subwords import Subwords
from mtrans.tokenizers.tokenizer import FOR_TAGS
from tests.documents import LETTERS, Scripted

ALONE = {"a dog": "Ein Hund", "the beach": "Der Strand", "red shirt": "Rotes Hemd", "holds": "Ein"}


def translator(written, alone=ALONE, tokenizer=LETTERS):
    """In `written`, a * is the placeholder for a tag."""
    sentence = written.replace("*", FOR_TAGS)
    engine = Scripted(
        tokenizer, lambda text: sentence if FOR_TAGS in text else alone.get(text, text)
    )
    return engine.translator()


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("a dog on <b>the beach</b>", "am Strand * ein Hund *", "am <b>Strand</b> ein Hund"),
        ("a dog on <b><i>the beach</i></b>", "am Strand * ein Hund *",
         "am <b><i>Strand</i></b> ein Hund"),
        ("<b>a dog</b> on <i>the beach</i>", "* am Strand * ein * Hund *",
         "am <i>Strand</i> ein <b>Hund</b>"),
        ("a <b>red shirt</b> here", "im roten Hemd * hier *", "im <b>roten Hemd</b> hier"),
        ("she <b>holds</b> it", "sie hält * * es", "sie <b>hält</b> es"),
        ("a dog on <b>the beach</b>", "Hund * am Sandstrand *", "Hund <b>am Sandstrand</b>"),
        ("a dog on <b>the beach</b>", "Hund * an der Küste *", "Hund <b>an der Küste</b>"),
        ("<b>x y</b> or <i>a dog</i>", "* x Hund y * oder * z *",  # not into another pair
         "<b>x Hund y</b> oder <i>z</i>"),
    ],
)  # fmt: skip
def test_a_pair_goes_to_its_words_in_a_line_and_in_a_page(source, written, expected):
    assert translator(written).translate([source]) == [expected]
    assert translate_document(translator(written), source, "html") == expected


def test_in_a_script_without_spaces():
    tokenizer = Subwords.learn(["a dog on the beach 海滩上有狗"], vocab_size=50)
    model = translator("海滩上有 *狗 *", {"the beach": "海滩"}, tokenizer)
    assert model.translate(["a dog on <b>the beach</b>"]) == ["<b>海滩</b>上有狗"]


@pytest.mark.parametrize(
    ("format", "frame", "pair"),
    [
        ("markdown", "{}", "[{}](x)"),
        ("html", "<p>{}</p>", '<a href="x">{}</a>'),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\n{}\n", "<i>{}</i>"),
        ("json", '["{}"]', "<0>{}</0>"),
        ("po", 'msgid "{}"\nmsgstr ""\n', "<b>{}</b>"),
        ("xliff", "<xliff><file><trans-unit><source>{}</source></trans-unit></file></xliff>",
         '<g id="1">{}</g>'),
    ],
)  # fmt: skip
def test_a_pair_moves_in_every_format_unless_repair_is_off(format, frame, pair):
    source = frame.format(f"a dog on {pair.format('the beach')}")
    moved, left = (
        translate_document(translator("am Strand * Hund *"), source, format, mend=mend)
        for mend in (True, False)
    )
    assert f"am {pair.format('Strand')} Hund" in moved
    assert f"am Strand {pair.format('Hund')}" in left
