"""Training and translating have one parser for a format, so they read the same units."""

import re

import pytest

from mtrans import UserError
from mtrans.config.schema import Files
from mtrans.data.readers import Reading, read_pairs
from mtrans.formats.document import File
from mtrans.formats.registry import format_of, read_document
from mtrans.languages import Direction
from mtrans.lines import tidy
from mtrans.segments.fragment import ID
from tests.documents import SAMPLES, translated
from tests.helpers import INPUTS

ESCAPES = r"""
msgid "Caf\303\251 \x41 \"open\"\tat _Noon"
msgstr ""

msgid "Usage: a dog\n\n  -a   show the dogs that\n       swim\n  -b   be brief\n"
msgstr ""
"""
CATALOGUES = {path.name: path.read_text("utf-8") for path in SAMPLES.glob("*.[px][ol]*")}
TABLES = [*(INPUTS / "corpus").glob("*.[ct]sv"), SAMPLES / "photos.csv"]


def learnt(path, columns=None, **options):
    pairs = read_pairs(Files(table=str(path), columns=columns), Reading("en", "de"), **options)
    return [pair.source for pair in pairs]


def segments(path, columns=()):
    file = File("", b"", Direction("en", "de"), columns=columns).read(path)
    return read_document(file, format_of(path.name)).segments


@pytest.mark.parametrize("name", ["messages.po", "strings.xlf", "escapes.po"])
def test_what_is_translated_is_what_is_learnt_once_it_is_approved(name, tmp_path):
    content = CATALOGUES.get(name, ESCAPES)
    (path := tmp_path / name).write_text(content, "utf-8")
    known, lines = learnt(path), [line for segment in segments(path) for line in segment.lines]
    filled = translated(content, format_of(name))
    path.write_text(re.sub(r"#, fuzzy\n|fuzzy, |needs-review-translation", "", filled), "utf-8")
    new = [source for source in learnt(path) if source not in known]
    assert new and new == [tidy(ID.sub("", line.restored())) for line in lines]


@pytest.mark.parametrize("path", TABLES, ids=lambda path: path.name)
def test_both_see_the_same_cells_of_a_table(path):
    cells = [tidy(segment.source.text) for segment in segments(path, ["2"])]
    sources = [text for text in learnt(path, [2, 1]) if text]
    assert sources and sources in (cells, cells[1:])  # training passes over a header


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.po", 'msgid "Open the file\nmsgstr "Datei"\n', "a.po:1: not valid PO"),
        ("a.csv", 'en,de\n"a"b,c\n', "a.csv:2: a quotation mark"),
        ("a.csv", 'en, de\nNo, "Nein, danke"\n', None),
        ("a.xlf", "<xliff><file><trans-unit/></file></xliff>", "a.xlf:1: .* no <source>"),
    ],
)
def test_what_one_refuses_the_other_does(name, content, expected, tmp_path):
    (path := tmp_path / name).write_text(content)
    if not expected:
        assert learnt(path, ["de", "en"]) == [s.source.text for s in segments(path, ["de"])]
    for read in (learnt, lambda path: segments(path, ["de"])) if expected else ():
        with pytest.raises(UserError, match=expected):
            read(path)
