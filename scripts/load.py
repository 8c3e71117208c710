"""Clients that keep a server busy, each sending one sentence as soon as its last is answered."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle


def hammer(port: int, bodies: Sequence[object], clients: int, seconds: float) -> tuple[float, int]:
    """Good answers a second, and the number of others. Bare sockets use the least of the CPU."""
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
