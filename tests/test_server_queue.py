"""Who waits for whom. The tests hold the engine's searches, so none depends on a clock."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mtrans.config.schema import DecodingConfig
from mtrans.serve import batcher
from mtrans.serve.batcher import Batcher, Lanes
from tests.serving import SOURCES, Held, ask, call, query, reply_to, send, send_file, serving_here

LINES = SOURCES[:12]
PAGE = "".join(f"<p>{line}</p>" for line in LINES)
LONG_REQUESTS = {
    "lines": lambda port: send(port, "/translate", json.dumps(query("\n".join(LINES)))),
    "one line": lambda port: send(port, "/translate", json.dumps(query(" ".join(LINES)))),
    "html": lambda port: send(port, "/translate", json.dumps(query(PAGE, format="html"))),
    "file": lambda port: send_file(port, "page.html", PAGE.encode()),
}


@pytest.fixture
def held(monkeypatch):
    monkeypatch.setattr(batcher, "_SLICE_FOR_A_CORE", 150)  # about three sentences
    monkeypatch.setattr(batcher, "usable_cores", lambda: 1)
    return Held()


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def waiting(port):
    return call(port, path="/health")[1]["waiting"]


@pytest.mark.parametrize("kind", LONG_REQUESTS)
def test_a_short_request_passes_a_long_one_and_abandoned_work_is_dropped(kind, held, translator):
    with serving_here(translator.through(held.around)) as port:
        held.holding = True
        long = LONG_REQUESTS[kind](port)
        first_slice, go = held.next()
        assert len(first_slice) < len(LINES) / 2
        long.close()
        short = send(port, "/translate", json.dumps(query(SOURCES[20])))
        held.next()[1].set()
        assert [reply_to(short)[1]["translatedText"]] == translator.translate([SOURCES[20]])
        assert waiting(port) == 1
        go.set()
        until(lambda: waiting(port) == 0 or not held.searches.empty())
        assert held.searches.empty()


def test_slices_give_what_the_whole_does(held, translator):
    texts = [" ".join(LINES), *LINES]
    with serving_here(translator) as port:
        assert ask(port, texts)[1]["translatedText"] == translator.translate(texts)


def test_a_full_queue_refuses_and_the_rest_are_served(held, translator):
    with serving_here(translator.through(held.around), max_queue=1) as port:
        held.holding = True
        taken = [send(port, "/translate", json.dumps(query(line))) for line in LINES[:3]]
        until(lambda: waiting(port) == 3)
        status, reply = ask(port, LINES[3])
        assert status == 429 and "queue is full" in reply["error"]
        held.holding = False
        until(lambda: waiting(port) == 0 or (held.searches.qsize() and held.next()[1].set()))
        assert [reply_to(c)[1]["translatedText"] for c in taken] == translator.translate(LINES[:3])


class Echo:
    name = "scripted"

    def search(self, sources, config, seeds):
        if [0] in sources:
            raise RuntimeError
        return [[ids] for ids in sources]


def test_waiting_searches_go_together_and_a_failure_stays_in_its_batch(held):
    shared, held.holding = Batcher(held.around(Echo()), Lanes(room=100)), True

    def search(ids, beam=5):
        return pool.submit(shared.search, [ids], DecodingConfig(beam=beam), [(1,)])

    with ThreadPoolExecutor(6) as pool:
        (first, (_, go)), (failed, (_, go_too)) = ((search(ids), held.next()) for ids in ([1], [0]))
        rest = []
        for ids, beam in ([2, 2], 5), ([3], 5), ([4], 9):
            rest.append(search(ids, beam))
            until(lambda: len(shared._waiting) == len(rest))
        for expected in ([[3], [2, 2]], [[4]]):
            go.set()
            batch, go = held.next()
            assert batch == expected
        go.set()
        go_too.set()
    assert isinstance(failed.exception(), RuntimeError)
    assert [job.result() for job in (first, *rest)] == [[[ids]] for ids in ([1], [2, 2], [3], [4])]
