import json
from pathlib import Path

import openstep_plist
import pytest

from mtrans.errors import UserError
from mtrans.formats.reading import Reading, State
from mtrans.formats.registry import read_units
from tests.documents import unchanged
from tests.platforms import awkward, check_with_gnustep, document, written

STRINGS = r"""/* Header */

/* A greeting */
"hello" = "Hello, %@!\nIt is \"%2$lld\" now"; // why

// Short for a key that is its text
"Open it";

bare = Word;
"""


def test_strings_keep_their_comments_and_any_translation_is_read_back(tmp_path):
    assert written(STRINGS, "strings", unchanged) == STRINGS
    new = written(STRINGS, "strings", awkward)
    assert openstep_plist.loads(new) == {
        "hello": awkward("Hello, %@!\n") + awkward('It is "%2$lld" now'),
        "Open it": awkward("Open it"),
        "bare": awkward("Word"),
    }
    check_with_gnustep(new, tmp_path)


def test_strings_in_utf16_are_filled_with_their_comments():
    existing = '/* ru */\r\n\r\nhello = "Да %@ %2$lld";\r\n\r\nbare = "";\r\n'
    new = document(STRINGS, "strings", target="ru", existing=existing.encode("utf-16")).write()
    added = '// Short for a key that is its text\r\n"Open it" = "OPEN IT";\r\n\r\nbare = "WORD"'
    assert new == existing.replace('bare = ""', added).encode("utf-16")


@pytest.mark.parametrize(
    ("content", "format", "problem"),
    [
        ('a = "b";\n"c" = "d"\n"e" = "f";', "strings", "input:2: not an entry"),
        ('a = "b"; /* open', "strings", "input:1: not an entry"),
        ("bplist00", "strings", "compiled"),
        ("[]", "xcstrings", "sourceLanguage"),
        ('{"sourceLanguage": "fr", "strings": {}}', "xcstrings", "from fr"),
        ('{"sourceLanguage": "en", "strings": {\n"a": {"localizations": 1}}}', "xcstrings", ":2: "),
    ],
)
def test_refusals(content, format, problem):
    with pytest.raises(UserError, match=problem):
        written(content, format)


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def new(value):
    return unit(value, "needs_review")


def plural(**forms):
    return {"variations": {"plural": dict(sorted(forms.items()))}}


def counted(text, **forms):
    return text | {"substitutions": {"n": {"argNum": 1, "formatSpecifier": "d", **plural(**forms)}}}


def catalogue(**entries):
    """As Xcode lays it out."""
    data = {"sourceLanguage": "en", "strings": entries, "version": "1.0"}
    text = json.dumps(data, indent=2, separators=(",", " : "), ensure_ascii=False, sort_keys=True)
    return text.replace("{}", "{\n\n    }")


def entry(**languages):
    return {"localizations": languages}


def test_a_catalogue_gains_a_language_in_the_layout_of_xcode():
    dogs = plural(one=unit("One dog"), other=unit("%d dogs"), zero=unit("No dogs"))
    same = {"": {}, "Id": {"shouldTranslate": False}, "Old": {"extractionState": "stale"}}
    source = catalogue(Open={"comment": "A verb"}, dogs=entry(en=dogs, sv=unit("Hundar")), **same)
    many = dict.fromkeys(["one", "few", "many", "other"], new("%d DOGS"))
    assert written(source, "xcstrings", target="ru") == catalogue(
        Open={"comment": "A verb"} | entry(ru=new("OPEN")),
        dogs=entry(en=dogs, ru=plural(zero=new("NO DOGS"), **many), sv=unit("Hundar")),
        **same,
    )


def test_a_catalogue_keeps_what_people_wrote_in_whatever_shape():
    cats = counted(unit("See %#@n@"), one=unit("%arg cat"), other=unit("%arg cats"))
    entries = {
        "a": entry(en=cats, ja=unit("猫%d匹")),
        "b": entry(en=cats),
        "c": entry(ja=unit("c", "new"), en=unit("A hen")),
        "d": entry(en=unit("A cow"), ja=new("牛")),
    }
    filled = document(catalogue(**entries), "xcstrings", lambda line: f"「{line}」", "ja")
    entries["b"] = entry(en=cats, ja=counted(new("「See %#@n@」"), other=new("「%arg cats」")))
    entries["c"] = entry(en=unit("A hen"), ja=new("「A hen」"))
    assert filled.write().decode() == catalogue(**entries)
    assert [each[1:3] for each in filled.unapproved] == [("A cow", "牛")]
    assert written(catalogue(**entries), "xcstrings", {}, "ja") == catalogue(**entries)


def test_an_output_catalogue_follows_its_source_and_keeps_its_languages():
    old = catalogue(a=entry(en=unit("A cow"), de=unit("Kuh"), fr=unit("Vache")), gone={})
    source = catalogue(a=entry(en=unit("A big cow")), Hen={})
    expected = catalogue(
        a=entry(en=unit("A big cow"), de=new("Kuh"), fr=unit("Vache")),
        gone={},
        Hen=entry(de=new("HEN")),
    )
    assert json.loads(written(source, "xcstrings", existing=old)) == json.loads(expected)


def test_a_catalogue_is_a_corpus_of_its_approved_translations(tmp_path):
    dogs = entry(
        en=plural(one=unit("%d dog"), other=unit("%d dogs")),
        de=plural(one=unit("%d Hund"), other=new("%d Hunde")),
    )
    path = Path(tmp_path, "a.xcstrings")
    path.write_text(catalogue(Cow=entry(de=unit("Kuh")), Hen={}, dogs=dogs), "utf-8")
    units = [unit for unit in read_units(path, Reading("de", "en")) if unit.state is State.FINISHED]
    assert [unit[:2] for unit in units] == [("Kuh", "Cow"), ("%d Hund", "%d dog")]
    with pytest.raises(UserError, match="it is in en, de"):
        list(read_units(path, Reading("en", "fr")))


def test_both_spellings_of_an_escape_are_read():
    (message,) = document(r'a = "\U00e9 \u00e9 \\u00e9";', "strings").keyed
    assert message.source == r"é é \u00e9"


@pytest.mark.parametrize(
    ("language", "other", "expected"),
    [("zh", "zh-Hant", "zh-Hans"), ("fr", "fr-CA", "fr"), ("zh-TW", "zh-Hant", "zh-Hant")],
)
def test_a_catalogue_is_not_filled_under_another_script_or_region(language, other, expected):
    dog = {"localizations": {other: unit("Its own")}}
    source = json.dumps({"sourceLanguage": "en", "strings": {"Dog": dog, "Cat": {}}})
    strings = json.loads(written(source, "xcstrings", target=language))["strings"]
    assert strings["Cat"]["localizations"] == {expected: new("CAT")}


def test_a_catalogue_finds_its_source_under_another_spelling():
    strings = {"dog": {"localizations": {"en": unit("A dog")}}}
    source = json.dumps({"sourceLanguage": "en-US", "strings": strings})
    assert '"A DOG"' in written(source, "xcstrings")
