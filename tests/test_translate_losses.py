import os
import shutil
from pathlib import Path

import pytest

from mtrans import Translator
from mtrans.config.schema import Files
from mtrans.data.readers import Reading, read_pairs
from tests.documents import Fake
from tests.helpers import FROZEN
from tests.test_translate_files import tree, write

REVIEW = "place\tsource\ttranslation\treasons\tconfidence\na:1\tdog\tKatze\t\t0.10\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.txt -o de.json", "would wipe out de.json"),
        ("a.po -o b.pot", "b.pot would be replaced"),
        ("a.md --review b.md", "b.md would be replaced"),
        ("a.md --review notes.tsv", "notes.tsv would be replaced"),
        ("a.txt --attention b.html", "b.html would be replaced"),
        ("a.txt -o c.svg --attention c.svg", "would both go to c.svg"),
        ("b.html --format text --attention b.html --overwrite", "b.html would be lost"),
        ("a.txt -o hard --overwrite", "a.txt would be lost"),
        ("a.txt -o soft --overwrite", "a.txt would be lost"),
        ("de.json -o de.json --overwrite", "de.json would be lost"),
        ("-o stdin --overwrite", "standard input would be lost"),
        ("--review stdin --overwrite", "standard input would be lost"),
        ("a.txt --memory memory -o memory/a/m.tsv", "m.tsv would be lost"),
        ("a.txt --memory memory --review memory/a/m.tsv --overwrite", "m.tsv would be lost"),
        ("a.txt --memory memory -o memory/new.tsv", "would be read as part of memory"),
        ("a.txt --glossary memory/a/m.tsv -o memory/a/m.tsv", "m.tsv would be lost"),
        ("a.txt -o model/config.yaml", "config.yaml would be lost"),
        ("a.txt --ensemble other -o weights", "model.safetensors would be lost"),
        ("a.txt --review model/tokenizer/r.tsv", "would be read as part of model/tokenizer"),
    ],
)
def test_a_loss_is_refused_before_a_model_is_loaded(cli, monkeypatch, arguments, message):
    names = "a.md b.md a.txt a.po b.pot de.json b.html stdin out/a.txt memory/a/m.tsv"
    names += " model/config.yaml model/tokenizer/a other/model.safetensors"
    write(dict.fromkeys(names.split(), "A dog.\n"))
    write({"notes.tsv": REVIEW.replace("\n", "\tnote\n")})
    os.link("a.txt", "hard")
    os.link("other/model.safetensors", "weights")
    Path("soft").symlink_to("a.txt")
    before = tree()
    with Path("stdin").open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        status, out, err = cli("translate", "model", *arguments.split())
    assert (status, out, tree()) == (2, "", before)
    assert message in err


@pytest.fixture
def run(cli, monkeypatch):
    monkeypatch.setattr(Translator, "load", lambda *_, **__: Fake())
    return lambda arguments: cli("translate", "model", *arguments.split())[0]


def test_plain_lines_replace_no_document_unasked_and_no_catalogue_at_all(cli):
    write({"a.txt": "A dog runs.", "de.md": "Von Hand.", "de.json": '["Hund"]'})
    before, command = tree(), ["translate", FROZEN, "a.txt", "-o"]
    assert "--overwrite" in cli(*command, "de.md")[2]
    assert "--format json" in cli(*command, "de.json", "--overwrite")[2]
    assert tree() == before
    assert cli(*command, "de.md", "--overwrite")[0] == 0 and tree() != before


def test_a_review_in_a_folder_is_neither_memory_nor_source(run):
    write({"m/a.tsv": "en\tde\ncat\tKatze\n", "m/r.tsv": REVIEW, "en/a.md": "dog"})
    write({"m/saved.csv": REVIEW.replace("\t", ";"), "en/r.tsv": REVIEW})
    pairs = read_pairs(Files(table="m"), Reading("en", "de"))
    assert [pair[:2] for pair in pairs] == [("cat", "Katze")]
    assert [run("en -o de --memory m --review m/r.tsv") for _ in range(2)] == [0, 0]
    assert tree("de") == {"a.md": b"DOG"}


def test_lines_and_a_picture_replace_earlier_ones_even_beside_a_model(cli):
    shutil.copytree(FROZEN, "m")
    for text in ("A dog runs.\n", "The man buys a hat.\n"):
        write({"a.txt": text})
        assert cli("translate", "m", "a.txt", "-o", "m/b.txt", "--attention", "m/b.svg")[0] == 0
    assert "Hut" in Path("m/b.txt").read_text("utf-8")
    assert "Hut" in Path("m/b.svg").read_text("utf-8")
