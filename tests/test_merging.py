import gzip
import json
import re
from pathlib import Path

import polib
import pytest

from mtrans import Translator, UserError
from mtrans.formats.document import File
from mtrans.formats.registry import format_of, read_document
from mtrans.languages import Direction
from mtrans.translation.filling import Filler
from tests.documents import Fake, check_with_msgfmt, sample, translated
from tests.helpers import INPUTS
from tests.test_translate_files import tree, write

UPDATES = INPUTS / "updates"
HEADER = (
    'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
    '"Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n\n'
)


def once(source, existing, name, **options):
    existing = existing if isinstance(existing, bytes) else existing.encode()
    source = source if isinstance(source, bytes) else source.encode()
    old = File(name, existing, Direction("en", "de"), **options)
    file = old._replace(name="source", content=source, existing=old)
    document = read_document(file, format_of(name))
    Filler(Fake(), None).fill(document.segments)
    return document.write()


def merged(source, existing, name, **options):
    """A second run must change nothing."""
    written = once(source, existing, name, **options)
    assert once(source, written, name, **options) == written
    return written.decode()


@pytest.fixture
def model(monkeypatch):
    fake = Fake()
    monkeypatch.setattr(Translator, "load", lambda *_, **__: fake)
    return fake


def test_a_folder_of_catalogues_is_merged(cli, model):
    names = {"en/a.json": "json/en.json", "de/a.json": "json/de.json"}
    names |= {"en/app.pot": "po/app.pot", "de/app.po": "po/de.po"}
    write({name: (UPDATES / path).read_bytes() for name, path in names.items()})
    status, _, err = cli("translate", "model", "en", "-o", "de", "--overwrite")
    assert (status, err) == (0, "2 files: 2 translated, 0 from memory, 3 kept, 0 skipped.\n")
    written = tree("de")
    assert written["a.json"] == b'{"save": "Sichern", "feed": "FEED THE DOG", "greeting": "Moin"}\n'
    assert written["app.po"].decode().partition("\n\n")[2] == (
        '# Agreed with the shop.\nmsgctxt "verb"\nmsgid "Open"\nmsgstr "Öffnen"\n\n'
        'msgctxt "status"\nmsgid "Open"\nmsgstr "Offen"\n\n'
        '#, fuzzy\nmsgid "The dog sleeps."\nmsgstr "THE DOG SLEEPS."\n\n'
        '#~ msgid "The cat sleeps."\n#~ msgstr "Die Mieze pennt."\n'
    )
    check_with_msgfmt(written["app.po"])
    inodes = [path.stat().st_ino for path in Path("de").iterdir()]
    assert "0 translated, 0 from memory, 5 kept" in cli("translate", "model", "en", "-o", "de")[2]
    assert [path.stat().st_ino for path in Path("de").iterdir()] == inodes


def test_a_compressed_catalogue_is_merged(cli, model):
    write({"en.json": '["a", "b"]', "de.json.gz": gzip.compress(b'["x"]')})
    assert cli("translate", "model", "en.json", "-o", "de.json.gz")[0] == 0
    assert gzip.decompress(Path("de.json.gz").read_bytes()) == b'["x", "B"]'


@pytest.mark.parametrize("name", ["messages.po", "messages.json", "strings.xlf"])
def test_an_empty_catalogue_and_a_first_translation(name):
    first = translated(sample(name), format_of(name))
    assert merged(sample(name), "\n", name.replace(".", ".de.")) == first


@pytest.mark.parametrize(
    ("template", "existing", "expected"),
    [
        ('msgid "a"\nmsgstr ""', '# c\n#~ msgid "a"\n#~ msgstr ""\n#~ "x"',
         '# c\nmsgid "a"\nmsgstr ""\n"x"'),
        ('#. new\n#: b.c:2\n#, c-format\nmsgid "a"\nmsgstr ""',
         '# c\n#: a.c:1\n#, fuzzy, no-c-format, own\n#| msgid "z"\nmsgid "a"\nmsgstr "x"\n\n# end',
         '# c\n#. new\n#: b.c:2\n#, fuzzy, c-format, own\n#| msgid "z"\nmsgid "a"\nmsgstr "x"'
         "\n\n# end"),
        ('msgid "a"\nmsgstr ""', '#, fuzzy\n#| msgid "z"\nmsgctxt "k"\nmsgid "a"\nmsgstr "x"',
         '#, fuzzy\nmsgid "a"\nmsgstr "A"\n\n'
         '#, fuzzy\n#~| msgid "z"\n#~ msgctxt "k"\n#~ msgid "a"\n#~ msgstr "x"'),
        ('msgid "a"\nmsgid_plural "b"\nmsgstr[0] ""', 'msgid "a"\nmsgstr "x"',
         '#, fuzzy\nmsgid "a"\nmsgid_plural "b"\nmsgstr[0] "x"\nmsgstr[1] "B"'),
        ('msgid "a"\nmsgstr ""', 'msgid "a"\nmsgid_plural "b"\nmsgstr[0] "x"\nmsgstr[1] "y"',
         '# y\n#, fuzzy\nmsgid "a"\nmsgstr "x"'),
        ('msgid "a"\nmsgid_plural "c"\nmsgstr[0] ""',
         'msgid "a"\nmsgid_plural "b"\nmsgstr[0] "x"\nmsgstr[1] "y"',
         '#, fuzzy\nmsgid "a"\nmsgid_plural "c"\nmsgstr[0] "x"\nmsgstr[1] "y"'),
        ('msgid "a"\nmsgstr "w"\n\nmsgid "b"\nmsgstr "y"\n\n#~ msgid "c"\n#~ msgstr "z"\n\n'
         'msgid "d"\nmsgstr ""', 'msgid "a"\nmsgstr "x"\n\nmsgid "b"\nmsgstr ""',
         'msgid "a"\nmsgstr "x"\n\nmsgid "b"\nmsgstr "y"\n\n#, fuzzy\nmsgid "d"\nmsgstr "D"'),
    ],
    ids=["revived", "comments", "context", "to plural", "to singular", "plural", "two catalogues"],
)  # fmt: skip
def test_po(template, existing, expected):
    written = merged(template + "\n", HEADER + existing + "\n", "de.po")
    assert written == HEADER + expected + "\n"
    check_with_msgfmt(written)


def test_a_po_file_in_another_encoding_keeps_its_letters_and_line_ends():
    existing = HEADER.replace("UTF-8", "ISO-8859-1") + 'msgid "café"\nmsgstr "Öl"\n'
    content = existing.replace("\n", "\r\n").encode("latin-1")
    assert once('msgid "café"\nmsgstr ""\n', content, "de.po") == content
    written = merged('msgid "café"\nmsgstr ""\n\nmsgid "é"\nmsgstr ""\n', content, "de.po")
    assert [entry.msgstr for entry in polib.pofile(written)] == ["Öl", "É"]
    assert written.count("\n") == written.count("\r\n")
    assert "charset=UTF-8" in written


@pytest.mark.parametrize(
    ("source", "existing", "expected"),
    [
        ('{"a": {"b": "c", "d": "e"}, "f": 1}', '{"a": {"d": "x", "g": "y"}}',
         '{"a": {"b": "C", "d": "x", "g": "y"}, "f": 1}'),
        ('{"a": "b", "c": "d", "e": ["f"]}', '{"a": "", "c": null, "e": []}',
         '{"a": "B", "c": "D", "e": ["F"]}'),
        ('{"a": "b"}', "{}\n", '{"a": "B"}\n'),
        ('{"a": "b"}', '{"a": {"one": "x"}}', '{"a": {"one": "x"}}'),
        ('[{"id": "a", "message": "b"}, {"id": "c", "message": "d"}]',
         '[{"id": "c", "message": "x"}]',
         '[{"id": "a", "message": "B"}, {"id": "c", "message": "x"}]'),
        ('{"@@locale": "en", "a": "b", "@a": {"description": "c"}, "d": "e"}', '{"a": "x"}',
         '{"a": "x", "d": "E"}'),
        ('{"@@locale": "en", "a": "b"}', "", '{"@@locale": "de", "a": "B"}'),
        ('{\n  "a": "b",\n  "c": {\n    "d": "e"\n  }\n}', '{\r\n\t"a": "x"\r\n}',
         '{\r\n\t"a": "x",\r\n\t"c": {\r\n\t\t"d": "E"\r\n\t}\r\n}'),
        ('{"a": "b", "c": "d"}', '{"a": "{n, plural, one {"}',
         '{"a": "{n, plural, one {", "c": "D"}'),
    ],
)  # fmt: skip
def test_json(source, existing, expected):
    assert merged(source, existing, "de.json") == expected


def test_json_in_two_encodings():
    written = merged(
        '{"a": "b", "é": "é"}'.encode("cp1252"), '{"a": "Öl"}', "de.json", encoding="cp1252"
    )
    assert json.loads(written) == {"a": "Öl", "é": "É"}


def xliff(*units, version="1.2", language=""):
    """Each unit is its id, its source and whatever follows that."""
    if version == "1.2":
        form = '<trans-unit id="{}"><source>{}</source>{}</trans-unit>'
        body = "<body>" + "".join(form.format(*unit) for unit in units) + "</body>"
    else:
        form = '<unit id="{}"><segment><source>{}</source>{}</segment></unit>'
        body = "".join(form.format(*unit) for unit in units)
    return f'<xliff xmlns="urn:x" version="{version}"><file{language}>{body}</file></xliff>'


@pytest.mark.parametrize("version", ["1.2", "2.0"])
def test_xliff(version):
    source = xliff((1, "a", ""), (2, "c", ""), (3, "new", ""), (5, "a", ""), version=version)
    old = [(1, "a", "w"), (2, "b", "x"), (3, "c", "y"), (4, "d", "z")]
    existing = xliff(*((n, s, f"<target>{t}</target>") for n, s, t in old), version=version)
    written = merged(source, existing.replace("<file>", "<!-- c --><file>"), "de.xlf")
    assert re.findall(r'id="(\d)".*?<source>(\w+)</source><target.*?>(\w+)', written) == [
        ("1", "a", "w"),
        ("2", "c", "y"),
        ("3", "new", "NEW"),
        ("4", "d", "z"),
        ("5", "a", "A"),
    ]
    assert re.findall("<note>(.*?)</note>", written) == ["Earlier: b = x"]  # c has only moved
    assert "<!-- c -->" in written
    assert written.count("needs-review") == 2


def test_xliff_gains_files_and_groups():
    unit = '<trans-unit id="1"><source>a</source>{}</trans-unit>'
    first = f'<file original="f"><body>{unit}</body></file>'
    second = f'<file original="g"><body><group translate="no">{unit}</group></body></file>'
    source = f"<xliff>{first}{second}</xliff>".format("", "")
    written = merged(source, f"<xliff>{first}</xliff>".format("<target>x</target>"), "de.xlf")
    expected = f"<xliff>{first}{second}</xliff>".format("<target>x</target>", "")
    assert expected in written.replace(' target-language="de"', "")


FRENCH = "Le chien dort sur la plage."
SOURCES = {"json": '{"a": "b"}', "po": 'msgid "a"\nmsgstr ""\n', "xliff": xliff((1, "a", ""))}


@pytest.mark.parametrize(
    ("name", "existing", "message"),
    [
        ("de.po", HEADER.replace(": de", ": fr"), "into fr, but the model"),
        ("de.xlf", xliff(language=' target-language="fr"'), "into fr, but the model"),
        ("de.arb", '{"@@locale": "fr"}', "into fr, but the model"),
        ("fr.po", "", "its name says that it is in fr"),
        ("app_pt_BR.arb", "{}", "in pt"),
        ("locales/ca/app.json", '{"a": "Desa"}', "in ca"),
        ("locales/fr/admin/users.json", '{"a": "Enregistrer"}', "in fr"),
        ("fr/LC_MESSAGES/app.po", 'msgid "a"\nmsgstr "b"\n', "in fr"),
        ("app.json", f'{{"z": "{FRENCH}"}}', "its texts are not in de"),
        ("app.po", f'msgid "a"\nmsgstr "{FRENCH}"\n', "its texts are not in de"),
        ("app.xlf", xliff((1, "a", f"<target>{FRENCH}</target>")), "its texts are not in de"),
        ("de.json", '{\n"a": }', "de.json:2: not valid JSON"),
        ("de.json", '["a"]', "de.json:1: source:1 has an object here"),
        ("de.po", "<<<<<<< HEAD\n", "de.po:1: not valid PO"),
        ("de.xlf", "<xliff>", "de.xlf:1: not valid XML"),
        ("de.xlf", xliff(version="2.0"), "different versions"),
    ],
)
def test_refusals(name, existing, message):
    with pytest.raises(UserError, match=message):
        once(SOURCES[format_of(name)], existing, name)


@pytest.mark.parametrize("name", ["new.json", "my_app.json", "mt/app.json", "fr/de-at.json"])
def test_a_german_catalogue_may_have_any_name(name):
    existing = '{"a": "Der Hund schläft am Strand."}'
    assert merged('{"a": "b"}', existing, name) == existing


def test_folders_the_wrong_way_round_are_refused_before_any_work(cli, model):
    write({"de/a.md": "Hund", "de/it.json": '["Hund"]', "en/it.json": '["Dog", "Cat"]'})
    before = tree()
    status, _, err = cli("translate", "model", "de", "-o", "en", "--overwrite")
    assert (status, tree(), any(model.asked)) == (2, before, False)
    assert "en/it.json: its name says that it is in en" in err
    write({"en/bad.json": "[", "de/bad.json": "[]"})
    assert "1 of 2 files were not translated" in cli("translate", "model", "en", "-o", "de")[2]
    assert tree("de")["it.json"] == b'["Hund", "CAT"]'


@pytest.mark.parametrize("name", ["messages.po", "messages.json", "strings.xlf"])
def test_a_second_run_keeps_the_review(cli, model, name):
    write({name: sample(name)})
    command = ["translate", "model", name, "-o", f"de.{name}", "--review", "r.tsv"]
    cli(*command)
    first = tree()
    assert first["r.tsv"].count(b"\n") > 1
    assert (cli(*command)[0], tree()) == (0, first)


def test_a_row_leaves_the_review_when_it_is_approved_or_corrected(cli, model):
    entries = (f'msgid "{text}"\nmsgstr ""\n\n' for text in "abc")
    write({"a.pot": "".join(entries)})
    command = ["translate", "model", "a.pot", "-o", "de.po", "--review", "r.csv"]
    cli(*command)
    filled = Path("de.po").read_text()
    write({"de.po": filled.replace("#, fuzzy\n", "", 1).replace('"B"', '"x"')})
    cli(*command)
    assert Path("r.csv").read_text().splitlines()[1:] == [
        "a.pot:4,b,x,marked for review,",
        "a.pot:7,c,C,,0.50",
    ]
