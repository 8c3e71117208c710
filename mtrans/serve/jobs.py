"""A request's work runs in a thread, and stops when its client hangs up."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from threading import Event
from typing import TypeVar

from fastapi import HTTPException, Request

Result = TypeVar("Result")

_UNDER_WAY = 2  # requests that are not counted as waiting
_hung_up: ContextVar[Event | None] = ContextVar("hung_up", default=None)


def stop_if_abandoned() -> None:
    if (hung_up := _hung_up.get()) and hung_up.is_set():
        raise HTTPException(408, "The client hung up.")


class Jobs:
    def __init__(self, most_waiting: int, most_at_once: int | None = None) -> None:
        self.unanswered = 0
        self._most_waiting = most_waiting
        self._threads = ThreadPoolExecutor(most_at_once or most_waiting + _UNDER_WAY, "request")

    @property
    def is_full(self) -> bool:
        return self.unanswered >= self._most_waiting + _UNDER_WAY

    async def run(self, request: Request, work: Callable[[], Result]) -> Result:
        """The request's body must have been read."""
        if self.is_full:
            message = f"The queue is full ({self._most_waiting} requests). Try again in a moment."
            raise HTTPException(429, message, {"Retry-After": "1"})
        hung_up = Event()

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            hung_up.set()

        def job() -> Result:
            _hung_up.set(hung_up)
            stop_if_abandoned()
            return work()

        watcher = asyncio.create_task(watch())
        self.unanswered += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(copy_context().run, job))
        finally:
            self.unanswered -= 1
            watcher.cancel()
