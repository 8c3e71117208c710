"""Requests that arrive while the model is busy are translated together."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from mtrans.translation.repair import Translation

Answer = list[list[Translation]]  # for each line, its n best

_WORKERS = 2  # while one batch is searched, the next is cut into pieces or sent back
_BATCH_CHARACTERS = 20_000


class QueueFull(Exception):
    pass


class _Job(NamedTuple):
    lines: list[str]
    n: int
    answer: "asyncio.Future[Answer]"


class Batcher:
    """Nothing waits for a batch to fill: a lone request is translated at once."""

    def __init__(self, n_best: Callable[[list[str], int], Answer], most_waiting: int) -> None:
        self.waiting: deque[_Job] = deque()
        self._n_best, self._most_waiting = n_best, most_waiting
        self._workers: set[asyncio.Task[None]] = set()

    async def translate(self, lines: list[str], n: int) -> Answer:
        if len(self.waiting) >= self._most_waiting:
            raise QueueFull
        job = _Job(lines, n, asyncio.get_running_loop().create_future())
        self.waiting.append(job)
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < _WORKERS:
            self._workers.add(asyncio.create_task(self._work()))
        return await job.answer

    async def _work(self) -> None:
        while self.waiting:
            jobs = self._next_batch()
            lines = [line for job in jobs for line in job.lines]
            try:
                found = iter(await asyncio.to_thread(self._n_best, lines, jobs[0].n))
                for job in jobs:
                    answer = [next(found) for _ in job.lines]
                    if not job.answer.done():
                        job.answer.set_result(answer)
            except Exception as error:
                for job in jobs:
                    if not job.answer.done():
                        job.answer.set_exception(error)

    def _next_batch(self) -> list[_Job]:
        jobs, room = [self.waiting.popleft()], _BATCH_CHARACTERS
        while self.waiting and self.waiting[0].n == jobs[0].n:
            room -= sum(map(len, jobs[-1].lines))
            if sum(map(len, self.waiting[0].lines)) > room:
                break
            jobs.append(self.waiting.popleft())
        return jobs
