import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mtrans import UserError
from mtrans.data import multi30k
from tests.helpers import CORPORA, needs_corpora

CONTENT = b"the file"


@pytest.fixture
def replies(monkeypatch, tmp_path):
    """A server on loopback, which takes its replies from this list and then serves CONTENT."""
    replies, released = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = replies.pop(0) if replies else CONTENT
            if reply == "hang":
                released.wait()
            elif isinstance(reply, int):
                self.send_error(reply)
            else:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(reply)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.delenv("MTRANS_MULTI30K")
    monkeypatch.setenv("MTRANS_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(multi30k, "URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(multi30k, "RETRY_PAUSES", (0, 0, 0))
    monkeypatch.setattr(multi30k, "TIMEOUT_SECONDS", 1)
    checksums = dict.fromkeys(multi30k.CHECKSUMS, hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setattr(multi30k, "CHECKSUMS", checksums)
    yield replies
    released.set()
    server.shutdown()
    server.server_close()


def test_a_download_outlasts_a_hang_and_an_error_and_is_then_cached(replies):
    replies += ["hang", 503]
    assert multi30k.file_path("val", "en").read_bytes() == CONTENT
    replies += [404] * 3
    assert multi30k.file_path("val", "en").read_bytes() == CONTENT


@pytest.mark.parametrize(("reply", "cause"), [(b"the fi", "checksum"), (404, "404")])
def test_a_failed_download_keeps_nothing_and_says_how_to_work_offline(
    replies, tmp_path, reply, cause
):
    replies += [reply] * 3
    with pytest.raises(UserError, match=f"{cause}.*MTRANS_MULTI30K"):
        multi30k.file_path("val", "en")
    assert list(tmp_path.rglob("*")) == []


def test_every_split_of_a_direction_is_fetched(replies, tmp_path):
    multi30k.download("cs", "fr")
    splits = ("train", "val", "test_2016_flickr", "test_2018_flickr")
    expected = {f"{split}.{language}.gz" for split in splits for language in ("cs", "fr")}
    assert {path.name for path in tmp_path.rglob("*.gz")} == expected


def test_a_local_folder_may_lack_a_set_until_it_is_asked_for(monkeypatch, tmp_path):
    monkeypatch.setenv("MTRANS_MULTI30K", str(tmp_path))
    (tmp_path / "val.en").write_text("unzipped")
    multi30k.download("en", "de")
    assert multi30k.file_path("val", "en") == tmp_path / "val.en"
    with pytest.raises(UserError, match=r"test_2018_flickr\.en\.gz is missing"):
        multi30k.file_path("test_2018_flickr", "en")


def test_other_languages_need_their_own_corpus():
    with pytest.raises(UserError, match=r"not zh.*--data"):
        multi30k.splits("en", "zh")


@needs_corpora
def test_the_pinned_checksums_are_those_of_the_real_files():
    path = CORPORA / "multi30k" / "raw" / "train.de.gz"
    assert hashlib.sha256(path.read_bytes()).hexdigest() == multi30k.CHECKSUMS[path.name]
