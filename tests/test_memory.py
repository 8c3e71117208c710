import pytest

from mtrans.documents.document import File
from mtrans.documents.formats import read_document
from mtrans.translation.filling import Filler
from mtrans.translation.memory import Match, Memory


def memory(*pairs):
    return Memory([pairs], "en")


@pytest.mark.parametrize(
    ("source", "target", "text", "expected"),
    [
        ("3 of 12 dogs", "von 12 Hunden 3", "12 of 40 dogs", "von 40 Hunden 12"),
        ("%s eats %s", "%s frisst %s", "%s eats %d", "%s frisst %d"),
        ("{a} in {b}", "in {b}: {a}", "{dog} in {park}", "in {park}: {dog}"),
        ("a <b>dog</b>", "ein <b>Hund</b>", "a <g1>dog</g1>", "ein <g1>Hund</g1>"),
        ("1.5 m for 2", "1,5 m für 2", "1.5 m for 4", "1,5 m für 4"),
        ("1.5 m", "1,5 m", "2.5 m", None),
        ("2 dogs", "zwei Hunde", "3 dogs", None),
        ("1 of 1", "1 von 1", "2 of 3", None),
        ("%s in %d", "%2$d hat %1$s", "%d in %s", None),
        ("%d dog", "ein Hund", "%d dog", None),
        ("A dog", "Ein Hund", "a dog", None),
    ],
)
def test_numbers_and_placeholders_are_exchanged_where_that_is_safe(source, target, text, expected):
    assert memory((source, target)).find(text) == (expected and Match(expected, is_exact=False))


def test_the_first_corpus_wins_and_then_the_commonest():
    corpora = [[("a", "x"), ("a", "y"), ("a", "y")], [("a", "z")] * 3 + [("b", "z")]]
    assert [Memory(corpora, "en").find(text) for text in "ab"] == [Match("y"), Match("z")]


def filled(translator, known, content, format):
    document = read_document(File("input", content.encode(), "en", "de"), format)
    outcomes = Filler(translator, known).fill(document.segments)
    return document.write().decode(), [outcome.is_from_memory for outcome in outcomes]


def test_a_message_is_used_as_it_stands_and_so_are_its_rows(translator):
    known = memory(
        ("-a   all dogs\n-b   no cats\n", "-a  alle\n    Hunde\n-b   keine Katzen\n"),
        ("_Open", "Ö_ffnen"),
    )
    source = '["-a   all dogs\\n-b   no cats", " -c   no cats\\n", "_Open", "&Open"]'
    expected = '["-a  alle\\n    Hunde\\n-b   keine Katzen", " -c   keine Katzen\\n", "Ö_ffnen", '
    assert filled(translator, known, source, "json") == (expected + '"&Öffnen"]', [True] * 4)


def test_a_known_sentence_is_used_inside_a_paragraph(translator):
    known = memory(("A dog runs.", "Waldi flitzt."), ("It barks.", "Er <bellt>."))
    (model,) = translator.translate(["A man sings."])
    page = "<p>A man sings. A dog runs. A man sings.<p><b>A dog\nruns.</b> It barks."
    assert filled(translator, known, page, "html") == (
        f"<p>{model} Waldi flitzt. {model}<p><b>Waldi\nflitzt.</b> Er &lt;bellt&gt;.",
        [False, True],
    )
