import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyicumessageformat import Parser

from mtrans import UserError, translate_document
from mtrans.formats.document import File
from mtrans.workflows.translate_document import filled
from tests.documents import LETTERS, Fake, Scripted, sample, shouted, translated
from tests.platforms import by_i18next, written


def message(text, translator=shouted, target="de"):
    return json.loads(translated(json.dumps([text]), "json", translator, target))[0]


def test_the_sample():
    assert translated(sample("messages.json"), "json") == (
        '{\n    "title": "A DAY AT THE BEACH",\n    "limit": 3,\n    "icon": "images/dog.png",\n'
        '    "home": {\n        "greeting": "{{name}} WALKS A DOG.",\n'
        '        "tips": ["A GIRL SINGS.", "A BOY\\nAND A DOG SWIM."]\n    },\n'
        '    "dogs": "{count, plural, =0 {THE BEACH IS EMPTY.} one {# DOG SWIMS.} '
        'other {# DOGS SWIM.}}"\n}\n'
    )


def test_notes_and_references_are_no_text():
    source = {
        "@@locale": "en",
        "@a": {"description": "b"},
        "c": {"message": "see $t(some.key) | see $WHO$", "description": "d"},
        "e": {"message": "f", "title": "g", "description": "h"},
    }
    engine = Scripted(LETTERS, str.upper)
    written = json.loads(translate_document(engine.translator(), json.dumps(source), "json"))
    assert written["c"] == {"message": "SEE $t(some.key) | SEE $WHO$", "description": "d"}
    assert sorted(text[0] for text in engine.seen) == [*"fghss"]


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        ("de", "a {n, plural, one {# b} other {# c}}.", "{n, plural, one {A # B.} other {A # C.}}"),
        ("zh", "{n, plural, one {# a} other {# b}}", "{n, plural, other {# B}}"),
        ("cs", "{n, plural, one {# a} other {# b}}",
         "{n, plural, one {# A} few {# B} many {# B} other {# B}}"),
        ("ru", "{n, plural, one {a} other {# b}}",
         "{n, plural, =1 {A} one {# B} few {# B} many {# B} other {# B}}"),
        ("ru", "{n, plural, one {a} other {{n} b}}",
         "{n, plural, =1 {A} one {{n} B} few {{n} B} many {{n} B} other {{n} B}}"),
        ("ru", "{n, plural, one {{x} a} other {{x} {n, number} b}}",
         "{n, plural, =1 {{x} A} " + " ".join(
             form + " {{x} {n, number} B}" for form in ("one", "few", "many", "other")) + "}"),
        ("de", "{n, plural, =1 {a} other {# b}}", "{n, plural, =1 {A} other {# B}}"),
        ("de", "{g, select, m {a} other {b}} c {n, plural, offset:1 one {d} other {e}}",
         "{g, select, m {{n, plural, offset:1 one {A C D} other {A C E}}} "
         "other {{n, plural, offset:1 one {B C D} other {B C E}}}}"),
        ("zh", "{n, plural, other {# a}} {g, select, other {b}} {m, plural, other {# c}}",
         "{g, select, other {{n, plural, other {{m, plural, other {{n, number} A B # C}}}}}}"),
        ("zh", "{n, plural, offset:1 other {# a {g, select, other {b}}}}",
         "{n, plural, offset:1 other {# A {g, select, other {B}}}}"),
        ("de", "#1 {n, plural, one {a} other {b}}", "{n, plural, one {'#'1 A} other {'#'1 B}}"),
        ("de", "on {day, date, short} it's", "ON {day, date, short} IT'S"),
    ],
)  # fmt: skip
def test_icu(target, source, expected):
    assert message(source, target=target) == expected


@pytest.mark.parametrize(
    ("target", "branches", "expected"),
    [
        ("de", "=1{a} other{{n} b}", "=1 {A} other {{n} B}"),
        ("de", "=0{# a} one{a '{n}'} other{b's}", "=0 {# A} one {A '{n}'} other {B'S}"),
        ("fr", "=1{a} other{{n} b}", "=0 {{n} B} =1 {A} many {{n} B} other {{n} B}"),
        ("ru", "=1{a} other{{n} b}", "one {{n} B} few {{n} B} many {{n} B} other {{n} B}"),
        ("ru", "=1{{n} a} other{{n} b}", "=1 {{n} A} few {{n} B} many {{n} B} other {{n} B}"),
    ],
)
def test_flutter_takes_one_for_an_exact_1_and_has_no_quoting(target, branches, expected):
    source = json.dumps({"@@locale": "en", "a": f"{{n, plural, {branches}}}"})
    written = json.loads(translated(source, "arb", target=target))
    assert written == {"@@locale": target, "a": f"{{n, plural, {expected}}}"}


def test_paths_and_names_are_no_text():
    kept = {"a": "about/team", "b": "/about", "c": "#0af", "menuIcon": "dog", "slug": "big-dog"}
    kept |= {"type": "generated-index", "f": "en-US", "g": "_blank", "h": "btn btn-primary"}
    kept |= {"className": "card wide", "rowClass": "p-2 md:flex", "lang": "en", "layout": "wide"}
    texts = {"d": "on/off", "e": "Import/Export", "dayNight": "day/night", "icon": "icon"}
    texts |= {"i": "read-only mode", "noClass": "not in a class", "display": "Screen"}
    written = json.loads(translated(json.dumps(kept | texts), "json"))
    assert written == kept | {key: text.upper() for key, text in texts.items()}


def test_only_the_names_and_descriptions_of_a_web_manifest_are_text():
    source = {"name": "a", "start_url": ".", "categories": ["b"], "shortcuts": [{"name": "c"}]}
    written = json.loads(translated(json.dumps(source), "json"))
    assert written == source | {"name": "A", "shortcuts": [{"name": "C"}]}


def test_many_choices_are_not_multiplied():
    source = " a ".join(["{g, select, m {b} other {c}}"] * 12)
    assert message(source).count("select") == 12


def test_an_apostrophe_hides_no_placeholder():
    assert message("the {x}", lambda _: "l'{x}") == "l’{x}"
    assert message("the {x, number}", lambda _: "l'{w1}") == "l''{x, number}"


@given(st.text("a'#<", min_size=1, max_size=8))
def test_a_translation_stays_text_in_a_branch(text):
    written = message("{n, plural, one {b} other {b}}", lambda _: text)
    assert Parser().parse(written)[0]["options"] == {"one": [text], "other": [text]}


def test_escapes_are_kept_as_a_style():
    assert translated('["caf\\u00e9"]', "json") == '["CAF\\u00c9"]'
    assert translated('["café", "\\ud800"]', "json") == '["CAFÉ", "\\ud800"]'


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ('{\n"a": "b"\n"c": 1}', "input:3: not valid JSON"),
        ('[\n"{n, plural, one {a}"]', "input:2: not a valid ICU"),
        ("[" * 5000 + "]" * 5000, "nested too deeply"),
    ],
    ids=["json", "icu", "depth"],
)
def test_refusals(source, problem):
    with pytest.raises(UserError, match=problem):
        translated(source, "json")


def test_each_message_has_its_key_and_an_outdated_one_is_translated_again():
    file = File("en.json", b'{"a": {"b": "A dog", "c": ["A cat"]}, "d": "A hen"}', Fake().direction)
    existing = file._replace(name="de.json", content=b'{"a": {"b": "Hund", "c": ["Katze"]}}')
    document = filled(Fake(), file._replace(existing=existing, outdated={"a.c.0"}), "json")
    assert [(one.key, one.source, one.existing, len(one.segments)) for one in document.keyed] == [
        ("a.b", "A dog", "Hund", 0),
        ("a.c.0", "A cat", "Katze", 1),
        ("d", "A hen", None, 1),
    ]
    assert json.loads(document.write()) == {"a": {"b": "Hund", "c": ["A CAT"]}, "d": "A HEN"}


DOGS = '{"dog_zero": "No dogs", "dog_one": "One dog", "dog_other": "{{count}} dogs"}'


@pytest.mark.parametrize(
    ("source", "language", "keys"),
    [
        (DOGS, "ar", "dog_zero dog_one dog_two dog_few dog_many dog_other"),
        (DOGS, "ja", "dog_zero dog_other"),
        ('{"a_one": "Dog", "b": "Hen", "a_other": "Dogs"}', "ja", "b a_other"),
        ('{"a_ordinal_two": "Second", "a_ordinal_other": "Next"}', "de", "a_ordinal_other"),
        ('{"a_one": "Sit", "a_two": "Beg", "a_other": "Run"}', "ru", "a_one a_two a_other"),
        ('{"kind_other": "Other"}', "ru", "kind_other"),
    ],
)
def test_the_plurals_of_i18next_have_the_forms_of_the_target(source, language, keys):
    assert list(json.loads(translated(source, "json", target=language))) == keys.split()


def test_i18next_finds_a_form_for_each_count():
    new = written(DOGS, "json", target="ru", existing='{"dog_few": "{{count}} собаки"}')
    expected = ["NO DOGS", "2 собаки", "5 DOGS", "21 DOGS"]
    assert by_i18next(new, "ru", "dog", 0, 2, 5, 21) == expected


def test_a_source_may_have_a_form_that_its_language_lacks():
    source = json.dumps(dict.fromkeys(["online_one", "online_many", "online_other"], "Online"))
    keys = list(json.loads(translated(source, "json", target="pl")))
    assert keys == ["online_one", "online_few", "online_many", "online_other"]
