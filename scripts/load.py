"""Clients that keep a server busy, and one that times its answers meanwhile."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from typing import Any


def hammer(port: int, bodies: Sequence[object], clients: int, seconds: float) -> tuple[float, int]:
    """Good answers a second, and the number of others.

    Each client sends its next as soon as its last is answered. Bare sockets use the least CPU.
    """
    requests = cycle([_request(json.dumps(body).encode()) for body in bodies])
    outcomes: Counter[bool] = Counter()

    async def run_all() -> None:
        await asyncio.gather(*(_client(port, requests, end, outcomes) for _ in range(clients)))

    started = time.perf_counter()
    end = started + seconds
    asyncio.run(run_all())
    return outcomes[True] / (time.perf_counter() - started), outcomes[False]


def _request(body: bytes) -> bytes:
    head = "POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


async def _client(
    port: int, requests: Iterator[bytes], end: float, outcomes: Counter[bool]
) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while time.perf_counter() < end:
        writer.write(next(requests))
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        outcomes[head.split()[1] == b"200" and bool(json.loads(body)["translatedText"])] += 1
    writer.close()


def longest_wait(
    port: int, short: object, long: Sequence[object], *, hang_up: bool = False
) -> float:
    """Of a short request that is sent again and again until the server has no other work."""
    busy = [_sent(port, "/translate", body) for body in long]
    time.sleep(0.05)  # for the server to have read them
    for connection in busy if hang_up else ():
        connection.close()
    waits = []
    while not waits or _reply(_sent(port, "/health"))["waiting"]:
        started = time.perf_counter()
        _reply(_sent(port, "/translate", short))
        waits.append(time.perf_counter() - started)
        time.sleep(0.05)
    for connection in () if hang_up else busy:
        _reply(connection)
    return max(waits)


def _sent(port: int, path: str, body: object = None) -> HTTPConnection:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
    return connection


def _reply(connection: HTTPConnection) -> dict[str, Any]:
    with closing(connection):
        response = connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"The server answered {response.status}: {response.read()!r}")
        return json.load(response)
