"""Noticing that two sides have slipped against each other, from their lengths alone."""

from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mtrans.data.readers import Pair

_WINDOW = 100
_SMALLEST_WINDOW = 30
_SHIFTS = (1, -1, 2, -2, 3, -3, 4, -4, 5, -5)
_MARGIN = 0.5


class Shift(NamedTuple):
    line: int  # roughly where it starts
    by: int


class ShiftWatch:
    """A long sentence has a long translation, so lengths correlate best when lines match."""

    def __init__(self) -> None:
        self._seen = array("i")

    def watch(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        for pair in pairs:
            self._seen.extend((pair.line, len(pair.source), len(pair.target)))
            yield pair

    def first_shift(self) -> Shift | None:
        lines, sources, targets = np.frombuffer(self._seen, np.intc).reshape(-1, 3).T
        size = min(_WINDOW, len(lines))
        if size < _SMALLEST_WINDOW:
            return None

        def correlation(shift: int) -> np.ndarray:  # one for each window
            sides = np.log1p([sources, np.roll(targets, -shift)], dtype=np.float32)
            windows = sides[:, : len(lines) // size * size].reshape(2, -1, size)
            windows = windows - windows.mean(axis=2, keepdims=True)
            spread = windows.std(axis=2).prod(axis=0)
            return windows.prod(axis=0).mean(axis=1) / (spread + 1e-6)

        shifted = np.stack([correlation(shift) for shift in _SHIFTS])
        suspect = shifted.max(axis=0) > np.maximum(correlation(0), 0.1) + _MARGIN
        if not suspect.any():
            return None
        window = int(suspect.argmax())
        return Shift(int(lines[window * size]), _SHIFTS[int(shifted[:, window].argmax())])
