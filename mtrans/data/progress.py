"""How far the preparing of a corpus has come."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Any, Self, TypeVar

from tqdm import tqdm

log = logging.getLogger(__name__)
Item = TypeVar("Item")
Many = TypeVar("Many", bound=Sized)
_PLAIN_LINE_SECONDS = 10  # when standard error is a log file, which a bar would flood
_EVERY = 1000  # pairs
_STAGES = {  # with the shares of the time at which each starts and ends
    "reading": (0.0, 0.15),
    "looking for noise": (0.15, 0.3),
    "learning the vocabulary": (0.3, 0.55),
    "encoding": (0.55, 1.0),
}


def new_bar(**options: Any) -> tqdm:
    """From 0 to 1. It is disabled unless standard error is a terminal that shows our messages."""
    shown = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
    layout = "{percentage:3.0f}% |{bar:10}| {desc}"
    return tqdm(total=1, bar_format=layout, disable=not shown, leave=False, **options)


class Progress:
    def __init__(self) -> None:
        self._bar = new_bar(miniters=0, delay=1)
        self._shown_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def show(self, stage: str, pairs: int = 0, total: int = 0) -> None:
        start, end = _STAGES[stage]
        done = start + (end - start) * (pairs / total if total else 0)
        status = stage + f", {pairs:,} pairs" * bool(pairs)
        if not self._bar.disable:
            self._bar.set_description_str(status, refresh=False)
            self._bar.update(done - self._bar.n)
            if not pairs and self._bar.format_dict["elapsed"] > 1:  # nothing may follow for long
                self._bar.refresh()
        elif time.monotonic() - self._shown_at >= _PLAIN_LINE_SECONDS:
            self._shown_at = time.monotonic()
            log.info("%3.0f%% %s", 100 * done, status)

    def counting(self, stage: str, pairs: Iterable[Item]) -> Iterator[Item]:
        """Where nobody knows how many there will be."""
        for count, pair in enumerate(pairs):
            if not count % _EVERY:
                self.show(stage, count)
            yield pair

    def over(self, stage: str, chunks: Iterable[Many], total: int) -> Iterator[Many]:
        done = 0
        for chunk in chunks:
            self.show(stage, done, total)
            yield chunk
            done += len(chunk)
