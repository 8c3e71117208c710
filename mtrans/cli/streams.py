"""The standard streams: UTF-8 whatever the locale, and no result that is lost in silence."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


class _Output(io.FileIO):
    """Its errors have a name, and come once: Python would try the same bytes again at exit."""

    has_failed = False

    def write(self, content: Any) -> int:
        try:
            return len(content) if self.has_failed else super().write(content)
        except OSError as error:
            self.has_failed, error.filename = True, "Standard output"
            raise


@contextmanager
def standard_streams() -> Iterator[None]:
    # With a stream closed, print() would drop a result, or put a warning among the results.
    if sys.stdout is None:
        _send_output_to(os.open(os.devnull, os.O_RDONLY))  # so that writing fails
    elif not sys.stdout.isatty() and sys.stdout is sys.__stdout__:
        _send_output_to(1)
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        yield
    finally:
        with suppress(BrokenPipeError):  # `| head` is no mistake
            sys.stdout.flush()


def _send_output_to(descriptor: int) -> None:
    buffer = io.BufferedWriter(_Output(descriptor, "w", closefd=False))
    sys.stdout = io.TextIOWrapper(buffer, "utf-8", line_buffering=True)
