"""Starting a server on the loopback address, and talking to it."""

import json
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from queue import Queue

import uvicorn

import mtrans
from mtrans.serve.app import create_app
from mtrans.serve.run import listen
from tests.helpers import FROZEN, MTRANS

SOURCES = (FROZEN / "splits" / "test.source").read_text("utf-8").splitlines()
TARGETS = (FROZEN / "splits" / "test.target").read_text("utf-8").splitlines()
KEY = "sésame"
FORM = "application/x-www-form-urlencoded"


def exported(folder, *pairs):
    """The frozen model under each pair of names. Only as en-de does it write sense."""
    original = shutil.copytree(FROZEN, folder / "original")
    mtrans.export(original, quantize="none")
    for pair in pairs:
        source, target = pair.split()
        config = shutil.copytree(original, folder / f"{source}-{target}") / "config.yaml"
        text = config.read_text("utf-8").replace("source: en\n", f"source: {source}\n", 1)
        config.write_text(text.replace("target: de\n", f"target: {target}\n", 1), "utf-8")
        yield config.parent


@contextmanager
def serving(*arguments, port=0):
    command = [*MTRANS, "serve", *arguments, "--port", str(port), "--device", "cpu"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address, _, port = process.stderr.readline().rpartition(":")
            assert address == "Serving on http://127.0.0.1"
            yield process, int(port)
        finally:
            process.kill()


@contextmanager
def serving_here(*translators, max_queue=256):
    """In a thread, for a test that must reach inside."""
    limits = {"max_bytes": 100_000, "max_file_bytes": 100_000, "max_queue": max_queue}
    app = create_app(translators, api_key=None, **limits)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join(30)


class Held:
    """An engine whose searches, once `holding`, each wait to be let go."""

    name = "scripted"

    def __init__(self):
        self.holding, self.searches = False, Queue()

    def around(self, engine):
        self.engine = engine
        return self

    def search(self, sources, config, seeds):
        if self.holding:
            self.searches.put((list(sources), go := threading.Event()))
            assert go.wait(30)
        return self.engine.search(sources, config, seeds)

    def next(self):
        return self.searches.get(timeout=30)


def send(port, path, body=None, method=None, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
    return connection


def call(port, body=None, path="/translate", kind="application/json"):
    return reply_to(send(port, path, body, content_type=kind))


def reply_to(connection):
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def query(q, **more):
    return {"q": q, "source": "en", "target": "de", "api_key": KEY} | more


def ask(port, q, **more):
    return call(port, json.dumps(query(q, **more)))


def multipart(fields, name=None, content=b""):
    """The body, and its type."""
    parts = [f'name="{key}"\r\n\r\n{value}'.encode() for key, value in fields]
    if name is not None:
        parts.append(f'name="file"; filename="{name}"\r\n\r\n'.encode() + content)
    body = b"".join(b"--x1y\r\nContent-Disposition: form-data; %b\r\n" % part for part in parts)
    return body + b"--x1y--\r\n", "multipart/form-data; boundary=x1y"


def send_file(port, name, content, **more):
    body, kind = multipart(query("", **more).items(), name, content)
    return send(port, "/translate_file", body, content_type=kind)
