"""Catalogues, folders and several files as training data."""

import gzip
import json

import polib
import pytest

from mtrans import UserError
from mtrans.config.schema import Files
from mtrans.data.readers import Reading, read_pairs
from mtrans.lines import tidy
from mtrans.segments.messages import line_pairs
from tests.helpers import CORPORA, FROZEN, INPUTS, needs_corpora
from tests.test_readers import read

CORPUS = INPUTS / "corpus"
ENTRIES = r"""
msgid "_Open"
msgstr "Ö_ffnen"

#, fuzzy
msgid "Close"
msgstr "Öffnen"

msgid "Save"
msgstr ""

msgctxt "status"
msgid " The file\n"
"is open.\n"
msgstr " Die Datei ist\noffen.\n"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d Datei"
msgstr[1] "%d Dateien"

msgid "translator-credits"
msgstr "Erika"

#~ msgid "Old"
#~ msgstr "Alt"
"""
PAIRS = {
    ("Open", "Öffnen"),
    ("The file is open.", "Die Datei ist offen."),
    ("%d file", "%d Datei"),
    ("%d files", "%d Dateien"),
}


def write_po(path, entries=ENTRIES, language="de", charset="UTF-8", plurals="n != 1"):
    fields = [f"Language: {language}", f"Content-Type: text/plain; charset={charset}"]
    header = "".join(f'"{field}\\n"\n' for field in [*fields, f"Plural-Forms: plural={plurals};"])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f'msgid ""\nmsgstr ""\n{header}{entries}'.encode(charset))
    return path


@pytest.mark.parametrize("charset", ["UTF-8", "ISO-8859-1"])
def test_only_finished_entries_are_pairs(tmp_path, charset):
    po = write_po(tmp_path / "app.po", charset=charset)
    polib.pofile(str(po)).save_as_mofile(str(mo := tmp_path / "app.mo"))
    (zipped := tmp_path / "app.po.gz").write_bytes(gzip.compress(po.read_bytes()))
    assert set(read(po)) == set(read(mo)) == set(read(zipped)) == PAIRS
    assert set(read(po, source="de", target="en")) == {pair[::-1] for pair in PAIRS}


def test_messages_can_be_had_as_written(tmp_path):
    files = Files(table=str(write_po(tmp_path / "app.po")))
    pairs = list(read_pairs(files, Reading("en", "de"), as_written=True))
    assert pairs[0][:4] == ("_Open", "Ö_ffnen", "app.po", 7)
    assert pairs[1][:2] == (" The file\nis open.\n", " Die Datei ist\noffen.\n")


@pytest.mark.parametrize(
    ("language", "rule", "forms", "taken"),
    [
        ("cs", "(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2", ["pes", "psi", "psů"], ["pes", "psů"]),
        ("zh_CN", "0", ["狗"], ["狗", "狗"]),
        ("ar", "n==0 ? 0 : n==1 ? 1 : 2", ["zero", "one", "other"], ["one", "other"]),
    ],
)
def test_plural_forms_follow_the_catalogues_rule(tmp_path, language, rule, forms, taken):
    entry = 'msgid "dog"\nmsgid_plural "dogs"\n'
    entry += "".join(f'msgstr[{n}] "{form}"\n' for n, form in enumerate(forms))
    po = write_po(tmp_path / "a.po", entry, language, plurals=rule)
    assert read(po, target=language[:2]) == [("dog", taken[0]), ("dogs", taken[1])]


def test_a_broken_or_foreign_catalogue_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"it is in fr, .* en and de. Give --from and --to"):
        read(write_po(tmp_path / "a.po", language="fr"))
    with pytest.raises(UserError, match=r"a.po:8: not valid PO"):
        read(write_po(tmp_path / "a.po", '\nmsgid "a"\nmsgtsr "b"\n'))
    (path := tmp_path / "b.po").write_bytes(write_po(path).read_text("utf-8").encode("cp1252"))
    with pytest.raises(UserError, match=r"b.po:8: not utf-8 text.*the encoding that it declares"):
        read(path)
    whole = polib.pofile(str(write_po(tmp_path / "a.po"))).to_binary()
    for content in (b"", b"no catalogue", whole[:40], whole[:-5]):
        (tmp_path / "a.mo").write_bytes(content)
        with pytest.raises(UserError, match="not a whole MO file"):
            read(tmp_path / "a.mo")


@pytest.mark.parametrize(
    ("message", "translation", "expected"),
    [
        (
            "Options:\n  -q, --quiet   print nothing but\n      errors\n  -v\tprint more\n",
            "Optionen:\n  -q, --quiet   nur Fehler zeigen\n  -v\tmehr zeigen\n",
            "Options:=Optionen:|print nothing but errors=nur Fehler zeigen|print more=mehr zeigen",
        ),
        (
            "  --all\n            show all\n",
            "  --all       alles zeigen\n",
            "show all=alles zeigen",
        ),
        ("One.\n\nTwo\nmore.", "Eins.\n \nZwei mehr.", "One.=Eins.|Two more.=Zwei mehr."),
        ("One.\n\nTwo.", "Eins. Zwei.", "One. Two.=Eins. Zwei."),
        ("Stop.  Go on?", "Halt.  Weiter?", "Stop.=Halt.|Go on?=Weiter?"),
        ("a remote branch", "ein Remote-\nBranch", "a remote branch=ein Remote-Branch"),
        ("Save &As", "另存为(&A)", "Save As=另存为"),
        ("E_xit", "_Beenden", "Exit=Beenden"),
        ("set max_size", "Max_size setzen", "set max_size=Max_size setzen"),
        ("OLD_NAME", "ALTER_NAME", "OLD_NAME=ALTER_NAME"),
        ("AT&T &amp; Co", "AT&T-Form &amp; Co", "AT&T &amp; Co=AT&T-Form &amp; Co"),
    ],
)
def test_a_message_is_cut_where_both_sides_agree(message, translation, expected):
    found = (f"{tidy(one)}={tidy(other)}" for one, other in line_pairs(message, translation))
    assert "|".join(found) == expected


XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en-US" target-language="de"><body>
<trans-unit><source>A <g id="1">brown dog</g><x id="2" ctype="lb"/>runs.</source>
  <target state="final">Ein <bpt>&lt;b&gt;</bpt>brauner Hund<ept>&lt;/b&gt;</ept> rennt.</target>
  <note>Shown first.</note></trans-unit>
<trans-unit><source>New</source><target state="new">New</target></trans-unit>
<trans-unit><source>Draft</source><target state="needs-review-translation">Zug</target></trans-unit>
<trans-unit><source>Open</source><alt-trans><target>Offen</target></alt-trans></trans-unit>
<trans-unit><source>Empty</source><target/></trans-unit>
<group translate="no"><trans-unit><source>Brand</source><target>Brand</target></trans-unit></group>
</body></file>
<file source-language="en" target-language="fr"><body>
<trans-unit><source>Yes</source><target>Oui</target></trans-unit></body></file>
<file source-language="de" target-language="en"><body>
<trans-unit><source>Ja</source><target>Yes</target></trans-unit></body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" srcLang="en" trgLang="de"
xmlns="urn:oasis:names:tc:xliff:document:2.0"><file id="f"><unit id="a">
<segment state="final"><source>A <pc id="1">brown dog</pc><ph id="2"/>runs.</source>
  <target>Ein <sc id="1"/>brauner Hund<ec startRef="1"/> rennt.</target></segment>
<ignorable><source>, </source><target>, </target></ignorable>
<segment><source>Yes</source><target>Ja</target></segment>
<segment state="initial"><source>New</source><target>New</target></segment>
<segment state="translated" subState="mtrans:needs-review">
  <source>Draft</source><target>Zug</target></segment></unit>
<unit id="b" translate="no"><segment><source>Brand</source><target>Brand</target></segment></unit>
</file></xliff>"""


@pytest.mark.parametrize("text", [XLIFF_1, XLIFF_2], ids=["1.2", "2"])
def test_only_finished_xliff_units_are_pairs(tmp_path, text):
    (path := tmp_path / "a.xlf").write_text(text)
    pairs = [("A brown dog runs.", "Ein brauner Hund rennt."), ("Yes", "Ja")]
    assert read(path) == read(tmp_path) == pairs
    assert read(path, source="de", target="en") == [pair[::-1] for pair in pairs]
    with pytest.raises(UserError, match=r"its units are in en.* to de"):
        read(path, target="it")
    path.write_text("<html/>")
    with pytest.raises(UserError, match="no XLIFF units"):
        read(path)


def test_a_folder_gives_the_files_in_the_wanted_language(tmp_path):
    entry = 'msgid "Yes"\nmsgstr "{}"\n'.format
    write_po(tmp_path / "zh_TW" / "a.po", entry("TW"), "zh_TW")
    write_po(tmp_path / "zh_CN" / "a.po", entry("CN"), "zh_CN")
    write_po(tmp_path / "fr" / "LC_MESSAGES" / "a.po", entry("Oui"), language="")
    write_po(tmp_path / ".git" / "a.po", entry("hidden"), "zh_TW")
    (tmp_path / "more.tsv").write_text("en\tzh\nNo\t不\n", "utf-8")
    (tmp_path / "README.md").write_text("Not\tthis\n")
    pairs = read_pairs(Files(table=str(tmp_path)), Reading("en", "zh-TW"))
    assert [pair[1:3] for pair in pairs] == [("不", "more.tsv"), ("TW", "zh_TW/a.po")]
    with pytest.raises(UserError, match="languages wanted are en and it"):
        read(tmp_path, target="it")
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=r"no file in it is named \.po"):
        read(tmp_path / "empty")


@pytest.mark.parametrize(
    ("names", "count"),
    [
        (["clean.en", "clean.de"], 5),
        (["swapped.tsv", "id-column.tsv"], 8),
        (["excel-tabs.txt", "semicolons.csv"], 4),
        (["pairs.tmx", "clean.en", "clean.de", "key-header.csv"], 13),
    ],
)
def test_data_takes_aligned_files_and_any_number_of_tables(cli, names, count):
    data = [word for name in names for word in ("--data", CORPUS / name)]
    assert f"Pairs: {count} read" in cli("prepare", "demo", *data)[1]


def test_aligned_files_keep_their_meaning_whatever_their_names(cli, tmp_path):
    for language in ("en", "de"):
        (tmp_path / f"{language}.csv").write_bytes((CORPUS / f"clean.{language}").read_bytes())
    assert "Pairs: 5 read" in cli("prepare", "demo", "--data", "en.csv", "--data", "de.csv")[1]


def test_a_changed_file_in_a_folder_is_prepared_again(cli, tmp_path):
    write_po(tmp_path / "po" / "a.po")
    assert "Pairs: 4 read" in cli("prepare", "demo", "--data", "po")[1]
    write_po(tmp_path / "po" / "b.po", 'msgid "Yes"\nmsgstr "Ja"\n')
    assert "Pairs: 5 read" in cli("prepare", "demo", "--data", "po")[1]


def test_a_translated_catalogue_is_a_test_set(cli, tmp_path):
    entry = 'msgid "The girl buys a hat."\nmsgstr "{}"\n\n'.format
    unfinished = '#, fuzzy\nmsgid "A man."\nmsgstr "Nein."\n\nmsgid "A hat."\nmsgstr ""\n'
    write_po(tmp_path / "good" / "de.po", entry("Das Mädchen kauft einen Hut.") + unfinished)
    write_po(tmp_path / "poor" / "de.po", entry("Ganz was anderes"))
    data = ["--data", "good/de.po", "--data", "poor/de.po", "--data", CORPUS / "pairs.csv"]
    results = json.loads(cli("evaluate", FROZEN, *data, "--json")[1])
    assert list(results) == ["good/de.po", "poor/de.po", "pairs.csv"]
    assert [round(results[f"{name}/de.po"]["bleu"]) for name in ("good", "poor")] == [100, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", FROZEN, "--data", "a.po"], "no finished translation"),
        (["evaluate", FROZEN, "--data", "a.po", "--split", "val"], "Give --split, or --data"),
        (["evaluate", FROZEN, "--src", "a.po"], "--data for a catalogue"),
        (["evaluate", FROZEN, "--src", "a.po", "--ref", "a.po"], "evaluate MODEL --data a.po"),
        (["score", "a.po", "--ref", "a.po", "--lang", "de"], "not a file of lines"),
        (["evaluate", FROZEN, "--data", CORPUS / "pairs.csv", "--columns", "0,1"], "columns"),
    ],
)
def test_a_catalogue_is_never_scored_as_lines(cli, tmp_path, arguments, message):
    write_po(tmp_path / "a.po", 'msgid "A hat."\nmsgstr ""\n')
    status, _, err = cli(*arguments)
    assert (status, message in err) == (2, True)


@needs_corpora
def test_real_catalogues_agree_with_pythons_own_reader():
    import gettext

    path = CORPORA / "software-en-de" / "train" / "dpkg.mo"
    with path.open("rb") as file:
        catalogue = gettext.GNUTranslations(file)._catalog
    ours = read_pairs(Files(table=str(path)), Reading("en", "de"), as_written=True)
    assert sorted(pair.target for pair in ours) == sorted(v for k, v in catalogue.items() if k)


def test_a_catalogue_with_no_language_header_is_known_by_its_name(tmp_path):
    for name in ("de", "ca", "bg", "ast", "pt_BR", "sr@latin"):
        write_po(tmp_path / f"{name}.po", f'msgid "Yes"\nmsgstr "{name}"\n', language="")
    assert read(tmp_path) == [("Yes", "de")]
    assert read(tmp_path, target="bg") == [("Yes", "bg")]
