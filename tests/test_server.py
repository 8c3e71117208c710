import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.parse import urlencode

import pytest
from libretranslatepy import LibreTranslateAPI

import mtrans
from mtrans.serve.models import Models
from mtrans.serve.origins import checked_origin
from tests.helpers import wait_until
from tests.serving import (
    FORM,
    KEY,
    SOURCES,
    TARGETS,
    ask,
    call,
    exported,
    multipart,
    query,
    reply_to,
    send,
    send_file,
    serving,
)

SITE = "https://site.example"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return list(exported(tmp_path_factory.mktemp("served"), "en de", "de fr"))


@pytest.fixture(scope="module")
def model(models):
    return models[0]


@pytest.fixture(scope="module")
def translator(model):
    return mtrans.Translator.load(model, engine="ct2")


@pytest.fixture(scope="module")
def port(models):
    options = "--api-key", KEY, "--max-bytes", "5000", "--allow-origin", f"{SITE}/"
    with serving(*models, *options) as (_, port):
        yield port


def test_every_call_of_a_libretranslate_client_works(port, translator):
    client = LibreTranslateAPI(f"http://127.0.0.1:{port}", KEY)
    assert {name for name in dir(client) if name[0] != "_" and callable(getattr(client, name))} == {
        "translate",
        "detect",
        "languages",
    }
    for source in ("en", "auto"):
        assert [client.translate(SOURCES[0], source, "de")] == translator.translate(SOURCES[:1])
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["de", "fr"]},
        {"code": "de", "name": "German", "targets": ["fr"]},
        {"code": "fr", "name": "French", "targets": []},
    ]
    for language, text in (
        ("en", SOURCES[0]),
        ("de", TARGETS[0]),
        ("fr", "Le chien court très vite."),
    ):
        best = client.detect(text)[0]
        assert best["language"] == language and 90 < best["confidence"] <= 100
    assert client.detect("12:30") == [{"language": "en", "confidence": 0}]
    stranger = LibreTranslateAPI(f"http://127.0.0.1:{port}")
    for refused in (stranger.translate, stranger.detect):
        with pytest.raises(HTTPError, match="403"):
            refused(SOURCES[0])


def test_settings_describe_the_server(port):
    _, settings = call(port, path="/frontend/settings")
    assert settings["keyRequired"] and settings["filesTranslation"] and not settings["suggestions"]
    assert ".html" in settings["supportedFilesFormat"]
    assert settings["language"]["target"] == {"code": "de", "name": "German"}
    assert call(port, urlencode(query("狗" * settings["charLimit"])), kind=FORM)[0] == 200


def test_a_pair_without_a_model_goes_through_a_common_language(port, models, translator):
    between = translator.translate(SOURCES[:3])
    expected = mtrans.Translator.load(models[1]).translate(between)
    assert expected != between
    assert ask(port, SOURCES[:3], target="fr") == (200, {"translatedText": expected})
    assert ask(port, between, source="de", target="fr") == (200, {"translatedText": expected})
    _, reply = ask(port, SOURCES[0], target="fr", alternatives=2)
    assert reply["translatedText"] == expected[0] and reply["alternatives"]


def test_a_direct_model_and_an_exact_variety_win(translator):
    def named(pair):
        copy = translator.through(lambda engine: engine)
        copy.source, copy.target = pair.split()
        return copy

    def way(source, target):
        return [f"{t.source} {t.target}" for t in models.route(source, target).translators]

    pairs = "en de", "de pt-PT", "en pt-PT", "en pt-BR", "zh-TW en", "en zh-CN"
    models = Models(list(map(named, pairs)))
    assert way("en", "pt-pt") == ["en pt-PT"] and way("en-US", "pt_BR") == ["en pt-BR"]
    assert way("zh-Hant", "zh-Hans") == ["zh-TW en", "en zh-CN"]
    for source, target in ("de", "pt-BR"), ("en", "zh-TW"), ("xx", "xx"):
        with pytest.raises(mtrans.UserError, match="only translates"):
            way(source, target)
    with pytest.raises(mtrans.UserError, match="Two models translate en to de"):
        Models([translator, translator])


def test_auto_chooses_the_model_by_the_text(port):
    for language, text in ("en", SOURCES[0]), ("de", TARGETS[0]):
        _, reply = ask(port, [text, "1"], source="auto", target="fr")
        assert [guess["language"] for guess in reply.pop("detectedLanguage")] == [language] * 2
        assert reply == ask(port, [text, "1"], source=language, target="fr")[1]
    assert ask(port, TARGETS[0], source="auto")[1]["translatedText"] == TARGETS[0]
    # This looks a little more German than English, but nobody asks for German into German.
    assert call(port, json.dumps(query("Bus")), "/detect")[1][0]["language"] != "en"
    assert ask(port, "Bus", source="auto")[1]["detectedLanguage"]["language"] == "en"
    status, reply = ask(port, "Le chien court très vite.", source="auto")
    assert status == 400 and "not fr to de" in reply["error"]


@pytest.mark.parametrize(
    ("language", "name", "text"),
    [
        ("es", "Spanish", "El perro corre por la playa."),
        ("nl", "Dutch", "De hond rent op het strand."),
        ("zh", "Chinese", "两只狗在雪地里玩。"),
    ],
)
def test_a_language_that_is_not_served_is_named_and_refused(port, language, name, text):
    best = call(port, json.dumps(query(text)), "/detect")[1][0]
    assert best["language"] == language and best["confidence"] > 50
    for status, reply in (
        ask(port, text, source="auto"),
        ask(port, f"<p>{text}</p>", source="auto", format="html"),
        reply_to(send_file(port, "a.txt", text.encode(), source="auto")),
    ):
        assert status == 400 and f"looks like {name}" in reply["error"]
    assert ask(port, text, source="en")[0] == 200


def test_a_short_text_is_taken_for_a_served_language(port):
    for text in "Hello", "Hi", "OK", "Danke", "Pizza", "a skateboard", "https://example.org/a":
        guesses = call(port, json.dumps(query(text)), "/detect")[1]
        assert {guess["language"] for guess in guesses} <= {"en", "de", "fr"}
        assert ask(port, text, source="auto", target="fr")[0] == 200


def test_lists_lines_alternatives_and_auto(port, translator):
    first, second = translator.translate(SOURCES[:2])
    texts = [f"{SOURCES[0]}\r\n\n{SOURCES[1]}", "", SOURCES[1]]
    assert ask(port, texts) == (200, {"translatedText": [f"{first}\n\n{second}", "", second]})
    assert ask(port, []) == (200, {"translatedText": []})
    _, reply = ask(port, SOURCES[0], source="auto", target="de-DE", alternatives=2)
    assert reply["translatedText"] == first and reply["detectedLanguage"]["language"] == "en"
    assert len(set(reply["alternatives"]) - {first}) == 2


def test_both_kinds_of_form_and_the_query_string_give_what_json_does(port):
    fields = query("The dog sees Жуков & <b>1+1</b>.")
    expected = call(port, json.dumps(fields))
    assert "Жуков" in expected[1]["translatedText"]
    assert call(port, urlencode(fields), kind=FORM) == expected
    assert call(port, json.dumps(fields), kind=FORM) == expected
    body, kind = multipart(fields.items())
    assert call(port, body, kind=kind) == expected
    assert call(port, "", f"/translate?{urlencode(fields)}") == expected
    text = {"q": fields.pop("q"), "target": "de"}
    assert call(port, urlencode(text), f"/translate?{urlencode(fields)}", FORM) == expected
    assert call(port, json.dumps(text), f"/translate?{urlencode(fields)}") == expected


@pytest.mark.parametrize(
    "more",
    [
        {"format": ""},
        {"format": None, "alternatives": None},
        {"alternatives": -1},
        {"alternatives": "-3"},
        {"alternatives": ""},
        {"source": "EN", "target": "De"},
        {"secret": "unknown fields are ignored"},
    ],
    ids=str,
)
def test_what_libretranslate_lets_pass(port, more):
    assert ask(port, SOURCES[0], **more) == ask(port, SOURCES[0])


def test_auto_in_capitals(port):
    assert ask(port, SOURCES[0], source="AUTO")[1]["detectedLanguage"]["language"] == "en"


def test_q_twice_is_a_list_and_another_field_twice_is_refused(port):
    texts = [SOURCES[0], SOURCES[0], SOURCES[1]]
    fields = [*query(texts[0]).items(), ("q", texts[1]), ("q", texts[2])]
    body, kind = multipart(fields)
    assert (
        call(port, urlencode(fields), kind=FORM) == call(port, body, kind=kind) == ask(port, texts)
    )
    status, reply = call(port, urlencode([*fields, ("target", "fr")]), kind=FORM)
    assert status == 400 and "target must be" in reply["error"]


def test_only_the_named_origins_may_read_replies(port, model):
    def allowed(port, origin):
        asking = {"access_control_request_method": "POST", "access_control_request_headers": "a"}
        preflight = send(
            port, "/translate", method="OPTIONS", origin=origin, **asking
        ).getresponse()
        refusal = send(port, "/translate", "{}", origin=origin).getresponse()
        return preflight.status, *(
            r.headers["access-control-allow-origin"] for r in (preflight, refusal)
        )

    assert allowed(port, SITE) == (200, SITE, SITE)
    assert allowed(port, f"{SITE}.other.example") == (400, None, None)
    with serving(model) as (_, closed):
        assert allowed(closed, SITE) == (400, None, None)


def test_an_origin_is_written_as_a_browser_sends_it(model, cli):
    given = "*", "HTTPS://Site.example:443/", "http://localhost:8080", "http://[::1]:80"
    assert list(map(checked_origin, given)) == ["*", SITE, given[2], "http://[::1]"]
    for wrong in ("site.example", f"{SITE}/page", "https://*.example", ""):
        status, _, err = cli("serve", model, "--allow-origin", wrong)
        assert status == 2 and "a scheme and a host" in err


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (json.dumps(query("a", api_key="wrong")), 403, "Invalid API key"),
        (json.dumps(query("a", api_key=["\ud800"])), 403, "Invalid API key"),
        (json.dumps(query(None)), 400, "q must be"),
        (json.dumps(query([1])), 400, "q must be"),
        (json.dumps(query("a", target="es")), 400, "only translates en to de"),
        (json.dumps(query("\ud800", target="en")), 400, "q must be"),
        (json.dumps(query("a", source="\ud800")), 400, "source must be"),
        (json.dumps(query("a", format="rtf")), 400, "text or html"),
        (json.dumps(query("a", alternatives=99)), 400, "from 0 to 9"),
        ("[1]", 400, "not a JSON object"),
        (b'{"q": "caf\xe9"}', 400, "UTF-8"),
        (json.dumps(query("a" * 5000)), 413, "5,000 bytes"),
        ([b"x" * 3000] * 2, 413, "5,000 bytes"),  # in chunks, with no length given
    ],
    ids=range(13),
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
