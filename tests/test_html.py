import re

import pytest

from mtrans import UserError
from mtrans.workflows.translate_document import translate_document
from tests.documents import LETTERS, Scripted, lines_of, sample, translated


def test_the_sample_page():
    german = {
        "A day at the beach": "Ein Tag am Strand",
        "A red car": "Ein rotes Auto",
        "two dogs": "zwei Hunde",
        "a woman": "eine Frau",
        "A man in a <g1>red shirt</g1> walks a dog on the beach.": (
            "Ein Mann im <g1>roten Hemd</g1> führt am Strand einen Hund aus."
        ),
        "A girl wears a {w1} hat & a skate\xadboard.": "Ein Kind trägt {w1}-Hut & Skateboard.",
        "A brown dog": "Ein brauner Hund",
    }
    assert translated(sample("page.html"), "html", german) == (
        '<!DOCTYPE html>\n<html lang="de">\n'
        "<head><title>Ein Tag am Strand</title><style>p { color: red }</style></head>\n<body>\n"
        "<ul><li>Ein rotes Auto</li><li>zwei Hunde</li><li>eine Frau</li></ul>\n"
        "<p>Ein Mann im <b>roten Hemd</b> führt am\n   Strand einen Hund aus.</p>\n"
        '<p>Ein Kind trägt <span translate="no">Happy Dog</span>-Hut &amp; Skateboard.</p>\n'
        "<pre><code>A dog swims.</code></pre>\n"
        '<img src="dog.png" alt="Ein brauner Hund">\n'
        '<script>let text = "A dog swims.";</script>\n</body>\n</html>\n'
    )


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("a <b\n  class=x>dog</b> &lt;g1&gt; AT&T", "A <b\n  class=x>DOG</b> &lt;g1&gt; AT&amp;T"),
        ("a <img alt=dog title='it \"is\"'> b", "A <img alt=\"DOG\" title='IT &quot;IS&quot;'> B"),
        ("<p translate=no>a<p>b", "<p translate=no>a<p>B"),
        ("<ul><li class=notranslate>a<li>b</ul>c", "<ul><li class=notranslate>a<li>B</ul>C"),
        (
            "<div translate=no>a<p translate=yes>b</p>c",
            "<div translate=no>a<p translate=yes>B</p>c",
        ),
        ("a <q lang=fr>oui</q> <i lang=en>b</i>", 'A <q lang=fr>oui</q> <i lang="de">B</i>'),
        ("<meta name=description content=a>", '<meta name=description content="A">'),
        ("<table><td translate=no><b>a<tbody>b", "<table><td translate=no><b>a<tbody>B"),
        (
            "<table><thead translate=no><th>a<tbody><td>b",
            "<table><thead translate=no><th>a<tbody><td>B",
        ),
        ('<a title="a x&copy=2 &copy &notit">', '<a title="A x&copy=2 © &amp;NOTIT">'),
        ("<meta name=robots content=all><input value=a>", None),
        ("<textarea><b>a</textarea><![if a]><?php b ?><!-- c -->", None),
        ("{% if a > b %}a {{ name }}{% endif %}", "{% if a > b %}A {{ name }}{% endif %}"),
    ],
)
def test_only_text_changes(page, expected):
    assert translated(page, "html") == (expected or page)


@pytest.mark.parametrize(
    ("page", "lines"),
    [
        ("run <code>ls <b>-l</b></code> now", ["run {w1} now"]),
        ("a <svg><title>b</title></svg> c", ["b", "a {w1} c"]),
        ("<a href=1>Home</a> | <a href=2>News</a>", ["<g1>Home</g1> |", "<g1>News</g1>"]),
        ("<a href=1>Home</a> or <a href=2>News</a>", ["<g1>Home</g1> or <g2>News</g2>"]),
        ("A man walks<br>a dog.<br>\nIt barks.", ["A man walks<br1/>a dog.", "It barks."]),
        ("<b>Note: </b>a <i>b", ["<g1>Note:</g1> a <x2/>b"]),
    ],
)
def test_what_makes_a_sentence(page, lines):
    assert lines_of(page, "html") == lines


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        ("<g2>y</g2> {w3} <g1>x</g1>", "<i>y</i> <kbd>c</kbd> <b>x</b>"),
        ("<script><g1>x</g1><g2>y</g2>{w3}", "&lt;script&gt;<b>x</b><i>y</i><kbd>c</kbd>"),
        ("<g1>x <g2>y</g1> z</g2> {w3}", "<b>a</b> <i>b</i> <kbd>c</kbd>"),
        ("</g1>x<g1> <g2>y</g2> {w3}", "<b>a</b> <i>b</i> <kbd>c</kbd>"),
        ("<g1>x</g1> <g2>y</g2>", "<b>a</b> <i>b</i> <kbd>c</kbd>"),
        (" ", "<b>a</b> <i>b</i> <kbd>c</kbd>"),
    ],
)
def test_whatever_the_translator_writes_the_markup_is_the_sources(translation, expected):
    found = translated("<b>a</b> <i>b</i> <kbd>c</kbd>", "html", lambda _: translation)
    assert found.replace(" ", "") == expected.replace(" ", "")


@pytest.mark.parametrize(
    ("page", "line", "translation", "expected"),
    [
        ("<u>P</u>rint", "<g1>Print</g1>", "<g1>Drucken</g1>", "<u>D</u>rucken"),
        ("E<u>x</u>it", "<g1>Exit</g1>", "<g1>Boxen</g1>", "Bo<u>x</u>en"),
        ("un<b>like</b>ly", "<g1>unlikely</g1>", "<g1>kaum</g1>", "<b>kaum</b>"),
        ("<a>car</a>s go", "<g1>cars</g1> go", "<g1>Autos</g1> da", "<a>Auto</a>s da"),
        ("dic<wbr>tion", "diction<x1/>", "Stil<x1/>", "Stil<wbr>"),
        ("<b>Home</b>News", "<g1>Home</g1>News", "<g1>Heim</g1>Neu", "<b>Heim</b>Neu"),
        ("dog<sup>1</sup>", "dog<g1>1</g1>", "Hund <g1>1</g1>", "Hund<sup>1</sup>"),
    ],
)
def test_a_word_with_tags_inside_is_translated_whole(page, line, translation, expected):
    assert translated(page, "html", {line: translation}) == expected


def test_the_model_never_sees_inside_a_formula():
    engine = Scripted(LETTERS, lambda text: text.replace("of", "von").replace("hot", "warm"))
    page = "20 m<sup>2</sup> of hot H<sub>2</sub>O"
    found = translate_document(engine.translator(), page, "html")
    assert found == "20 m<sup>2</sup> von warm H<sub>2</sub>O"
    assert not any("H" in text for text in engine.seen)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<html><p>a<pre><code>b", '<html dir="rtl"><p>A<pre dir="ltr"><code>b'),
        ("<html dir=ltr><p lang=fr>a<p>b", '<html dir="rtl"><p dir="ltr" lang=fr>a<p>B'),
        ("<p>a <b>b</b></p><p dir=auto>c", '<p dir="rtl">A <b>B</b></p><p dir=auto>C'),
        ('<html dir="{{ way }}">a', '<html dir="{{ way }}">A'),
    ],
)
@pytest.mark.parametrize("language", ["ar", "he", "pa-Arab"])
def test_a_page_runs_the_way_of_its_language(page, expected, language):
    assert translated(page, "html", target=language) == expected


def test_a_page_keeps_its_encoding():
    page = '<meta charset="windows-1252"><p>café'
    assert translated(page.encode("cp1252"), "html").endswith("CAFÉ".encode("cp1252"))
    assert translated(page, "html").endswith("CAFÉ")
    chinese = translated(page.encode("cp1252"), "html", {"café": "咖啡"})
    assert chinese == page.replace("café", "&#21654;&#21857;").encode()


@pytest.mark.parametrize("end", ["<!-- a", "<script>a", "<a href='b>c"])
def test_what_would_swallow_the_rest_of_the_page_is_refused(end):
    with pytest.raises(UserError, match=r"input:2: .* never ends"):
        translated(f"<p>a\n{end}\n<p>d", "html")


def test_a_real_model_keeps_the_elements(translator):
    page = sample("page.html")
    german = translate_document(translator, page, "html")
    assert "A man in" not in german
    assert re.findall(r"</?\w+", german) == re.findall(r"</?\w+", page)


def test_an_unknown_format_is_refused():
    with pytest.raises(UserError, match="Choose from text, po, xliff"):
        translated("a", "rtf")
