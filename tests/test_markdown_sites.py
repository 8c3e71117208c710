"""Markdown as site generators read it. «» shows what is translated, and what together."""

import re
from pathlib import Path

import pytest

import mtrans
from mtrans import Translator
from tests.documents import Fake, lines_of, translated
from tests.test_translate_files import write

MKDOCS = [
    '!!! warning "«Hot»"\n\n    «a\n    b»\n\n        code\n\n    ??? note\n        - «c»\n\n«d»',
    '- «a»\n\n    === "«One»"\n\n        «b»\n\n    ===+ "«Two»"\n        «c»\n\n!!! tip',
    '> !!! note "«note»"\n>     «a»\n',
    "/// note | «Title»\n    attrs: {a: b}\n\n«a»\n///\n",
    "::: shop.Garden\n    options:\n      show_source: false\n",
    "## «The garden» { #garden }\n\n«[Buy](a.md){ .button target=_blank } now»\n{: .wide }",
    '![«A dog»](a.png){ width="3" align=left }',
    "«a»[^b]\n\n[^b]:\n    «c»\n\n    «d»\n[^e]: «f\n    g»",
    "«One»\n«Two»\n:   «a»\n\n    «b»\n: «c»",
    "a.  «one»\nb.  «two»",
    '«a»\n--8<-- "some file.md"\n«b»\n\n--8<--\none file\n--8<--\n\n{* some file *}\n\n[TOC]',
    "«a»\n$$\nx y\n\nz w\n$$\n\\[\nx y\n\\]\n\\begin{align}\nx y\n\\end{align}\n«b \\(x y\\) c»",
    "*[CPU]: «The processor»",
    "«Press ++ctrl+del++ or see [`a`][shop.a] and [b][shop.b], ==now==.»",
    "<figure markdown>\n![«a»](b)\n<figcaption>«c»</figcaption>\n</figure>",
    '<div markdown="1">«*a* b»</div>',
    "«a»|«b»\n-|-\n«`c | d` or $e|f$»|:x:",
    "||«a»|«b»\n:--|--|--|--\n«c»|«d»",
    '«a <img alt="«b»"> <code>&#45;c</code> <span translate="no">d <span>e</span> f</span>»',
]
HUGO_AND_JEKYLL = [
    "{{< code-toggle >}}\nsome: thing\n{{< /code >}}\n«a»",
    "{{< tab >}}\n    «a»\n\n    «b»\n{{< /tab >}}\n\n    c d\n{% raw %}\n    e f\n{% endraw %}",
    "````{admonition} «A dog»\n:class: tip\n\n«a»\n```\nb\n```\n````\n```{tip}\n```\n«c»",
    '<div markdown="1">«a\nb»\n</div>\n\n«Author(s)»\n\n«$ 5 a month»',
    "«a»\n\n{{< highlight go >}}\nfor a in b:\n\n    c d\n{{< /highlight >}}\n«e»",
    '{{< tab lang="yaml" >}}\nsome: thing\n{{< /tab >}}',
    '{{% note kind="a b" %}}\n«a\nb»\n{{% /note %}}\n{{< figure\n  src="a b" >}}\n«A dog»',
    '«See [a]({{< ref "b c" >}}) and [d]({{ site.url }}/e).»\n\n[f]: {% link g h.md %}',
    '«a {{< term id="b" >}} c {{% em %}}d{{% /em %}} e»',
    "{% if a %}«one»{% else %}«two»{% endif %}\n{% highlight ruby %}\nputs a\n{% endhighlight %}",
    "«a {% raw %}`{{ b }}`{% endraw %} c `{% comment %}` d»\n\n«e `{% endcomment %}`»",
    "| «a» | «b {{ c | upcase }}» |\n| «d» | «e» |",
    "---\n---\n«a»\n\n---\n",
    '\n---\n\n# b\ntitle: «A dog»\ndescription: "«A cat»"\nmenu:\n  title: c d\n---\n',
    '+++\ntitle = "«A dog»"\nslug = "a dog"\n[menu]\ntitle = "c d"\n+++\n',
    '{\n"slug": "a dog",\n\n"draft": true\n}\n\n«a»',
]
MDX = [
    "export const a = {\n  b: 'c d',\n\n  e: 1,\n};\n\n«export the file»",
    "«a {b + c} d {/* e f */} g»\n\n{items.map((item) => (\n\n  <b>{item}</b>\n))}",
    '<Tabs>\n  <Tab label="«One»" on={() => a > b}>\n    «a»\n    - «b»\n  </Tab>\n</Tabs>',
    "<Tab>\n      «a»\n      ```js\n      b c\n      ```\n</Tab>",
    '<Card\n  {...rest}\n  description="«A dog»"\n\n  title={a}\n/>',
    "<Select>\n  «a»\n</Select>",
    "«a <Ui.Icon a={{b: 1}} /> c»",
    "<CodeBlock>\nc d\n</CodeBlock>\n\n<>\n«e»\n</>",
    ":::tip[«A *dog*»]\n«a»\n:::\n\n:::note «A cat»\n\n«b»\n\n:::",
]
IMPORT = "import {\n  A,\n} from './a';\n\n"


@pytest.mark.parametrize("page", [*MKDOCS, *HUGO_AND_JEKYLL, *(IMPORT + page for page in MDX)])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_prose_is_translated_and_code_is_not(page, line_end):
    def outside_tags(line):
        return re.sub(r"^(<x\d/>)?(.*?)(<x\d/>)?$", r"\1«\2»\3", line)

    page = page.replace("\n", line_end)
    assert translated(re.sub("[«»]", "", page), "markdown", outside_tags) == page


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("---\ntitle: a\n---\n", 'b: "c"', '---\ntitle: "b: \\"c\\""\n---\n'),
        ("---\ntitle: a\n---\n", "No", '---\ntitle: "No"\n---\n'),
        ("---\nsummary: >\n  a\nb: c\n---\n", "d", '---\nsummary: "d"\nb: c\n---\n'),
        ("a", "{{ b }} {% c", "\\{\\{ b }} \\{% c"),
        (f"{IMPORT}a", "b <3 {c}", f"{IMPORT}b &lt;3 \\{{c}}"),
        (":::tip[a]", "b]", ":::tip[b\\]]"),
        ("a", "!!! b", "\\!!! b"),
        ("a <sup>[b](c)", "d: <x1/><g2>e</g2> *", "d: <sup>[e](c) *"),
    ],
)
def test_a_translation_stays_text(source, translation, expected):
    assert translated(source, "markdown", lambda _: translation) == expected


def test_components_that_follow_each_other_hold_a_text_each():
    page = f"{IMPORT}<Tab>a</Tab>\n<Tab>b</Tab>\n\n<Link>c</Link> d"
    assert lines_of(page, "markdown") == ["<g1>a</g1>", "<g1>b</g1>", "<g1>c</g1> d"]


def test_a_role_has_its_words_translated():
    page = "{ref}`a b <c>` {menuselection}`d --> e` {ref}`f` {py:func}`g`"
    assert translated(page, "markdown") == page.replace("a b", "A B").replace("d --> e", "D --> E")


def test_a_number_gets_an_id_only_if_that_changes():
    assert translated("## 1,500", "markdown", lambda _: "1.500") == "## 1.500"
    assert translated("## 1,500", "markdown", lambda _: "1 500") == '## <a id="1500"></a>1 500'


def test_a_formula_is_one_word():
    assert lines_of("H~2~O and x<sup>n</sup>", "markdown") == ["H<g1>2</g1>O and x<g2>n</g2>"]
    assert (
        translated("**S**ave", "markdown", {"<g1>Save</g1>": "<g1>Sichern</g1>"}) == "**S**ichern"
    )


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("# Dog\n## Dog\n", '# Hund\n## <a id="dog_1"></a><a id="dog-1"></a>Hund\n'),
        ("# Dog\n[](#dog)", '# <a id="dog"></a>Hund\n[](#dog)'),
        ("Dog `a.b`\n---\n", '<a id="dog-ab"></a>Hund `a.b`\n---\n'),
        ("## Dog & é", '## <a id="dog-e"></a><a id="dog--é"></a>Hund & é'),
        (
            "<h2 a><b>Dog</b></h2>\n\n## Dog",
            '<h2 a><a id="dog"></a><b>Hund</b></h2>\n\n## <a id="dog"></a><a id="dog-1"></a>Hund',
        ),
        ('<h2 id="a">Dog</h2><h3>Cat</h3>', '<h2 id="a">Hund</h2><h3>Cat</h3>'),
        ("## Dog {: #a }\n## Cat\n", "## Hund {: #a }\n## Cat\n"),
        ("import A from '@site/a'\n\n## Dog", "import A from '@site/a'\n\n## Hund \\{#dog}"),
        ("+++\n+++\n# Dog\n## Dog {.a}", "+++\n+++\n# Hund {#dog}\n## Hund {#dog-1 .a}"),
    ],
)
def test_a_heading_keeps_its_id(page, expected):
    assert translated(page, "markdown", lambda line: line.replace("Dog", "Hund")) == expected


@pytest.mark.parametrize(
    ("settings", "name", "expected"),
    [
        ("mkdocs.yml", "a.md", '# <a id="dog"></a>«Dogs»\n\n    cat\n'),
        ("hugo.toml", "a.md", "# «Dogs» {#dog}\n\n    cat\n"),
        ("docusaurus.config.js", "a.md", "# «Dogs»\n\n    «cat»\n"),
        ("other", "a.mdx", "# «Dogs»\n\n    «cat»\n"),
    ],
)
def test_the_site_is_known_by_its_settings(cli, monkeypatch, settings, name, expected):
    monkeypatch.setattr(
        Translator, "load", lambda *_, **__: Fake({"Dog": "«Dogs»", "cat": "«cat»"})
    )
    write({f"site/{settings}": "", f"site/docs/{name}": "# Dog\n\n    cat\n"})
    mtrans.translate("model", "site/docs", "de")
    assert Path("de", name).read_text("utf-8") == expected
