import asyncio
import json
import shutil
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.error import HTTPError
from urllib.parse import urlencode

import pytest
from libretranslatepy import LibreTranslateAPI

import mtrans
from mtrans.serve.batcher import Batcher, QueueFull
from tests.browser import chromium, needs_chromium
from tests.helpers import FROZEN, MTRANS, wait_until

SOURCES = (FROZEN / "splits" / "test.source").read_text("utf-8").splitlines()
KEY = "sésame"
FORM = "application/x-www-form-urlencoded"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = shutil.copytree(FROZEN, tmp_path_factory.mktemp("served") / "model")
    mtrans.export(folder, quantize="none")
    return folder


@pytest.fixture(scope="module")
def translator(model):
    return mtrans.Translator.load(model, engine="ct2")


@contextmanager
def serving(model, *options):
    command = [*MTRANS, "serve", model, "--port", "0", "--device", "cpu", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address, _, port = process.stderr.readline().rpartition(":")
            assert address == "Serving on http://127.0.0.1"
            yield process, int(port)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def port(model):
    with serving(model, "--api-key", KEY, "--max-bytes", "5000") as (_, port):
        yield port


def call(port, body=None, path="/translate", kind="application/json"):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET" if body is None else "POST", path, body, {"Content-Type": kind})
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def query(q, **more):
    return {"q": q, "source": "en", "target": "de", "api_key": KEY} | more


def ask(port, q, **more):
    return call(port, json.dumps(query(q, **more)))


def test_a_libretranslate_client_works(port, translator):
    client = LibreTranslateAPI(f"http://127.0.0.1:{port}", KEY)
    assert [client.translate(SOURCES[0], "en", "de")] == translator.translate(SOURCES[:1])
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["de"]},
        {"code": "de", "name": "German", "targets": []},
    ]
    with pytest.raises(HTTPError, match="403"):
        LibreTranslateAPI(f"http://127.0.0.1:{port}").translate(SOURCES[0], "en", "de")


def test_lists_lines_alternatives_and_auto(port, translator):
    first, second = translator.translate(SOURCES[:2])
    texts = [f"{SOURCES[0]}\r\n\n{SOURCES[1]}", "", SOURCES[1]]
    assert ask(port, texts) == (200, {"translatedText": [f"{first}\n\n{second}", "", second]})
    assert ask(port, []) == (200, {"translatedText": []})
    _, reply = ask(port, SOURCES[0], source="auto", target="de-DE", alternatives=2)
    assert reply["translatedText"] == first and reply["detectedLanguage"]["language"] == "en"
    assert len(set(reply["alternatives"]) - {first}) == 2


def test_both_kinds_of_form_give_what_json_does(port):
    fields = query("The dog sees Жуков & <b>1+1</b>.")
    parts = (
        f'--x\r\nContent-Disposition: form-data; name="{k}"\r\n\r\n{v}\r\n'
        for k, v in fields.items()
    )
    multipart = "".join([*parts, "--x--\r\n"]).encode()
    expected = call(port, json.dumps(fields))
    assert "Жуков" in expected[1]["translatedText"]
    assert call(port, urlencode(fields), kind=FORM) == expected
    assert call(port, json.dumps(fields), kind=FORM) == expected
    assert call(port, multipart, kind="multipart/form-data; boundary=x") == expected


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (json.dumps(query("a", api_key="wrong")), 403, "Invalid API key"),
        (json.dumps(query("a", api_key=["\ud800"])), 403, "Invalid API key"),
        (json.dumps(query(None)), 400, "q must be"),
        (json.dumps(query([1])), 400, "q must be"),
        (json.dumps(query("a", target="fr")), 400, "only translates en to de"),
        (json.dumps(query("a", alternatives=99)), 400, "from 0 to 9"),
        ("[1]", 400, "not a JSON object"),
        (b'{"q": "caf\xe9"}', 400, "UTF-8"),
        (json.dumps(query("a" * 5000)), 413, "5,000 bytes"),
        ([b"x" * 3000] * 2, 413, "5,000 bytes"),  # in chunks, with no length given
    ],
    ids=range(10),
)
def test_refusals_name_their_cause(port, body, status, message):
    found, reply = call(port, body)
    assert found == status and message in reply["error"]
    assert call(port, path="/health")[1]["status"] == "ok"


def test_a_large_body_is_refused_before_it_is_sent(port):
    with socket.create_connection(("127.0.0.1", port), timeout=10) as connection:
        connection.sendall(b"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Length: 999999\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_concurrent_clients_each_get_their_own_answer(port, translator):
    with ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(lambda text: ask(port, text)[1], SOURCES[:64]))
    assert [reply["translatedText"] for reply in replies] == translator.translate(SOURCES[:64])


def test_waiting_requests_are_batched_and_the_queue_is_bounded():
    seen, go = [], threading.Event()

    def n_best(lines, n):
        seen.append(lines)
        go.wait(30)
        if "bad" in lines:
            raise RuntimeError
        return [[line.upper()] for line in lines]

    async def scenario():
        batcher, jobs = Batcher(n_best, most_waiting=3), []
        for line in ("a", "bad", "c", "d", "e"):
            jobs.append(asyncio.create_task(batcher.translate([line], 1)))
            await asyncio.sleep(0.01)
        with pytest.raises(QueueFull):
            await batcher.translate(["f"], 1)
        go.set()
        return await asyncio.gather(*jobs, return_exceptions=True)

    first, failed, *rest = asyncio.run(scenario())
    assert sorted(seen) == [["a"], ["bad"], ["c", "d", "e"]]
    assert isinstance(failed, RuntimeError)
    assert [first, *rest] == [[[letter]] for letter in "ACDE"]


def test_a_full_queue_refuses_and_the_rest_are_served(model):
    with serving(model, "--max-queue", "1") as (_, port), ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(lambda _: ask(port, SOURCES * 2, alternatives=9), range(12)))
    assert {status for status, _ in replies} == {200, 429}
    assert all("translatedText" in body or "queue is full" in body["error"] for _, body in replies)


def test_sigterm_stops_listening_and_finishes_what_has_begun(model, translator):
    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) != 0

    body = json.dumps(query(SOURCES[0])).encode()
    head = f"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n"
    with serving(model) as (process, port), socket.create_connection(("127.0.0.1", port)) as line:
        line.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in line.recv(100)
        process.send_signal(signal.SIGTERM)
        wait_until(is_closed, process)
        line.sendall(body)
        reply = json.loads(line.makefile("rb").read().partition(b"\r\n\r\n")[2])
        assert [reply["translatedText"]] == translator.translate(SOURCES[:1])
        assert process.wait(30) == 0 and process.stderr.read() == ""


def test_a_port_in_use_is_named(model, port, cli):
    status, _, err = cli("serve", model, "--port", port)
    assert status == 2 and "already in use" in err


@needs_chromium
def test_the_page_translates_and_text_stays_text(port, translator):
    from selenium.webdriver.support.wait import WebDriverWait

    text = 'The dog <img src=x onerror="document.title=1"> sees a cat.'
    with chromium() as browser:
        browser.get(f"http://127.0.0.1:{port}/")
        source, target, key = (browser.find_element("id", n) for n in ("source", "target", "key"))
        source.send_keys(text)
        WebDriverWait(browser, 30).until(lambda _: key.is_displayed())
        key.send_keys(KEY)
        WebDriverWait(browser, 30).until(lambda _: "<img" in target.text)
        assert [target.text] == translator.translate([text])
        assert browser.title == "English to German · mtrans"
        assert not browser.find_elements("tag name", "img")
        loaded = browser.execute_script("return performance.getEntriesByType('resource')")
        assert all(entry["name"].startswith(browser.current_url) for entry in loaded)
