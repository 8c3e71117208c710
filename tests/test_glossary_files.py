"""Glossaries as other tools and people write them."""

import re

import pytest

from mtrans import UserError, load_config
from mtrans.segments.inlines import Glossary
from mtrans.translation.glossary import load_glossary
from tests.helpers import FROZEN, INPUTS
from tests.test_inlines import inlines_in

FILES = INPUTS / "translate"
TEXT = (FILES / "clean.txt").read_text("utf-8")


@pytest.mark.parametrize("name", ["glossary.tsv", "glossary-deepl.csv", "glossary-notes.tsv"])
def test_every_form_gives_the_same_terms(name):
    expected = inlines_in(TEXT, Glossary({"bicycle": "Velo", "beach": "Sandstrand"}))
    assert len(expected) == 2
    assert inlines_in(TEXT, load_glossary(FILES / name, load_config("demo").data)) == expected


def test_a_glossary_for_other_languages_is_refused():
    data = load_config("demo", {"data.target": "fr"}).data
    with pytest.raises(UserError, match="its rows are in EN to DE"):
        load_glossary(FILES / "glossary-deepl.csv", data)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"hat\nman\n", "Put a tab between"),
        (b"en\tfr\nhat\tchapeau\n", "languages wanted are en and de"),
        (b"1\that\n2\tman\n3\tdog\n", "in a header row"),
        ("girl\tMädel\n".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_glossarys_errors_name_no_option(cli, tmp_path, content, advice):
    (tmp_path / "terms.tsv").write_bytes(content)
    status, _, err = cli("translate", FROZEN, FILES / "clean.txt", "--glossary", "terms.tsv")
    assert (status, advice in err, re.findall(r"--\w+", err)) == (2, True, [])
