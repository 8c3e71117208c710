import json
from unittest.mock import Mock

import pytest

from mtrans.formats.document import File, Finished
from mtrans.formats.registry import read_document
from mtrans.languages import Direction
from mtrans.segments.fragment import Fragment
from mtrans.segments.segment import Label
from mtrans.translation import templates
from mtrans.translation.filling import Filler
from mtrans.translation.memory import Match, Memory
from tests.documents import LETTERS, Scripted

_SHOUTING = Scripted(LETTERS, str.upper).translator()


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


def merged(content, format, known=None, existing=None, outdated=()):
    file = File("input", content.encode(), Direction("en", "de"), outdated=outdated)
    old = file._replace(name="de", content=existing.encode()) if existing else None
    document = read_document(file._replace(existing=old), format)
    filler = Filler(_SHOUTING, known)
    filler.learn_from(document)
    filler.fill(document.segments)
    return document.write().decode()


def loaded(path, content):
    path.write_text(content, "utf-8")
    return Memory.load([path], Direction("en", "de"))


@pytest.mark.parametrize(
    ("source", "target", "format", "page", "expected"),
    [
        ("Run `a` first.", "Erst `a`.", "markdown", "Run `a` first.", "Erst `a`."),
        ("Run `a`, `b`.", "`b` nach `a`.", "markdown", "Run `c`, `d`.", "`d` nach `c`."),
        ("Run `a` first.", "Erst `b`.", "markdown", "Run `a` first.", "RUN `a` FIRST."),
        ("See [it](a).", "[Da](de/a) lesen.", "markdown", "See [it](b).", "[Da](b) lesen."),
        (
            "[One](a) or [two](b)?",
            "[Zwei](b) oder [eins](a)?",
            "markdown",
            "[One](a) or [two](b)?",
            "[Zwei](b) oder [eins](a)?",
        ),
        ("**Save** it.", "Es **sichern**.", "markdown", "Go. **Save** it.", "GO. Es **sichern**."),
        ("A _dog_ ran.", "*Waldi* lief.", "html", "A <i>dog</i> ran.", "A <i>DOG</i> RAN."),
        ("A *dog* ran.", "*Waldi* lief.", "html", "A <i>dog</i> ran.", "<i>Waldi</i> lief."),
        ("Run <code>a</code>.", "Los, <code>a</code>.", "markdown", "Run `a`.", "Los, `a`."),
        ("**Save** it.", "Sichern.", "markdown", "**Save** it.", "**SAVE** IT."),
    ],
)
def test_sentences_with_code_links_and_emphasis_match(source, target, format, page, expected):
    assert merged(page, format, memory((source, target))) == expected


def po(*entries):
    blocks = (
        f'msgctxt "{context}"\n' * bool(context) + f'msgid "{source}"\nmsgstr "{target}"\n'
        for context, source, target in entries
    )
    return "\n".join(['msgid ""\nmsgstr "Language: de\\n"\n', *blocks])


def msgstrs(catalogue):
    return [line[8:-1] for line in catalogue.splitlines() if line.startswith("msgstr ")][1:]


def test_each_context_gets_its_own_translation_and_not_anothers(tmp_path):
    entries = ("verb", "Open", "Öffnen"), ("state", "Open", "Offen"), ("state", "3 open", "3 offen")
    known = loaded(tmp_path / "de.po", po(*entries, ("", "Shut", "Zu")))
    wanted = ["state|Open", "verb|Open", "golf|Open", "|Open", "state|4 open", "verb|4 open"]
    template = po(*((*each.split("|"), "") for each in [*wanted, "door|Shut"]))
    expected = ["Offen", "Öffnen", "OPEN", "Öffnen", "4 offen", "4 OPEN", "Zu"]
    assert msgstrs(merged(template, "po", known)) == expected
    assert known.near(Fragment("Open")) == []


def test_the_same_key_wins_and_else_the_most_similar():
    entries = [("menu.open", "Öffnen"), ("bar.open", "Öffnen"), ("issueStatus.open", "Offen")]
    own = [Finished("Open", target, Label(key)) for key, target in entries]
    known = Memory([own, [Finished("Open", "Auf", Label("door"))]], Direction("en", "de"))
    source = '{"ticket": {"status": "Open"}, "door": "Open", "other": "Open"}'
    expected = {"ticket": {"status": "Offen"}, "door": "Auf", "other": "Öffnen"}
    assert json.loads(merged(source, "json", known)) == expected


def test_a_catalogues_finished_translations_come_before_the_memory():
    entries = ("", "3 dogs", "3 Köter"), ("", "4 dogs", ""), ("", "A cat", ""), ("", "2 hens", "")
    catalogue = po(*entries) + '\n#, fuzzy\nmsgid "1 hens"\nmsgstr "1 Hennen"\n'
    known = memory(("5 dogs", "5 Hunde"), ("A cat", "Mieze"))
    assert msgstrs(merged(catalogue, "po", known))[:4] == ["3 Köter", "4 Köter", "Mieze", "2 HENS"]


def test_a_keyed_file_learns_from_neither_an_outdated_translation_nor_a_copy():
    texts = {"a": "A dog", "b": "A cat", "c": "A hen"}
    source = json.dumps(texts | {key * 2: text for key, text in texts.items()})
    existing = '{"a": "Ein Hund", "b": "Eine Kuh", "c": "A hen"}'
    new = json.loads(merged(source, "json", existing=existing, outdated={"b"}))
    assert [new[key] for key in ("aa", "b", "bb", "cc")] == ["Ein Hund", "A CAT", "A CAT", "A HEN"]


def test_a_plurals_branches_are_remembered_one_by_one():
    plural = "{{{}, plural, one {{# {}}} other {{# {}}}}}".format
    known = memory((plural("n", "dog", "dogs"), plural("n", "Hund", "Hunde")))
    source = json.dumps([plural("count", "dog", "dogs")])
    assert json.loads(merged(source, "json", known)) == [plural("count", "Hund", "Hunde")]


def test_one_files_translations_are_not_anothers_memory():
    contents = po(("", "3 dogs", "3 Köter"), ("", "4 dogs", "")), po(("", "4 dogs", ""))
    files = (File("input", content.encode(), Direction("en", "de")) for content in contents)
    one, other = (read_document(file, "po") for file in files)
    filler = Filler(_SHOUTING, None)
    filler.learn_from(one)
    filler.learn_from(other)
    results = filler.fill(one.segments + other.segments)
    assert [result.text for result in results] == ["4 Köter", "4 DOGS"]


def xliff(*units):
    body = "".join(f'<trans-unit id="{n}">{unit}</trans-unit>' for n, unit in enumerate(units))
    file = f'<file source-language="en" target-language="de"><body>{body}</body></file>'
    return f'<xliff version="1.2">{file}</xliff>'


def test_inlines_of_xml_go_with_their_ids(tmp_path):
    source = '<source>Put <x id="a"/> in <g id="b">my</g> <x id="c"/></source>'
    target = 'In <g id="b">mein</g> <x id="c"/> mit <x id="a"/></target>'
    done = f"{source}<target>{target}"
    assert merged(xliff(done, source), "xliff").count(target) == 2
    known = loaded(tmp_path / "old.xlf", xliff(done))
    assert target in merged(xliff(source), "xliff", known)
    assert merged("Put `a` in *my* `b`", "markdown", known) == "In *mein* `b` mit `a`"


def test_inlines_of_tmx_are_matched(tmp_path):
    bold = '<bpt i="1">&lt;b></bpt>{}<ept i="1">&lt;/b></ept>'.format
    texts = ("en", f"Click {bold('Save')} now"), ("de", f"Jetzt {bold('Sichern')} drücken")
    unit = "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in texts)
    known = loaded(tmp_path / "old.tmx", f"<tmx><body><tu>{unit}</tu></body></tmx>")
    page = "Click **Save** now\n\nClick Save now"
    assert merged(page, "markdown", known) == "Jetzt **Sichern** drücken\n\nJetzt Sichern drücken"


def test_each_form_of_a_plural_keeps_its_own_translation(tmp_path):
    rule = "nplurals=3; plural=n%10==1 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2;"
    entry = 'msgid "%d dog"\nmsgid_plural "%d dogs"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\nmsgstr[2] "{}"'
    top = f'msgid ""\nmsgstr "Language: de\\nPlural-Forms: {rule}\\n"\n\n'
    done = entry.format("%d pes", "%d psi", "%d psů")
    known = loaded(tmp_path / "de.po", top + done)
    assert done in merged(top + entry.format("", "", ""), "po", known)
    assert known.find(Fragment("%d dogs")) == Match("%d psů")
    known = Memory([[Finished("dogs", "psi", Label("a_few"))]], Direction("en", "de"))
    found = [known.find(Fragment("dogs"), Label(key)) for key in ("b_few", "a_many")]
    assert found == [Match("psi"), None]
