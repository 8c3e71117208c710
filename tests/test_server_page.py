"""The page, in a browser, at a desktop's and a phone's width."""

import signal

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import mtrans
from mtrans.serve.route import Route
from tests.browser import chromium, needs_chromium
from tests.documents import Fake
from tests.serving import (
    KEY,
    SOURCES,
    TARGETS,
    Held,
    call,
    exported,
    send_file,
    serving,
    serving_here,
)

pytestmark = needs_chromium
DESKTOP, PHONE = (1280, 720), (360, 640)
both_widths = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
PLAIN_HTTP = "mtrans.test"  # leads to 127.0.0.1, but is no secure context


class Page:
    def __init__(self, browser, port, size=DESKTOP, host="127.0.0.1"):
        self.browser, self.run = browser, browser.execute_script
        screen = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get("about:blank")
        browser.get(f"http://{host}:{port}/frontend/settings")
        self.run("sessionStorage.clear()")
        browser.get(f"http://{host}:{port}/")
        self.wait(lambda: " to " in browser.title)

    def __getitem__(self, id):
        return self.browser.find_element("id", id)

    def wait(self, condition):
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def paste(self, text):
        script = "source.value = arguments[0]; source.dispatchEvent(new Event('input'))"
        self.run(script, text)

    def drop(self, name, content, encoding="utf-8", event="drop"):
        script = """const [name, bytes, event] = arguments, dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            source.dispatchEvent(new DragEvent(event, {dataTransfer, bubbles: true}));"""
        self.run(script, name, list(content.encode(encoding)), event)

    def watch_requests(self):
        """From now on `sent` lists them, and the page's patience runs out 20 times as fast."""
        self.run("""const [real, every, timeout] = [fetch, setInterval, AbortSignal.timeout];
            sent = [];
            fetch = (route, options) => (sent.push({route, ...options}), real(route, options));
            setInterval = (action, time) => every(action, time / 20);
            AbortSignal.timeout = (time) => timeout.call(AbortSignal, time / 20);""")

    def sent(self, route):
        """For each request, whether it was cancelled."""
        script = "return sent.filter((s) => s.route == arguments[0]).map((s) => s.signal.aborted)"
        return self.run(script, route)

    def typed(self):
        return self["source"].get_property("value")

    def download(self, folder):
        behavior = {"behavior": "allow", "downloadPath": str(folder)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", behavior)
        link = self.browser.find_element("tag name", "a")
        link.click()
        saved = folder / link.get_property("download")
        self.wait(lambda: saved.exists() and saved.stat().st_size)
        return saved.read_bytes()

    def shows(self, text):
        self.wait(lambda: self["target"].text == text and not self["problem"].text)

    def complains(self, words):
        self.wait(lambda: words in self["problem"].text)
        assert self.is_in_view("problem")
        assert not self["target"].text and not self["copy"].is_displayed()

    def is_in_view(self, id):
        script = """const box = arguments[0].getBoundingClientRect();
            return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight
                && box.left >= 0 && box.right <= innerWidth;"""
        return self.run(script, self[id])


@pytest.fixture(scope="module")
def browser():
    flags = f"host-resolver-rules=MAP {PLAIN_HTTP} 127.0.0.1", "disable-back-forward-cache"
    with chromium(*flags) as browser:
        yield browser


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return list(exported(tmp_path_factory.mktemp("served"), "en de", "de en", "en fr"))


@pytest.fixture(scope="module")
def server(models):
    with serving(*models, "--max-bytes", "5000", "--max-file-bytes", "2000") as server:
        yield server


@pytest.fixture(scope="module")
def port(server):
    return server[1]


def translated(model, text):
    return mtrans.Translator.load(model).translate([text])[0]


def test_the_page_translates_and_text_stays_text(browser, port, models):
    text = 'The dog <img src=x onerror="document.title=1"> sees a cat.'
    page = Page(browser, port)
    page["source"].send_keys(text)
    page.shows(translated(models[0], text))
    assert "<img" in page["target"].text and not browser.find_elements("tag name", "img")
    assert browser.title == "English to German · mtrans"
    loaded = page.run("return performance.getEntriesByType('resource')")
    assert all(entry["name"].startswith(browser.current_url) for entry in loaded)


@both_widths
def test_a_long_text_pushes_nothing_out_of_view(browser, port, size):
    page = Page(browser, port, size)
    page.paste("\n".join([SOURCES[0]] * 40))
    page.shows("\n".join([TARGETS[0]] * 40))
    assert all(map(page.is_in_view, ("from", "swap", "source", "drop", "to", "copy", "target")))
    page.paste("\n".join(SOURCES))
    page.complains("5,000 bytes")


def test_a_message_is_in_view_on_a_screen_that_must_scroll(browser, port):
    page = Page(browser, port, (360, 220))  # as under a phone's keyboard
    page.run("scrollTo(0, 1000)")
    assert page.run("return scrollY") > 100
    page.paste("\n".join(SOURCES))
    page.complains("5,000 bytes")


@pytest.mark.parametrize("host", ["127.0.0.1", PLAIN_HTTP])
def test_copy_works_and_says_so(browser, port, host):
    page = Page(browser, port, host=host)
    assert page.run("return isSecureContext") == (host != PLAIN_HTTP)
    first = 2 * (host == PLAIN_HTTP)  # not what the clipboard holds already
    expected = "\n\n".join(TARGETS[first : first + 2])
    page.paste("\n\n".join(SOURCES[first : first + 2]))
    page.shows(expected)
    page["copy"].click()
    page.wait(lambda: page["copy"].text == "Copied")
    page["source"].clear()
    page["source"].click()
    browser.execute_cdp_cmd("Input.dispatchKeyEvent", {"type": "keyDown", "commands": ["paste"]})
    assert page["source"].get_property("value") == expected


def test_the_page_recovers_when_the_server_is_back(browser, models):
    with serving(models[0]) as (_, port):
        page = Page(browser, port, PHONE)
        assert not page["swap"].is_enabled()
        page.paste(SOURCES[0])
        page.shows(TARGETS[0])
    page.paste(SOURCES[1])
    page.complains("cannot be reached")
    with serving(*models[:2], port=port):
        page.shows(TARGETS[1])
        assert page["swap"].is_enabled()


def test_outdated_requests_are_cancelled_and_silence_is_reported(browser, server):
    process, port = server
    page = Page(browser, port, PHONE)
    page.watch_requests()
    process.send_signal(signal.SIGSTOP)
    try:
        for count, text in enumerate(SOURCES[:3], 1):
            page.paste(text)
            page.wait(lambda count=count: len(page.sent("translate")) == count)
        assert page.sent("translate") == [True, True, False]
        page.complains("not answering")
    finally:
        process.send_signal(signal.SIGCONT)
    page.shows(TARGETS[2])
    assert len(page.sent("translate")) == 3


def test_back_brings_the_text_its_languages_and_its_translation(browser, port, models):
    page = Page(browser, port)
    Select(page["from"]).select_by_visible_text("German")
    page["source"].send_keys(TARGETS[0])
    page.shows(expected := translated(models[1], TARGETS[0]))
    page.run("window.kept = true")
    browser.get(f"http://127.0.0.1:{port}/health")
    browser.back()
    page.shows(expected)
    assert not page.run("return window.kept")  # it was loaded anew, which is the harder way
    assert page["source"].get_property("value") == TARGETS[0]
    assert browser.title == "German to English · mtrans"


def test_a_key_is_asked_for_and_the_cursor_stays_in_the_text(browser, models):
    with serving(models[0], "--api-key", KEY) as (_, port):
        page = Page(browser, port, PHONE)
        page.complains("Enter this server's API key.")
        assert browser.switch_to.active_element == page["source"] and page.is_in_view("key")
        page["key"].send_keys(KEY[:3])
        page["source"].send_keys(SOURCES[0][:5])
        page.complains("not right")
        browser.switch_to.active_element.send_keys(SOURCES[0][5:])
        assert page.typed() == SOURCES[0]
        page["key"].send_keys(KEY[3:])
        page.shows(TARGETS[0])


@both_widths
def test_languages_are_chosen_swapped_and_detected(browser, port, models, size):
    def offered(id):
        return [option.text for option in Select(page[id]).options]

    page = Page(browser, port, size)
    assert offered("from") == ["English", "German", "Detect language"]
    assert offered("to") == ["German", "French"]
    page.paste(SOURCES[0])
    page.shows(TARGETS[0])
    page["swap"].click()
    page.shows(translated(models[1], TARGETS[0]))
    assert page["source"].get_property("value") == TARGETS[0]
    assert offered("to") == ["English", "French"] and browser.title.startswith("German to English")
    Select(page["from"]).select_by_visible_text("Detect language")
    page.wait(lambda: offered("from")[-1] == "German (detected)")
    assert page.is_in_view("from") and page.is_in_view("swap")
    Select(page["to"]).select_by_visible_text("French")
    assert not page["swap"].is_enabled()
    Select(page["to"]).select_by_visible_text("German")
    page.shows("This looks like German already. Choose its language, or another to translate into.")
    assert not page["copy"].is_displayed()


def test_undo_or_a_second_swap_brings_back_what_was_typed(browser, port, models):
    def is_as_typed():
        return page.typed() == SOURCES[0] and browser.title.startswith("English to German")

    page = Page(browser, port)
    page["source"].send_keys(SOURCES[0])
    page.shows(TARGETS[0])
    page["swap"].click()
    assert page.typed() == TARGETS[0]
    browser.switch_to.active_element.send_keys(Keys.CONTROL, "z")
    assert is_as_typed()
    page.wait(page["copy"].is_displayed)
    page.run("arguments[0].click(); arguments[0].click()", page["swap"])
    assert is_as_typed()
    page.wait(page["copy"].is_displayed)
    page["swap"].click()
    page.shows(translated(models[1], TARGETS[0]))
    page["swap"].click()
    assert is_as_typed()


@both_widths
def test_a_document_is_dropped_or_chosen_and_then_downloaded(browser, port, size, tmp_path):
    page = Page(browser, port, size)
    page.paste(SOURCES[0])
    for event in "dragover", "dragleave", "dragover":
        page.drop("a.txt", "", event=event)
        assert page.is_in_view("drop-sign") == (event == "dragover")
    page.drop("<b>menü & 100%.html", f"<p>{SOURCES[0]}</p>")
    page.shows("Download <b>menü & 100%.de.html")
    assert not browser.find_elements("tag name", "b")
    assert not page.is_in_view("drop-sign")
    page.drop("photo.png", "x")
    page.complains("must end in")
    page.drop("large.html", "x" * 2001)
    page.complains("2,000 bytes")
    (tmp_path / "page.html").write_text(f"<p>{SOURCES[1]}</p>", "utf-8")
    page["file"].send_keys(str(tmp_path / "page.html"))
    page.shows("Download page.de.html")
    assert page.download(tmp_path).decode() == f"<p>{TARGETS[1]}</p>"
    assert page.is_in_view("remove")
    page["remove"].click()
    page.shows(TARGETS[0])
    assert page.is_in_view("source") and not page.is_in_view("remove")


@pytest.mark.parametrize(
    ("size", "header"), [(DESKTOP, 'Größe;<b>text, "long"\n'), (PHONE, "")], ids=["named", "bare"]
)
def test_a_table_gets_a_choice_of_encoding_and_columns(browser, port, size, header, tmp_path):
    table = f"{header}the café;{SOURCES[0]}\n"
    page = Page(browser, port, size)
    page.drop("photos.csv", table, "cp1252")
    page.wait(lambda: page.is_in_view("encoding"))
    assert not page["problem"].text
    Select(page["encoding"]).select_by_value("cp1252")
    page.shows("Choose the columns to translate.")
    choices = page["columns"].find_elements("tag name", "label")
    assert [choice.text for choice in choices] == table.split("\n")[0].strip('"').split(";")
    assert page.is_in_view("columns")
    if not header:
        page["has-header"].click()
    choices[1].click()
    page.shows("Download photos.de.csv")
    assert page.download(tmp_path).decode("cp1252") == table.replace(SOURCES[0], TARGETS[0])


def test_an_upload_waits_its_turn_and_is_sent_once(browser, translator):
    held = Held()
    with serving_here(translator.through(held.around), max_queue=1) as port:
        page = Page(browser, port)
        page.watch_requests()
        held.holding = True
        others = [send_file(port, "a.txt", b"A dog.") for _ in range(3)]
        page.wait(lambda: call(port, path="/health")[1]["fileQueueFull"])
        page.drop("mine.txt", SOURCES[0])
        page.complains("Waiting for a turn")
        assert not page.sent("translate_file")
        held.next()[1].set()
        page.wait(lambda: page.sent("translate_file"))
        checks = len(page.sent("health"))
        page.wait(lambda: len(page.sent("health")) > checks + 3)  # longer than its patience
        held.holding = False
        page.wait(lambda: held.searches.empty() or held.next()[1].set())
        page.shows("Download mine.de.txt")
        assert page.sent("translate_file") == [False]
        assert [other.getresponse().status for other in others] == [200] * 3


def test_a_document_with_untranslated_texts_says_so(browser, translator, monkeypatch):
    monkeypatch.setattr(Route, "results", Fake(lambda line: "y").results)
    with serving_here(translator) as port:
        page = Page(browser, port)
        page.drop("a.json", '["%s b"]')
        page.wait(lambda: page["problem"].text.endswith("left untranslated: 1."))
        assert page["target"].text == "Download a.de.json"
