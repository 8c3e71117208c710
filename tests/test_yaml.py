from pathlib import Path

import pytest
import yaml

from mtrans.errors import UserError
from tests.documents import marked, unchanged
from tests.platforms import awkward, by_rails, by_symfony, written

RAILS = """# Top
en:
  # A greeting
  hello: Hello %{name}  # why
  single: 'It''s here'
  base: &base
    save: Save it
    quit: Quit it
  form:
    <<: *base
    quit: Leave it
  again: :hello
  dogs:
    zero: No dogs
    one: One dog
    other: "%{count} dogs"
  kinds: {male: A man, other: Someone else}
  block: |
    First line.

    Second line.
  folded: >-
    A long text that goes
    on and on here.
  date:
    order: [year, month, day]
    day_names:
    - Sunday
    - Monday
"""


def test_rails_reads_what_was_meant(tmp_path):
    assert written(RAILS, "yaml", unchanged) == RAILS.replace("en:", "de:")
    new = written(RAILS, "yaml", awkward, "ru")
    assert "# why\n" in new and "block: |\n" in new and "folded: >-\n" in new
    assert by_rails(new, tmp_path)["ru"] == {
        "hello": awkward("Hello %{name}"),
        "single": awkward("It's here"),
        "base": {"save": awkward("Save it"), "quit": awkward("Quit it")},
        "form": {"save": awkward("Save it"), "quit": awkward("Leave it")},
        "again": "hello",
        "dogs": {"zero": awkward("No dogs")}
        | dict.fromkeys(["one", "few", "many", "other"], awkward("%{count} dogs")),
        "kinds": {"male": awkward("A man"), "other": awkward("Someone else")},
        "block": f"{awkward('First line.')}\n\n{awkward('Second line.')}\n",
        "folded": awkward("A long text that goes on and on here."),
        "date": {
            "order": ["year", "month", "day"],
            "day_names": [awkward("Sunday"), awkward("Monday")],
        },
    }


@pytest.mark.parametrize("text", ["no", "Null", "1,5", "a: b", "a #b", "a:", "a, b", "- a", "~"])
def test_a_translation_stays_a_string(text):
    new = written("a: Some words\nb: [Some words]", "yaml", lambda _: text)
    assert yaml.safe_load(new) == {"a": text, "b": [text]}


def test_a_partial_translation_is_filled_in_its_own_layout():
    existing = """ru:
    single: "" # to do
    base: {save: Да}
    dogs: Собаки
    kinds:
    block: Одна строка
        # mine
    date:
        day_names: [Вс]
"""
    new = written(RAILS, "yaml", target="ru", existing=existing)
    assert (
        new
        == """ru:
    # A greeting
    hello: HELLO %{name}  # why
    single: "IT'S HERE" # to do
    base: {save: Да, "quit": "QUIT IT"}
    form:
      <<: {"save": "Да"}
      quit: LEAVE IT
    again: :hello
    dogs: Собаки
    kinds: {male: A MAN, other: SOMEONE ELSE}
    block: Одна строка
        # mine
    folded: >-
      A LONG TEXT THAT GOES ON
      AND ON HERE.
    date:
        order: [year, month, day]
        day_names: [Вс, "MONDAY"]
"""
    )
    assert written(RAILS, "yaml", {}, "ru", existing=new) == new


@pytest.mark.parametrize("existing", ["ja:\n", "ja: {}\n", "--- {}\n", "# Nothing yet\n"])
def test_an_empty_translation_is_filled(existing):
    new = yaml.safe_load(written(RAILS, "yaml", target="ja", existing=existing))
    assert new == yaml.safe_load(fresh := written(RAILS, "yaml", target="ja"))
    assert list(new["ja"]["dogs"]) == ["zero", "other"]
    assert written(RAILS, "yaml", {}, "ja", existing=fresh) == fresh


def test_the_locale_is_the_one_that_rails_will_look_for():
    source = "en:\n  a: Dog\nfr:\n  a: Chien\n"
    assert written(source, "yaml", target="no") == '"no":\n  a: DOG\n'
    assert written(source, "yaml", output=Path("de-AT.yml")) == "de-AT:\n  a: DOG\n"
    existing = "it:\n  a: Cane\nde-CH:\n"
    assert written(source, "yaml", existing=existing) == f"{existing}  a: DOG\n"


def test_symfony_takes_a_key_with_dots_for_nested_ones():
    source = "menu:\n    open: Open it\n    more:\n        a: Dog\n    close: Close it\n"
    existing = "menu.open: Öffnen\nmenu.more.a: Hund\n"
    assert written(source, "yaml", existing=existing) == "menu:\n    close: CLOSE IT\n" + existing
    assert (
        written("a.b: Dog\na.c: Cat", "yaml", existing="a: {b: Hund}\n")
        == "a.c: CAT\na: {b: Hund}\n"
    )


@pytest.mark.parametrize(
    ("language", "one", "expected"),
    [
        ("ru", "%count% dog", ["1 dog", "5 dogs", "21 dog"]),
        ("ar", "A dog", ["A dog", "5 dogs", "21 dogs"]),
        ("ru", "one: A dog", ["A dog", "5 dogs", "21 dogs"]),
    ],
)
def test_symfony_finds_a_form_for_each_count(language, one, expected, tmp_path):
    new = written(f"dogs: '{one}|%count% dogs'\nmenu: {{yes: Yes}}", "yaml", awkward, language)
    read = by_symfony(new, tmp_path, language, 1, 5, 21)
    assert [read[key] for key in ("1", "5", "21", "menu.yes")] == [
        *map(awkward, [*expected, "Yes"])
    ]


@pytest.mark.parametrize(
    ("source", "existing", "problem"),
    [
        ("a: b\nc: [d", None, "not valid YAML"),
        ("a: *b", None, "no anchor"),
        ("a: b\n---\nc: d", None, "input:3: .* one YAML document"),
        ("fr:\n  a: Chien", None, "from fr"),
        ("en:\n  a: Dog", "fr:\n  a: Chien", "into fr"),
        ("en:\n  a: Dog", "a: Hund", "only one of it and input"),
        ("a:\n  b: Dog", "a: Hund", "has an object here"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "b: c",
            "too much",
        ),
    ],
)
def test_refusals(source, existing, problem):
    with pytest.raises(UserError, match=problem):
        written(source, "yaml", existing=existing)


def test_symfony_needs_no_interval_where_a_form_is_for_one_alone():
    new = written("a: 'one: A dog|some: %count% dogs'", "yaml", marked)
    assert new == "a: '«A dog»|«%count% dogs»'"
