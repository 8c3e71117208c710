import pytest

from mtrans.translation.doubts import Result
from mtrans.translation.tags import pairs_in, realigned
from mtrans.workflows.translate_document import translate_document
from tests.documents import Fake

ALONE = {"a dog": "Ein Hund", "the beach": "Der Strand", "red shirt": "Rotes Hemd", "holds": "Ein"}


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("a dog on <g1>the beach</g1>", "am Strand <g1>ein Hund</g1>",
         "am <g1>Strand</g1> ein Hund"),
        ("<g1>a dog</g1> on <g2>the beach</g2>", "am <g1>Strand</g1> ein <g2>Hund</g2>",
         "am <g2>Strand</g2> ein <g1>Hund</g1>"),
        ("a <b>red shirt</b> here", "im roten Hemd <b>hier</b>.", "im <b>roten Hemd</b> hier."),
        ("she <g1>holds</g1> it", "sie hält <g1></g1> es", "sie <g1>hält</g1> es"),
        ("a dog on <g1>the beach</g1>", "Hund <g1>am Sandstrand</g1>", None),
        ("a dog on <g1>the beach</g1>", "Hund <g1>an der Küste</g1>", None),
        ("<g1>x y</g1> <g2>a dog</g2>", "<g1>x Hund y</g1> <g2>z</g2>", None),  # not into another
    ],
)  # fmt: skip
def test_a_pair_goes_to_its_words(source, written, expected):
    alone = {pair: ALONE.get(pair.words, "") for pair in pairs_in(source)}
    assert alone
    assert realigned(written, alone) == (expected or written)


def test_in_a_script_without_spaces():
    (pair,) = pairs_in("a dog on <g1>the beach</g1>")
    assert realigned("海滩上有<g1>狗</g1>", {pair: "海滩"}) == "<g1>海滩</g1>上有狗"


def test_a_link_follows_its_words_in_a_document():
    german = ALONE | {"a dog on <g1>the beach</g1>": "am Strand <g1>ein Hund</g1>"}
    model = Fake()
    model.translate_segments = lambda lines, **_: [Result(german[text], 0, 1) for text, _ in lines]
    written = translate_document(model, "a dog on [the beach](x)", "markdown")
    assert written == "am [Strand](x) ein Hund"
