import csv
import gzip
import shutil
from pathlib import Path

import pytest

import mtrans
from mtrans import Translator
from mtrans.languages import Direction
from mtrans.updates.record_file import NAME as RECORD
from tests.documents import SAMPLES, Fake, check_with_msgfmt, sample, translated
from tests.helpers import FROZEN, INPUTS


@pytest.fixture
def fake(monkeypatch):
    """The model that the command loads. A second load would fail."""
    models = [model := Fake()]
    monkeypatch.setattr(Translator, "load", lambda *_, **__: models.pop())
    return model


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def tree(folder="."):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_a_folder_keeps_its_tree_and_a_bad_file_stops_no_other(cli, fake):
    write({"in/a.md": "dog", "in/b/bad.json": "\n[", "in/b/c.html": "<p>dog<p>cat"})
    write({"in/d.txt": "cat\n\n", "in/e.png": "", "in/.git/f.md": "g", "in/de/old.md": "h"})
    write({"in/po/app.pot": sample("messages.po")})
    status, out, err = cli("translate", "model", "in", "-o", "in/de")
    assert (status, out) == (2, "")
    assert tree("in/de") == {
        "old.md": b"h",
        "a.md": b"DOG",
        "b/c.html": b"<p>DOG<p>CAT",
        "d.txt": b"CAT\n\n",
        "po/app.po": translated(sample("messages.po"), "po").encode(),
    }
    assert "in/b/bad.json:2: not valid JSON" in err
    assert "4 files: 9 translated, 0 from memory, 1 kept, 1 skipped. Files of other" in err
    assert err.endswith("Error: 1 of 5 files were not translated: in/b/bad.json.\n")
    (batch,) = filter(None, fake.asked)
    assert batch.count("dog") == batch.count("cat") == 1


def test_several_files_keep_apart(cli, fake):
    write({"a/x.md": "dog", "b/x.md.gz": gzip.compress(b"cat")})
    assert cli("translate", "model", "a/x.md", "b/x.md.gz", "-o", "out", "--review=out/r")[0] == 0
    assert b"a/x.md:1\tdog\tDOG" in tree("out")["r"]
    assert tree("out")["a/x.md"] == b"DOG"
    assert gzip.decompress(tree("out")["b/x.md.gz"]) == b"CAT"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.md -o a.md", "a.md would be lost"),
        ("a.md -o .", "a.md would be lost"),
        ("a.txt -o .", "a.txt would be lost"),
        ("a.pot -o a.pot", "a.pot would be lost"),
        ("a.md --review a.md", "a.md would be lost"),
        ("a.pot --memory a.po -o a.po", "a.po would be lost"),
        ("a.md -o b.md --review b.md", "would both go to b.md"),
        ("a.po a.pot -o out", "would both go to"),
        ("a.md -o b.docx", "the same format as a.md"),
        ("a.md a.txt", "Name one with -o"),
        ("a.md --review no/r.tsv", "does not exist"),
        ("a.md --json", "for one plain text"),
        ("a.md --columns x", "--columns is for a table"),
        ("a.md --format rtf", "Choose from text, po"),
        ("a.md --memory a.txt", "one column"),
        ("a.pdf", "does not translate .pdf files"),
        ("a.py -o b.txt", "does not translate .py files"),
        ("a.bin", "a binary file"),
        ("bad.po -o bad.po", "bad.po:1: not valid PO"),
    ],
)
def test_a_mistake_changes_nothing(cli, fake, arguments, message):
    write(dict.fromkeys(["a.md", "a.txt", "a.pdf", "a.py", "bad.po"], "A dog.\n"))
    write(
        {"a.po": sample("messages.po"), "a.pot": sample("messages.po"), "a.bin": bytes(range(99))}
    )
    before = tree()
    status, out, err = cli("translate", "model", *arguments.split())
    assert (status, out, tree()) == (2, "", before)
    assert message in err


def test_a_corpus_may_be_named_for_its_language(cli, fake):
    write({"news.cs": "pes\n"})
    fake.direction = Direction("cs", "de")
    assert cli("translate", "model", "news.cs", "-o", "out/")[0] == 0
    assert tree("out") == {"news.cs": b"PES\n"}


def test_format_overrides_the_name(cli):
    write({"a.txt": "<p>A dog runs.<script>a</script>", "a.md": "```\nA dog runs.\n```\n"})
    assert cli("translate", FROZEN, "a.txt", "--format", "html")[1].endswith("<script>a</script>")
    assert "A dog" in cli("translate", FROZEN, "a.md")[1]
    assert "A dog" not in cli("translate", FROZEN, "a.md", "--format", "text")[1]


def test_a_catalogue_is_filled_in_place_from_memory_and_model(cli):
    shutil.copy(SAMPLES / "messages.po", "de.po")
    write({"m.en": "%i dog swims.\n", "m.de": "%i Köter paddelt.\n"})
    summary = mtrans.translate(FROZEN, "de.po", "de.po", memory=["m.en", "m.de"], protect="red")
    assert str(summary).startswith("1 file: 4 translated, 1 from memory, 1 kept, 0 skipped. Doubt")
    written = Path("de.po").read_text("utf-8")
    assert 'msgstr[0] "%d Köter paddelt."' in written
    assert written.count("red") == 2
    check_with_msgfmt(written)


def test_text_is_the_same_in_a_folder_and_with_a_review(cli):
    path = INPUTS / "translate" / "verbatim.txt"
    expected = cli("translate", FROZEN, path)[1]
    assert cli("translate", FROZEN, path, "--review", "r.tsv")[1] == expected
    assert cli("translate", FROZEN, path, "-o", "out/")[0] == 0
    assert tree("out") == {"verbatim.txt": expected.encode()}


def test_the_review_lists_faults_and_then_the_least_confident(cli, monkeypatch):
    german = {"a": "=x", "bb cc": "y", "%s": "", "%s d": "z"}  # the longer, the less confident
    monkeypatch.setattr(Translator, "load", lambda *_, **__: Fake(german))
    write({"a.json": '[\n"a",\n"e 2",\n"bb\\ncc",\n"%s",\n"%s d"]', "m.tsv": "en\tde\ne 1\tE 1\n"})
    err = cli("translate", "model", "a.json", "--memory", "m.tsv", "--review", "r.csv")[2]
    assert "Left untranslated: 1" in err
    rows = list(csv.reader(Path("r.csv").read_text("utf-8-sig").splitlines()))
    assert [row[:4] for row in rows] == [
        ["place", "source", "translation", "reasons"],
        ["a.json:6", "%s d", "", "left untranslated: the translation had other placeholders"],
        ["a.json:4", "bb\\ncc", "y", ""],
        ["a.json:2", "a", "'=x", ""],
        ["a.json:3", "e 2", "E 2", "from memory, with numbers or placeholders exchanged"],
    ]


def test_an_arb_file_is_named_for_its_new_locale(cli, monkeypatch):
    monkeypatch.setattr(Translator, "load", lambda *_, **__: Fake(target="pt-BR"))
    write({"l10n/app_en_US.arb": '{"@@locale": "en_US", "a": "dog"}'})
    for output in ("l10n", "l10n", "out"):
        assert cli("translate", "model", "l10n", "-o", output)[0] == 0
        assert tree(output)["app_pt_BR.arb"] == b'{"@@locale": "pt_BR", "a": "DOG"}'
    assert list(tree("out")) == ["app_pt_BR.arb"]


def test_the_summary_counts_a_paragraph_that_the_memory_has_in_part(cli):
    write(
        {"a.md": "A man sings. A dog swims.\n", "m.tsv": "en\tde\nA dog swims.\tWaldi paddelt.\n"}
    )
    _, out, err = cli("translate", FROZEN, "a.md", "--memory", "m.tsv")
    assert out.endswith(" Waldi paddelt.\n")
    assert "0 from memory, 0 kept, 0 skipped. Translated with the memory's help: 1." in err
