from pathlib import Path

import pytest

from mtrans import Translator
from mtrans.formats.locale_names import on_apple, translated
from mtrans.formats.registry import format_of
from mtrans.languages import Direction
from tests.documents import Fake
from tests.test_translate_files import tree, write

STRINGS = '<resources><string name="a">A dog</string></resources>'
SENTENCES = "name: Build the site\nsteps:\n  - name: Run the tests\n"
PROJECT = {
    "res/values/strings.xml": STRINGS,
    "res/values-en-rGB/strings.xml": STRINGS.replace("A dog", "A very good hound"),
    "res/values-land/strings.xml": STRINGS,
    "res/values-fr/strings.xml": STRINGS.replace("A dog", "Un chien"),
    "res/values/colors.xml": '<resources><color name="a">#fff</color></resources>',
    "res/values/donottranslate.xml": STRINGS,
    "res/layout/main.xml": '<TextView text="A dog"/>',
    "ios/en.lproj/Localizable.strings": '"a" = "A dog";',
    "ios/fr.lproj/Localizable.strings": '"a" = "Un chien";',
    "config/database.yml": "test:\n  pool: 5\n",
    "config/locales/devise.en.yml": "en:\n  a: A dog\n",
    "config/locales/fr.yml": "fr:\n  a: Un chien\n",
    "config/locales/en/pets.yml": "en:\n  a: A dog\n",
    "config/locales/models.yml": "en:\n  a: A dog\n",
    "translations/en/mkdocs.yml": SENTENCES,
    "translations/messages.en.yaml": "a: A dog\n",
    "docs/en/mkdocs.yml": "site_name: My dog\nnav:\n  - About the dog: a.md\n",
    "docs/menus.en.yaml": SENTENCES,
    "ci/build.yml": SENTENCES,
    "gradle.properties": "POM_DESCRIPTION=A library for dogs\n",
    "src/de/application.properties": "app.title=A shop for dogs\n",
    "src/de/messages.properties": "a=A dog\n",
    "src/de/messages_en.properties": "# See the default\n",
    "src/de/messages_fr.properties": "a=Un chien\n",
}


@pytest.mark.parametrize(
    ("language", "android", "java"), [("pt-BR", "pt-rBR", "pt_BR"), ("he", "iw", "he")]
)
def test_a_project_gains_only_messages_and_each_where_its_platform_looks(
    cli, monkeypatch, language, android, java
):
    monkeypatch.setattr(Translator, "load", lambda *_, **__: Fake(target=language))
    write({f"app/{name}": content for name, content in PROJECT.items()})
    before = tree("app")
    assert cli("translate", "model", "app", "-o", "app")[0] == 0
    after = tree("app")
    assert before.items() <= after.items()
    assert (
        {name for name in after if name not in before and b"A DOG" in after[name]}
        == {
            f"res/values-{android}/strings.xml",
            f"res/values-{android}-land/strings.xml",
            f"ios/{language}.lproj/Localizable.strings",
            f"config/locales/devise.{language}.yml",
            f"config/locales/{language}/pets.yml",
            f"config/locales/models.{language}.yml",
            f"translations/messages.{java}.yaml",
            f"src/de/messages_{java}.properties",
        }
        == {name for name in after if name not in before and not name.startswith(".")}
    )
    assert cli("translate", "model", "app", "-o", "app")[0] == 0
    assert tree("app") == after


def test_only_a_catalogue_of_all_languages_is_filled_in_place(cli, monkeypatch):
    monkeypatch.setattr(Translator, "load", lambda *_, **__: Fake())
    write({"values/a.xml": STRINGS, "a.xcstrings": '{"sourceLanguage":"en","strings":{"Dog":{}}}'})
    assert cli("translate", "model", "a.xcstrings", "-o", "a.xcstrings")[0] == 0
    assert '"value":"DOG"' in Path("a.xcstrings").read_text()
    assert "would be lost" in cli("translate", "model", "values/a.xml", "-o", "values/a.xml")[2]
    write({"values-fr-rCA/a.xml": STRINGS})
    assert "in fr-CA" in cli("translate", "model", "values", "-o", "values-fr-rCA")[2]
    assert cli("translate", "model", "values", "-o", "values-de")[0] == 0
    assert b"A DOG" in tree("values-de")["a.xml"]


def test_what_another_file_of_the_locale_has_is_not_written_twice(cli, monkeypatch):
    monkeypatch.setattr(Translator, "load", lambda *_, **__: Fake())
    both = STRINGS.replace("<string ", '<string name="b">A cat</string><string ')
    write({"app/values/pets.xml": both, "app/values-de/all.xml": STRINGS.replace("A dog", "Hund")})
    write({"app/pets.en.yml": "en:\n  a:\n    b: A dog\n  c:\n    d: A cat\n    e: A hen\n"})
    write({"app/de.yml": "de:\n  a: {b: Hund}\n  c: {e: Huhn}\n"})
    assert cli("translate", "model", "app", "-o", "app")[0] == 0
    new = tree("app")
    assert new["values-de/pets.xml"] == b'<resources><string name="b">A CAT</string></resources>'
    assert new["pets.de.yml"] == b"de:\n  c:\n    d: A CAT\n"


def test_apple_knows_chinese_by_its_script():
    codes = [on_apple(code) for code in ("zh", "zh-TW", "zh_HK", "pt_BR", "deu")]
    assert codes == ["zh-Hans", "zh-Hant", "zh-HK", "pt-BR", "de"]


@pytest.mark.parametrize(
    ("language", "source", "beside", "expected"),
    [
        ("de", "en.lproj/a.strings", "German.lproj/b.strings", "German.lproj/a.strings"),
        ("zh", "values/a.xml", "values-zh-rCN/b.xml", "values-zh-rCN/a.xml"),
        ("zh", "values/a.xml", "values-zh-rTW/b.xml", "values-zh/a.xml"),
        ("he", "values/a.xml", "values-he/b.xml", "values-he/a.xml"),
        ("de", "values-mcc310-en/a.xml", "values-de/b.xml", "values-mcc310-de/a.xml"),
        ("de", "values-mcc310-land/a.xml", "values-de/b.xml", "values-mcc310-de-land/a.xml"),
        ("zh-Hans", "a.properties", "b_zh_CN.properties", "a_zh_CN.properties"),
        ("zh", "devise.en.yml", "zh-CN.yml", "devise.zh-CN.yml"),
        ("de", "en.yml", "de-CH.yml", "de.yml"),
        ("pt-BR", "en.yml", "pt.yml", "pt-BR.yml"),
        ("pt-BR", "messages.en.yml", "other.pt_BR.yml", "messages.pt_BR.yml"),
    ],
)
def test_a_language_is_spelt_as_the_project_spells_it(tmp_path, language, source, beside, expected):
    write({tmp_path / beside: ""})
    path, way = tmp_path / source, Direction("en", language)
    assert translated(path, tmp_path, path, format_of(source), way) == tmp_path / expected
