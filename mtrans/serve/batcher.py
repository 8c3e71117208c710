"""Sharing the engines among requests: short searches go together, and long ones take turns.

A request runs in a thread of its own, through the same code as `mtrans translate`. Only its
engine differs. So a long line, a page and a file are all sliced in one way, by their sentences.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock
from typing import NamedTuple

from mtrans.config.schema import DecodingConfig
from mtrans.serve.jobs import stop_if_abandoned
from mtrans.translation.engines.engine import Engine, Hypothesis
from mtrans.workers import usable_cores

_SLICE_FOR_A_CORE = 1400  # source tokens times beams: about one batch of the export's

Found = list[list[Hypothesis]]
Rows = Sequence[list[int]]


class _Search(NamedTuple):
    sources: Sequence[list[int]]
    config: DecodingConfig
    seeds: Sequence[Sequence[int]]
    found: "Future[Found]"


class Lanes:
    """One for all of a server's models, as they have the same cores."""

    def __init__(self, room: int | None = None) -> None:
        self.room = room or _SLICE_FOR_A_CORE * usable_cores()
        self.short = ThreadPoolExecutor(2, "short")  # one searches while the other hands back
        self.long = ThreadPoolExecutor(1, "long")


class Batcher:
    """An engine. Nothing waits for a batch to fill: a lone search starts at once."""

    def __init__(self, engine: Engine, lanes: Lanes) -> None:
        self.name = engine.name
        self._engine, self._lanes = engine, lanes
        self._waiting: list[_Search] = []
        self._lock = Lock()

    def search(
        self, sources: Sequence[list[int]], config: DecodingConfig, seeds: Sequence[Sequence[int]]
    ) -> Found:
        parts = list(_slices(sources, self._lanes.room // config.beam))
        found: Found = []
        for part in parts:
            stop_if_abandoned()
            wanted = sources[part], config, seeds[part]
            if len(parts) == 1:
                found += self._with_others(_Search(*wanted, Future()))
            else:  # each slice joins the back of the line
                found += self._lanes.long.submit(self._engine.search, *wanted).result()
        return found

    def complete(self, sources: Rows, starts: Rows) -> list[list[int]]:
        return self._in_turn(self._engine.complete, sources, starts)

    def score(self, sources: Rows, targets: Rows) -> list[list[float]]:
        return self._in_turn(self._engine.score, sources, targets)

    def _in_turn(self, work: Callable[[Rows, Rows], list], sources: Rows, targets: Rows) -> list:
        parts, found = list(_slices(sources, self._lanes.room)), []
        for part in parts:
            stop_if_abandoned()
            lane = self._lanes.long if parts[1:] else self._lanes.short
            found += lane.submit(work, sources[part], targets[part]).result()
        return found

    def _with_others(self, search: _Search) -> Found:
        with self._lock:
            self._waiting.append(search)
        self._lanes.short.submit(self._search_a_batch)
        return search.found.result()

    def _search_a_batch(self) -> None:
        if not (batch := self._next_batch()):
            return  # its search went with an earlier one
        sources = [ids for search in batch for ids in search.sources]
        seeds = [seed for search in batch for seed in search.seeds]
        order = sorted(range(len(sources)), key=lambda i: len(sources[i]))
        try:
            results = self._engine.search(
                [sources[i] for i in order], batch[0].config, [seeds[i] for i in order]
            )
            found = (result for _, result in sorted(zip(order, results, strict=True)))
        except Exception as error:
            for search in batch:
                search.found.set_exception(error)
            return
        for search in batch:
            search.found.set_result([next(found) for _ in search.sources])

    def _next_batch(self) -> list[_Search]:
        """The oldest, and those after it that have its settings, up to a slice in all."""
        batch: list[_Search] = []
        room = self._lanes.room
        with self._lock:
            for search in self._waiting:
                room -= sum(map(len, search.sources)) * search.config.beam
                if batch and (room < 0 or search.config != batch[0].config):
                    break
                batch.append(search)
            del self._waiting[: len(batch)]
        return batch


def _slices(sources: Sequence[list[int]], most_tokens: int) -> Iterator[slice]:
    start = tokens = 0
    for end, ids in enumerate(sources):
        if tokens and tokens + len(ids) > most_tokens:
            yield slice(start, end)
            start, tokens = end, 0
        tokens += len(ids)
    if sources:
        yield slice(start, len(sources))
