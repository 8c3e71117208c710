"""What stays in the source language is counted, whatever the cause."""

import io
import os
import zipfile
from pathlib import Path

import pytest

import mtrans
from mtrans import Translator, UserError
from tests.documents import Fake, lines_of, shouted, translated
from tests.helpers import FROZEN
from tests.test_docx import run, with_paragraph
from tests.test_translate_files import tree, write


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(Translator, "load", lambda *_, **__: Fake())


@pytest.mark.parametrize("options", [{}, {"as_json": True}, {"format": "md"}, {"review": "r.tsv"}])
def test_what_the_translator_gives_back_is_counted(cli, monkeypatch, options):
    monkeypatch.setattr("mtrans.tokenizers.subwords.Subwords.decode", lambda *_: "the Dog")
    left = ["The dog.", "The man buys a hat. The dog!", "Собака бежит."]
    write({"a.txt": "\n\n".join([*left, "The man.", "https://example.org 3", "Acme"])})
    summary = mtrans.translate(FROZEN, "a.txt", "b.txt", protect="Acme", **options)
    assert summary.untranslated == len(left)


def test_strict_fails_once_all_is_written(cli):
    write({"good.txt": "The man buys a hat.\n", "bad.txt": "Собака\n"})
    assert cli("translate", FROZEN, "good.txt", "--strict")[::2] == (0, "")
    assert cli("translate", FROZEN, "bad.txt")[0] == 0
    status, out, err = cli("translate", FROZEN, "bad.txt", "--strict")
    assert (status, out) == (1, "Собака\n")
    assert "Left untranslated: 1" in err
    with pytest.raises(UserError, match="Left untranslated: 1"):
        mtrans.translate(FROZEN, "bad.txt", "out.txt", strict=True)
    assert Path("out.txt").read_text("utf-8") == "Собака\n"


@pytest.mark.parametrize(
    ("name", "source", "count"),
    [
        ("a.md", "> <div>\n> A dog\n> </div>\n", 1),
        ("a.md", "> <svg><text>A\n> dog</text></svg>\n", 1),
        ("a.md", "---\ntitle: A dog\nslug: [dog\n---\n", 1),
        ("a.md", '[a](b "A dog") `[a](b "c")`', 1),
        ("a.md", '{{< figure caption="A dog" >}}\n```sh title="A cat"\n```\n\nlimit = 3\n', 3),
        ("a.po", 'msgid "a dog"\nmsgid_plural "%d gone"\nmsgstr[0] ""\n', 2),
        ("a.json", '["empty"]', 1),
    ],
)
def test_what_a_format_leaves_is_counted_and_explained(cli, monkeypatch, name, source, count):
    fake = Fake(lambda line: {"empty": "", "%d gone": "weg"}.get(line, shouted(line)))
    monkeypatch.setattr(Translator, "load", lambda *_, **__: fake)
    write({name: source})
    assert mtrans.translate("model", name, "out/", review="r.tsv").untranslated == count
    assert Path("r.tsv").read_text().count("left untranslated: ") == count


def test_words_in_charts_and_pictures_are_counted(cli, model):
    content = io.BytesIO(with_paragraph(run('<w:drawing><w:docPr descr="A dog"/></w:drawing>')))
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(
            "word/charts/chart1.xml", "<c><p><t>Do</t><t>gs</t></p><p><t>3</t></p></c>"
        )
    write({"a.docx": content.getvalue()})
    assert mtrans.translate("model", "a.docx", "b.docx").untranslated == 2


def test_a_copy_of_the_source_is_still_counted_in_a_second_run(cli, model):
    messages = '["Feed the dog", "Status", "Acme Cloud", "%s: %d"]'
    write({"en/a.json": messages, "de/a.json": messages, "en/a.pot": 'msgid "Hi"\nmsgstr ""\n'})
    write({"de/a.po": '#, fuzzy\nmsgid "Hi"\nmsgstr "Hi"\n'})
    assert mtrans.translate("model", "en", "de", review="r.tsv").untranslated == 2
    assert Path("r.tsv").read_text().count("a copy of the source") == 2
    write({"de/a.po": 'msgid "Hi"\nmsgstr "Hi"\n'})
    assert mtrans.translate("model", "en", "de").untranslated == 1


def test_a_deep_list_is_translated_or_refused():
    source = "".join(f"{'  ' * depth}- dog\n" for depth in range(80))
    assert translated(source, "markdown") == source.upper()
    assert translated(">" * 290 + " dog", "markdown").endswith("DOG")
    for deeper in ("- " * 150, ">" * 300, ">" * 5000):
        with pytest.raises(UserError, match="input:1: it is nested too deeply"):
            translated(f"{deeper} dog", "markdown")


def test_links_and_lock_files_in_a_folder(cli, model):
    write({"en/a.md": "dog", "en/~$a.docx": "lock", "common/b.md": "cat", "other.md": "cow"})
    links = {"en/sub": "../common", "common/back": "../en", "en/up": "..", "en/out": "../de"}
    links |= {"en/gone.md": "nowhere", "en/self": "self"}
    for name, target in links.items():
        Path(name).symlink_to(target)
    Path("de").mkdir()
    os.mkfifo("en/pipe.md")
    for flags, expected in (([], 0), (["--strict"], 1)):
        status, _, err = cli("translate", "model", "en", "-o", "de", *flags)
        assert (status, tree("de")) == (expected, {"a.md": b"DOG", "sub/b.md": b"CAT"})
        assert "en/gone.md: the link leads nowhere" in err
        assert "Links that lead nowhere: 2" in err


@pytest.mark.parametrize(
    ("format", "start", "line", "end"),
    [
        ("markdown", "", "A *dog*. ", ""),
        ("markdown", "", "> A *dog* runs on the beach.\n", ""),
        ("html", "<p>", "<b>A dog runs on the beach.</b>", "<!--"),
        ("po", 'msgid ""\n', '"A dog runs on the beach."\n', "?"),
        ("json", '["', "{n, plural, ", '"]'),
        ("xliff", "<xliff><trans-unit><source>", "{n, plural, ", "</source></trans-unit></xliff>"),
        ("srt", "0:01 --> 0:02\n", "A dog runs on the beach.\n", "0:03 -> 0:04"),
    ],
)
def test_a_long_paragraph_is_refused_before_its_markup_is_read(
    monkeypatch, format, start, line, end
):
    monkeypatch.delattr("mtrans.segments.segment.Fragment")
    with pytest.raises(UserError, match="longer than 100,000 characters"):
        lines_of(start + line * (150_000 // len(line)) + end, format)


def test_what_is_not_translated_may_be_long():
    data = "A" * 150_000
    assert lines_of(f"a\n![b](data:image/png;base64,{data})\nc\n", "markdown") == ["a <x1/> c", "b"]
    assert lines_of(f"```\n{data}\n```\n<script>{data}</script>\n\na", "markdown") == ["a"]


def test_a_doubtful_text_is_counted_without_a_review(cli):
    write({"a.txt": "The man buys a hat.\nbook the the reads hat woman man a\n"})
    status, _, err = cli("translate", FROZEN, "a.txt", "--strict")
    assert status == 0 and "Doubtful: 1;" in err
