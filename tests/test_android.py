import pytest

from mtrans.errors import UserError
from tests.documents import lines_of, unchanged
from tests.platforms import awkward, by_aapt2, document, written

HEAD = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE resources [<!ENTITY app "Kennel">]>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
"""
MESSAGES = r"""    <!-- The first screen -->
    <string name="hello">Hi, <b>dear</b> <xliff:g id="n" example="Al">%1$s</xliff:g>!</string>
    <string name="quoted">" Don't go "</string> <!-- a button -->
    <string name="long">It\'s a long
        text.\n\nAnd \"more\" of &app; &amp; co\u2026</string>
    <string name="page"><![CDATA[Read <a href=\"https://a.org\">the terms</a> now]]></string>
    <plurals name="dogs">
        <item quantity="one">%d dog</item>
        <item quantity="other">%d dogs</item>
    </plurals>
    <string-array name="days">
        <item>Monday</item>
        <item>?attr/day</item>
    </string-array>
"""
OTHERS = """    <!-- Leave this one -->
    <string name="app_name" translatable="false">The kennel</string>
    <string name="again">@string/hello</string>
    <string name="token"></string>
    <color name="red">#f00</color>
    <string name="pref_key">dark</string>
    <string-array name="theme_values"><item>light</item><item>dark</item></string-array>
"""
SOURCE = f"{HEAD}{OTHERS}{MESSAGES}</resources>\n"


def one(text, attributes=""):
    return f'<resources><string name="a"{attributes}>{text}</string></resources>'


def test_messages_keep_their_bytes_and_other_resources_are_left_to_the_default():
    assert written(SOURCE, "android", unchanged) == f"{HEAD}{MESSAGES}</resources>\n"
    assert lines_of(SOURCE, "android")[:4] == [
        "Hi, <g1>dear</g1> {w2}!",
        "Don't go",
        "It's a long text.",
        'And "more" of {w1} & co…',
    ]


def test_aapt2_reads_what_was_meant(tmp_path):
    read = by_aapt2(written(SOURCE, "android", awkward, "ru"), tmp_path)
    assert read["string/hello"].startswith(f'(styled string) "{awkward("Hi, dear %1$s!")}" b:')
    assert read["string/quoted"] == '" {} "'.format(awkward("Don't go"))
    assert read["string/long"].endswith("\n\n" + awkward('And "more" of Kennel & co…"'))
    assert read["string/page"] == '"' + awkward('Read <a href="https://a.org">the terms</a> now"')
    assert read["array/days"].endswith(f'["{awkward("Monday")}", ?attr/day]')
    forms = [line.partition("=")[0] for line in read["plurals/dogs"].split("\n")[1:]]
    assert forms == ["one", "few", "many", "other"]


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        (r"Go \@home", "@home gehen", r"\@home gehen"),
        ("Really?", "Vraiment\u00a0?", r"Vraiment\u00A0?"),
        ("Half off", "50 % Rabatt", "50 % Rabatt"),
        ("Half or all", "50 % oder 100 %", "Half or all"),  # which aapt2 would refuse
        ("%s percent", "%s %", "%s percent"),  # which would stop the program
        ("%,d dogs", "%d Hunde", "%,d dogs"),
        (r"Dog \ud83d\udc15", "Hund 🐕", "Hund 🐕"),
    ],
)
def test_escapes_and_per_cent_signs(source, translation, expected):
    assert written(one(source), "android", lambda _: translation) == one(expected)


def test_a_partial_translation_is_filled_and_gains_the_declarations_that_it_needs(tmp_path):
    existing = """<resources>
  <string name="quoted"/>
  <!-- mine -->
  <string name="page">@string/long</string>
  <plurals name="dogs">
    <item quantity="few">%d собаки</item>
  </plurals>
  <string name="gone">Старое</string>
</resources>"""
    new = written(SOURCE, "android", target="ru", existing=existing)
    assert new.startswith('<!DOCTYPE resources [<!ENTITY app "Kennel">]>\n<resources xmlns:xliff=')
    assert (
        """
  <!-- mine -->
  <string name="page">@string/long</string>
  <plurals name="dogs">
    <item quantity="one">%d DOG</item>
    <item quantity="few">%d собаки</item>
    <item quantity="many">%d DOGS</item>
    <item quantity="other">%d DOGS</item>
  </plurals>
  <string-array name="days">
    <item>MONDAY</item>"""
        in new
    )
    assert written(SOURCE, "android", {}, "ru", existing=new) == new
    read = by_aapt2(new, tmp_path)
    assert (read["string/quoted"], read["string/gone"]) == ('" DON\'T GO "', '"Старое"')
    assert "string/hello" in read


@pytest.mark.parametrize("existing", ["<resources/>", "<resources><!-- a --></resources>"])
def test_an_empty_translation_is_filled(existing):
    assert '<string name="a">DOG</string>' in written(one("dog"), "android", existing=existing)


def test_places_are_those_of_the_source_as_it_is_written():
    keyed = document(SOURCE, "android", target="ar").keyed
    places = {each.key: each.place for each in keyed}
    assert (places["plurals/dogs.many"], places["array/days.0"]) == ("input:19", "input:22")


@pytest.mark.parametrize(
    ("content", "problem"),
    [("<resources>\n<string></resources>", "2: not valid XML"), ("<manifest/>", "no XML but")],
)
def test_other_xml_is_refused(content, problem):
    with pytest.raises(UserError, match=problem):
        written(content, "android")
