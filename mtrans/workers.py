"""Python's work on several cores.

`multiprocessing` would import the user's script again in each worker, or fork a process that has
threads. These are fresh interpreters that read calls from a pipe, and end when it closes.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from traceback import format_exc
from typing import Any, Self, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")
_START = "import sys; sys.path[:] = sys.argv[1:]; from mtrans.workers import serve; serve()"


def usable_cores() -> int:
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, int(asked))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Fewer than two are none: this process then does the work."""

    def __init__(self, count: int) -> None:
        self._all = [_start() for _ in range(count if count > 1 and sys.executable else 0)]
        self._threads = ThreadPoolExecutor(len(self._all) or 1)  # each waits for a worker
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        for worker in self._all:
            self._idle.put(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._all:
            worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._all:
            with suppress(OSError), worker:  # closes its pipes, and waits for it
                pass

    def submit(self, function: Callable[..., Out], *arguments: Any) -> Future[Out]:
        if self._all:
            return self._threads.submit(self._call, pickle.dumps((function, arguments)))
        done: Future[Out] = Future()
        done.set_result(function(*arguments))
        return done

    def map(self, function: Callable[[In], Out], items: Iterable[In]) -> Iterator[tuple[In, Out]]:
        """Each item with its result, in order. It reads ahead only enough to keep all busy."""
        waiting: deque[tuple[In, Future[Out]]] = deque()
        for item in items:
            waiting.append((item, self.submit(function, item)))
            if len(waiting) > len(self._all):
                yield waiting[0][0], waiting.popleft()[1].result()
        yield from ((item, future.result()) for item, future in waiting)

    def _call(self, call: bytes) -> Any:
        worker = self._idle.get()
        assert worker.stdin
        assert worker.stdout
        try:
            worker.stdin.write(call)
            worker.stdin.flush()
            result, error = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise ChildProcessError(
                "A worker process has died, perhaps for lack of memory. "
                "With OMP_NUM_THREADS=1 there are none."
            ) from None
        finally:
            self._idle.put(worker)
        if error:
            raise error
        return result


def _start() -> subprocess.Popen[bytes]:
    """In a group of its own, so that Ctrl-C goes to this process alone."""
    return subprocess.Popen(
        [sys.executable, "-c", _START, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def serve() -> None:
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a stray print must not pass for a result
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), out:
        while True:
            out.write(_answer(*pickle.load(sys.stdin.buffer)))
            out.flush()


def _answer(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    try:
        return pickle.dumps((function(*arguments), None))
    except Exception as error:
        error.add_note(format_exc())
        return pickle.dumps((None, error))
