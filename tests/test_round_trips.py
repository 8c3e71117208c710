"""A translator that changes nothing changes no byte, and no translator changes the structure."""

import csv
import io
import json
import re
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import polib
import pytest
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from markdown_it import MarkdownIt

from mtrans import translate_document
from mtrans.formats.registry import format_of
from tests.documents import LETTERS, SAMPLES, Scripted, translated, unchanged
from tests.test_docx import field, run

AWKWARD = [
    *"\"'\\&<>{}%#*_[]()|,;:=-`$!\t",
    "é",
    "狗",
    "\xa0",
    "\u2028",
    "<g1>",
    "\U0010fffd",
    "1.",
    "%s",
]
WORDS = ["dog", "A man", " ", " ", "  ", ". "]


def texts(*more):
    return st.lists(st.sampled_from([*WORDS * 4, *more]), max_size=12).map("".join)


def nested(leaves, *pairs):
    def around(inner):
        pair = st.builds(lambda tags, text: text.join(tags), st.sampled_from(pairs), inner)
        return st.lists(pair | leaves, max_size=3).map("".join)

    return st.recursive(leaves, around, max_leaves=6)


def listed(items, template="{}", between=""):
    return st.lists(items, min_size=1, max_size=3).map(lambda xs: template.format(between.join(xs)))


def csv_of(rows):
    csv.writer(text := io.StringIO()).writerows([["a", "b"], *rows])
    return text.getvalue()


def html_outline(text):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append(tag)
    parser.handle_endtag = found.append
    parser.feed(text)
    return sorted(found)


def markdown_outline(text):
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    inline = (child for block in blocks for child in block.children or [])
    return [b.type for b in blocks], sorted(str(c.attrs.get("href")) for c in inline if c.attrs)


def xliff_outline(text):
    sources = ElementTree.fromstring(text).iter("source")
    targets = list(ElementTree.fromstring(text).iter("target")) or sources
    return [sorted(element.tag for element in top.iterfind(".//*")) for top in targets]


ANY = texts(*AWKWARD, "\n")
IN_XML = texts("&amp;", "&lt;", "\n", "{w1}", "%s")
CUE = listed(nested(texts("&amp;", "- "), ("<i>", "</i>")).map("a {}".format), between="\n")
CUES = listed(CUE.map("1\n00:00:01.000 --> 00:00:02.000\n{}\n".format), between="\n")
INLINE = nested(
    texts(*"&|#`\\", "`a`", "![a](b)"), (" **a", "b** "), ("[", "](x)"), ("<b>", "</b>")
)
BLOCK = st.builds(
    lambda start, lines: start + f"\n{re.sub('[^>]', ' ', start)}".join(lines),
    st.sampled_from(["", "> ", "- ", "> 1. ", "# ", "a|b\n-|-\n"]),
    st.lists(INLINE, min_size=1, max_size=2),
)
# For each format: documents, and their structure as another parser sees it.
FORMATS = {
    "html": (
        nested(IN_XML | st.just("<br><img alt=a>"), ("<p>", "</p>"), ("<a title='a'>", "</a>")),
        html_outline,
    ),
    "markdown": (listed(BLOCK, between="\n\n"), markdown_outline),
    "json": (
        st.dictionaries(ANY, st.lists(ANY | st.integers(), max_size=2), max_size=3).map(json.dumps),
        lambda text: {key: list(map(type, items)) for key, items in json.loads(text).items()},
    ),
    "csv": (
        st.lists(st.tuples(ANY, ANY), max_size=3).map(csv_of),
        lambda text: [row[:1] + row[2:] for row in csv.reader(io.StringIO(text, newline=""))],
    ),
    "srt": (CUES, lambda text: re.findall(r".*-->.*|\n\n|</?\w+>", text)),
    "vtt": (CUES.map("WEBVTT\n\n{}".format), lambda text: re.findall(r".*-->.*|\n\n|<", text)),
    "po": (
        listed(
            texts(*AWKWARD[:-9], "\n").map(lambda t: f'msgid "a{polib.escape(t)}"\nmsgstr ""\n')
        ),
        lambda text: [entry.msgid for entry in polib.pofile(text)],
    ),
    "xliff": (
        nested(IN_XML | st.just("<x/>"), ("<g>", "</g>"), ("<bx/>", "<ex/>")).map(
            "<xliff><file><trans-unit><source>{}</source></trans-unit></file></xliff>".format
        ),
        xliff_outline,
    ),
}


def options(format):
    return {"columns": ["b"]} if format == "csv" else {}


@pytest.mark.parametrize("format", FORMATS)
@given(st.data())
def test_what_is_not_translated_stays(format, data):
    source = data.draw(FORMATS[format][0])
    if format not in ("po", "xliff"):
        source = data.draw(st.sampled_from([source, source.replace("\n", "\r\n")]))
        content = source.encode(data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
        assert translated(content, format, unchanged, **options(format)) == content
    elif format == "po":
        assert all(e.msgstr == e.msgid for e in polib.pofile(translated(source, "po", unchanged)))
    else:
        unit = ElementTree.fromstring(translated(source, "xliff", unchanged))[0][0]
        old, new = ([(e.text or "", *map(ElementTree.tostring, e))] for e in unit)
        assert old == new


@pytest.mark.parametrize("format", FORMATS)
@given(st.data())
def test_no_translation_changes_the_structure(format, data):
    documents, outline = FORMATS[format]
    source, extra, dice = data.draw(st.tuples(documents, ANY, st.randoms(use_true_random=True)))

    def wild(line):
        words = re.split(r"(<[^<>]*>| )", f"{line} {extra} x")
        return "".join(dice.sample(words, len(words) - 1))

    assert outline(translated(source, format, wild, **options(format))) == outline(source)
    real = Scripted(LETTERS, wild).translator()
    assert outline(translate_document(real, source, format, **options(format))) == outline(source)


RUN = st.builds(run, texts("&amp;") | st.just("<w:tab/>"), st.sampled_from(["", "<w:b/>"]))


@given(
    nested(RUN | st.just(field("PAGE", "4")), ('<w:hyperlink w:anchor="a">', "</w:hyperlink>")),
)
def test_each_character_of_a_word_file_keeps_its_formatting(content):
    def characters(file):
        root = etree.fromstring(zipfile.ZipFile(io.BytesIO(file)).read("word/document.xml"))
        return [
            (character, len(text.getparent()[0]), len(list(text.iterancestors())))
            for text in root.iter("{*}t", "{*}tab", "{*}instrText")
            for character in (text.text or "").upper() or "\t" * text.tag.endswith("tab")
            if character != " "
        ]

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        body = f"<w:body><w:p>{content}</w:p></w:body>"
        archive.writestr("word/document.xml", f"<w:document {nsdecls('w')}>{body}</w:document>")
    source = packed.getvalue()
    assert translated(source, "docx", unchanged) == source
    assert characters(translated(source, "docx")) == characters(source)


@pytest.mark.parametrize("name", ["guide.md", "messages.json", "page.html", "talk.srt", "talk.vtt"])
def test_the_samples_come_back_byte_for_byte(name):
    content = (SAMPLES / name).read_bytes()
    assert translated(content, format_of(name), unchanged) == content
