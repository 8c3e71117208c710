"""Pages and files, through the server."""

import asyncio
import codecs
from urllib.parse import unquote, urlsplit

import pytest
from fastapi import HTTPException

from mtrans.formats.registry import format_of
from mtrans.serve.downloads import Downloads
from mtrans.serve.route import Route
from mtrans.workflows.translate_document import translate_document
from tests.documents import Fake
from tests.helpers import INPUTS
from tests.serving import (
    SOURCES,
    TARGETS,
    ask,
    call,
    reply_to,
    send,
    send_file,
    serving_here,
)

PAGE = (INPUTS / "documents" / "page.html").read_text("utf-8")
DOCUMENTS = sorted(path for path in (INPUTS / "documents").iterdir() if format_of(path.name))


@pytest.fixture(scope="module")
def port(translator):
    onward = translator.through(lambda engine: engine)
    onward.source, onward.target = "de", "fr"
    with serving_here(translator, onward) as port:
        yield port


def download(port, name, content, **more):
    status, reply = reply_to(send_file(port, name, content, **more))
    assert status == 200, reply
    address = urlsplit(reply["translatedFileUrl"])
    assert address.netloc == f"127.0.0.1:{port}"
    return send(port, address.path).getresponse()


def test_html_is_translated_as_a_document_is(port, translator):
    code = f"<script>{SOURCES[1]}</script><style>{SOURCES[1]}</style><pre>{SOURCES[1]}</pre>"
    wrapped = SOURCES[0].replace(" ", "\n", 1)
    _, reply = ask(port, [PAGE, f'{code}<p\nclass="a">{wrapped}</p>', ""], format="html")
    page, fragment, empty = reply["translatedText"]
    assert page == translate_document(translator, PAGE, "html") != PAGE
    assert fragment.startswith(f'{code}<p\nclass="a">') and TARGETS[0] in fragment.replace(
        "\n", " "
    )
    assert empty == ""
    assert ask(port, PAGE, format="html", alternatives=2)[1]["alternatives"] == []


def test_the_reply_counts_what_was_left_untranslated(port, monkeypatch):
    fake = Fake({"a": "x", "%s b": "y"})  # which loses a placeholder
    monkeypatch.setattr(Route, "results", fake.results)
    assert (
        reply_to(send_file(port, "a.json", b'["a", "%s", "%s b"]'))[1]["untranslatedSegments"] == 1
    )
    assert "untranslatedSegments" not in reply_to(send_file(port, "a.json", b'["a", "%s"]'))[1]


def test_the_reply_counts_a_plain_line_that_came_back_as_it_was(port):
    lines = "The woman buys a hat.\n\nЖенщина покупает шляпу.\n".encode()
    assert reply_to(send_file(port, "a.txt", lines))[1]["untranslatedSegments"] == 1


def test_markup_comes_through_two_models(port, translator):
    _, reply = ask(port, f"<p>{SOURCES[0]}</p>", format="html", target="fr")
    assert reply["translatedText"] == f"<p>{translator.translate(TARGETS[:1])[0]}</p>"
    page = 'The <a href="x y">dog</a> sees <code>the cat</code>.'
    found = ask(port, page, format="html", target="fr")[1]["translatedText"]
    assert [found.count(tag) for tag in ('<a href="x y">', "</a>", "<code>the cat</code>")] == [
        1
    ] * 3


def test_auto_reads_the_words_and_not_the_markup(port):
    page = f"<script>/* {' '.join(SOURCES[:20])} */</script><p>{TARGETS[0]}</p>"
    _, reply = ask(port, page, format="html", source="auto", target="fr")
    assert reply["detectedLanguage"]["language"] == "de"
    _, reply = reply_to(send_file(port, "a.html", page.encode(), source="auto", target="fr"))
    assert reply["detectedLanguage"]["language"] == "de"


@pytest.mark.parametrize("path", DOCUMENTS, ids=lambda path: path.name)
def test_an_upload_is_translated_as_its_format_is(port, translator, path):
    content, columns = path.read_bytes(), ["caption"] * (path.name == "photos.csv")
    expected = translate_document(translator, content, format_of(path.name), columns=columns)
    for source in ("en", "auto"):
        response = download(port, path.name, content, source=source, columns="".join(columns))
        assert response.read() == expected != content


def test_a_text_file_keeps_its_encoding_and_line_ends(port):
    source, target = (f"{side[0]}\r\n\r\n{side[1]}" for side in (SOURCES, TARGETS))
    for bom, name in (b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"):
        assert download(port, "A.TXT", bom + source.encode(name)).read() == bom + target.encode(
            name
        )
    response = download(port, "a.txt", f"{source}\n£5".encode("cp1252"), encoding="cp1252")
    assert response.read() == f"{target}\n£5".encode("cp1252")


def test_only_line_ends_end_a_line(port):
    clean, broken = (
        download(port, "a.txt", (INPUTS / "translate" / name).read_bytes()).read()
        for name in ("clean.txt", "inner-breaks.txt")
    )
    assert broken == clean
    found = download(port, "a.txt", "\r".join(SOURCES[:2]).encode()).read()
    assert found.decode() == "\r".join(TARGETS[:2])


@pytest.mark.parametrize(
    ("name", "saved_as"),
    [
        ("Größe 100% #1?.html", "Größe 100% #1?.de.html"),
        ("../../folder/a.b.html", "a.b.de.html"),
        (r"x\"; filename=<b>.html", 'x"; filename=<b>.de.html'),
        ("a\tb\u202e.html", "a b.de.html"),
    ],
    ids=range(4),
)
def test_a_name_stays_text_and_a_page_is_only_saved(port, name, saved_as):
    headers = download(port, name, b"<script>1</script>").headers
    kind, plain, whole = headers["content-disposition"].split("; ")
    assert kind == "attachment" and plain.count('"') == 2
    assert unquote(whole) == f"filename*=UTF-8''{saved_as}"
    assert headers["content-type"] == "application/octet-stream"


@pytest.mark.parametrize(
    ("name", "content", "more", "status", "message"),
    [
        ("a.pdf", b"%PDF-", {}, 400, "must end in one of .txt"),
        ("a.txt", b"ok\ncaf\xe9 ", {}, 400, "a.txt:2: not utf-8 text"),
        ("a.txt", b"caf\xe9 ", {"source": "auto"}, 400, "with the field encoding cp1252"),
        ("a.txt", "A dog.".encode("utf-16-le"), {}, 400, "binary"),
        ("a.txt", b"a", {"encoding": "none"}, 400, "Unknown encoding"),
        ("a.html", b"<p>A\n<!-- dog", {}, 400, "a.html:2"),
        ("a.txt", b"a", {"target": "en"}, 400, "already"),
        ("a.txt", b"a" * 100_001, {}, 413, "A file may hold 100,000 bytes"),
        (None, b"", {"file": "text"}, 400, "file must be one file"),
    ],
    ids=range(9),
)
def test_refusals_name_their_cause(port, name, content, more, status, message):
    found, reply = reply_to(send_file(port, name, content, **more))
    assert found == status and message in reply["error"]


def test_a_refusal_says_which_field_would_help_and_what_the_columns_are(port):
    table = f'Title,,\nid,"größe, ""net""",note\n1,{SOURCES[0]},a\n'

    def refusal(**more):
        status, reply = reply_to(send_file(port, "a.csv", table.encode("cp1252"), **more))
        assert status == 400 and reply.pop("error")
        return reply

    assert refusal() == {"field": "encoding"}
    labels = ["id", 'größe, "net', "note"]
    assert refusal(encoding="cp1252") == {"field": "columns", "columns": labels}
    assert refusal(encoding="cp1252", columns='"id') == {}
    response = download(port, "a.csv", table.encode(), columns='id, "größe, ""net"')
    assert response.read().decode() == table.replace(SOURCES[0], TARGETS[0])


def test_an_unknown_file_is_not_found(port):
    for key in ("a.txt", "..%2Fapp.py"):
        assert call(port, path=f"/download_file/{key}")[0] == 404


def test_downloads_have_a_short_life_and_bounded_room():
    async def scenario():
        downloads = Downloads(seconds=0.01, most_bytes=5)
        first, second, third = (downloads.add("a", content) for content in (b"11", b"22", b"33"))
        assert [downloads.response(key).body for key in (second, third)] == [b"22", b"33"]
        with pytest.raises(HTTPException, match="404"):
            downloads.response(first)
        await asyncio.sleep(0.05)
        with pytest.raises(HTTPException, match="404"):
            downloads.response(third)

    asyncio.run(scenario())
