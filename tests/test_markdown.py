import pytest

from tests.documents import lines_of, sample, translated


def test_the_sample():
    german = {
        "A day at the beach": "Ein Tag am Strand",
        "A man in a <g1>red shirt</g1> walks a dog on <g2>the beach</g2>.": (
            "Am <g2>Strand</g2> führt ein Mann im <g1>roten Hemd</g1> einen Hund aus."
        ),
        "A girl sings.": "Ein Mädchen singt.",
        "A boy types {w1} on a computer.": "Ein Junge tippt {w1}.",
        "Two women sit on a bench.": "Zwei Frauen sitzen.",
        "Animal": "Tier",
        "Place": "Ort",
        "A dog": "Ein Hund",
        "the water": "das Wasser",
        "A brown dog": "Ein brauner Hund",
    }
    assert translated(sample("guide.md"), "markdown", german) == (
        "---\nslug: a-day-at-the-beach\n---\n\n# Ein Tag am Strand\n\n"
        'Am [Strand](https://example.org/beach "A beach") führt ein Mann im\n'
        "**roten Hemd** einen Hund aus.\n\n"
        "- Ein Mädchen singt.\n  - Ein Junge tippt `walk --dog`.\n\n> Zwei Frauen sitzen.\n\n"
        "| Tier | Ort |\n|---|--:|\n| Ein Hund | das Wasser |\n\n"
        '```python\nprint("A dog swims.")\n```\n\n![Ein brauner Hund](dog.png)\n'
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("> - a b\r\n>   c d\r\n", "> - A B\r\n>   C D\r\n"),
        ("---\ra: b\r---\rc\r", "---\ra: b\r---\rC\r"),
        ("a\n===\n## b ##\n", "A\n===\n## B ##\n"),
        ("[a] [b][] [c][a]\n\n[a]: x\n[b]: y\n", "[A][a] [B][b] [C][a]\n\n[a]: x\n[b]: y\n"),
        ("[![a](x)](y) <http://b> http://c/d_e.", "[![A](x)](y) <http://b> http://c/d_e."),
        ("a | a\n-|-\nb \\| c | `d\\|e` f\n", "A | A\n-|-\nB \\| C | `d\\|e` F\n"),
        ("a \\*b\\* &lt;1 c_d", "A \\*B\\* &lt;1 C_D"),
        ("a.  \nb <kbd>c</kbd> <b>d</b>", "A.  \nB <kbd>c</kbd> <b>D</b>"),
        ("<div title='a'>\nb\n</div>\n\n    c\n", "<div title='A'>\nB\n</div>\n\n    c\n"),
        ("- [x] a[^n]\n\n[^n]: b c\n[^m]: d e\n", "- [x] A[^n]\n\n[^n]: B C\n[^m]: D E\n"),
        ("> [!note]\n> a\n\n:::tip\nb\n:::\n", "> [!note]\n> A\n\n:::tip\nB\n:::\n"),
        ("# a {#b}\n\nc $x_i$ {{ d }} :dog:\n", "# A {#b}\n\nC $x_i$ {{ d }} :dog:\n"),
        ("a\n\n$$\nx\n$$\n", "A\n\n$$\nx\n$$\n"),
    ],
)
def test_only_text_changes(source, expected):
    assert translated(source, "markdown") == expected


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("a", "# b", "\\# b"),
        ("a", "1. b", "1\\. b"),
        ("# a", "1. b", "# 1. b"),
        ("a", "*b* [c](d) <script>", "\\*b\\* \\[c\\](d) &lt;script>"),
        ("a", "[b]: c", "\\[b\\]: c"),
        ("a|\n-|", "b|c", "b\\|c|\n-|"),
        ("![a](x)", "b]", "![b\\]](x)"),
        ("**a** b", "<g1>“狗”</g1>的", "<strong>“狗”</strong>的"),
    ],
)
def test_a_translation_stays_text(source, translation, expected):
    assert translated(source, "markdown", lambda _: translation) == expected


def test_a_rule_at_the_top_is_no_front_matter():
    assert lines_of("---\n\na\n\n---\n", "markdown") == ["a"]
