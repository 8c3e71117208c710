"""Glossaries as other tools and people write them."""

import re

import pytest

from mtrans import UserError, load_config
from mtrans.languages import Direction
from mtrans.translation.glossary import load_glossary
from tests.helpers import FROZEN, INPUTS

FILES = INPUTS / "translate"
TEXT = (FILES / "clean.txt").read_text("utf-8")


EN_DE = Direction("en", "de")
TERMBASES = {
    "2008": """<!DOCTYPE martif SYSTEM "TBXcoreStructV02.dtd"><martif><text><body><termEntry>
      <langSet xml:lang="EN-us"><tig><term>bicycle</term></tig>
        <tig><term>bike</term>
          <termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
      </langSet>
      <langSet xml:lang="de-DE">
        <ntig><termGrp><term>Drahtesel</term>
          <termNote type="normativeAuthorization"> deprecatedTerm</termNote></termGrp></ntig>
        <tig><term>Rad</term><descrip type="definition">not obsolete</descrip></tig>
      </langSet>
      <langSet xml:lang="de-DE"><tig><term>Velo</term>
        <termNote type="administrativeStatus">preferredTerm-admn-sts</termNote></tig></langSet>
      </termEntry>
      <termEntry><langSet xml:lang="EN-us"><tig><term>beach</term></tig></langSet>
        <langSet xml:lang="fr"><tig><term>plage</term></tig></langSet></termEntry>
      </body></text></martif>""",
    "2019": """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="urn:min">
      <text><body><conceptEntry>
      <langSec xml:lang="de">
        <termSec><term>Drahtesel</term>
          <min:administrativeStatus>supersededTerm-admn-sts</min:administrativeStatus></termSec>
        <termSec><term>Rad</term>
          <min:administrativeStatus>admittedTerm-admn-sts</min:administrativeStatus></termSec>
        <termSec><term><hi>Velo</hi></term></termSec></langSec>
      <langSec xml:lang="en"><termSec><term>bicycle</term></termSec>
        <termSec><term>bike</term></termSec></langSec>
      </conceptEntry></body></text></tbx>""",
}


def terms_in(text, path, direction=EN_DE):
    return [use.translations for use in load_glossary(path, direction).uses(text)]


@pytest.mark.parametrize("name", ["glossary.tsv", "glossary-deepl.csv", "glossary-notes.tsv"])
def test_every_form_gives_the_same_terms(name):
    assert terms_in(TEXT, FILES / name) == [("Velo",), ("Sandstrand",)]


@pytest.mark.parametrize("year", TERMBASES)
def test_a_termbase_gives_the_preferred_term_first_and_no_deprecated_one(year, tmp_path):
    (path := tmp_path / "terms.tbx").write_text(TERMBASES[year])
    assert terms_in("a bicycle, a bike and a beach", path) == [("Velo", "Rad")] * 2
    assert terms_in("Drahtesel", path, EN_DE.reversed())[0][0] == "bicycle"
    with pytest.raises(UserError, match="its languages are"):
        load_glossary(path, Direction("en", "pl"))


def test_a_table_may_give_a_word_as_a_noun_and_as_a_verb_but_no_more(tmp_path):
    (path := tmp_path / "terms.tsv").write_text("share\tteilen\nshare\tFreigabe\n")
    assert terms_in("Share the share", path) == [("teilen",), ("Freigabe",)]
    path.write_text("share\tAnteil\nshare\tFreigabe\n")
    with pytest.raises(UserError, match="2: 'share' already has the translation 'Anteil'"):
        load_glossary(path, EN_DE)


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
