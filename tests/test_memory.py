from unittest.mock import Mock

import pytest

from mtrans.formats.document import File
from mtrans.formats.registry import read_document
from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.translation import templates
from mtrans.translation.filling import Filler
from mtrans.translation.memory import Match, Memory


def memory(*pairs):
    return Memory([pairs], Direction("en", "de"))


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
        ("Hello {name}", "Hallo", "Hello {name}", None),
        ("Hello {{ name }}", "Hallo", "Hello {{ name }}", None),
        ("Wait 5 min", "Warte 5 min (300 s)", "Wait 9 min", None),
        ("a <i>dog</i>", "ein Hund", "a <i>dog</i>", None),
        ("a <i>dog</i>", "ein </i>Hund<i>", "a <i>dog</i>", None),
        ("Hello $USER", "Hallo", "Hello $USER", None),
    ],
)
def test_numbers_and_placeholders_are_exchanged_where_that_is_safe(source, target, text, expected):
    assert memory((source, target)).find(Fragment(text)) == (
        expected and Match(expected, is_exact=False)
    )


def test_the_first_corpus_wins_and_then_the_commonest():
    corpora = [[("a", "x"), ("a", "y"), ("a", "y")], [("a", "z")] * 3 + [("b", "z")]]
    assert [Memory(corpora, Direction("en", "de")).find(Fragment(text)) for text in "ab"] == [
        Match("y"),
        Match("z"),
    ]


def test_among_entries_of_one_shape_the_first_that_fits_is_used():
    known = memory(
        ("1.5 of 2", "1,5 aus 2"),
        ("3 of 3", "alle 3 der 3"),
        ("4 of 5", "von 5: 4"),
        ("6 of 7", "6 von 7"),
        ("2.5 of 2", "2,5 aus 2"),
    )
    texts = "1.5 of 9", "8 of 8", "8 of 9", "2.5 of 9", "%s of %d"
    expected = ["1,5 aus 9", "alle 8 der 8", "von 9: 8", "von 9: 2.5", "%s von %d"]
    assert [known.find(Fragment(text)).text for text in texts] == expected


def test_entries_that_cannot_fit_are_not_tried(monkeypatch):
    known = memory(*((f"{n} for {n}.99", f"{n} für {n},99") for n in range(100)))
    known.find(Fragment("The first search builds the templates."))
    spy = Mock(wraps=templates._VARIABLE)
    monkeypatch.setattr(templates, "_VARIABLE", spy)
    assert known.find(Fragment("5 for 5.49")) is None
    assert known.find(Fragment("5 for 99.99")).text == "5 für 99,99"
    assert len(spy.mock_calls) < 10


def filled(translator, known, content, format):
    document = read_document(File("input", content.encode(), Direction("en", "de")), format)
    results = Filler(translator, known).fill(document.segments)
    return document.write().decode(), [result.is_from_memory for result in results]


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


def test_a_memorys_tags_are_exchanged_for_a_documents_own(translator):
    known = memory(("A <b>dog</b> runs.", "Da flitzt <b>Waldi</b>."))
    assert filled(translator, known, "A *dog* runs.", "markdown") == ("Da flitzt *Waldi*.", [True])
