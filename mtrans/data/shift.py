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
        shifts = shifts_of(np.array([sources, targets]))
        first = next(iter(np.flatnonzero(shifts)), None)
        return None if first is None else Shift(int(lines[first]), int(shifts[first]))


def shifts_of(lengths: np.ndarray) -> np.ndarray:
    """From (2, N) lengths, how many lines each pair's target has slipped by, which is mostly 0."""
    sources, targets = lengths
    if (size := min(_WINDOW, len(sources))) < _SMALLEST_WINDOW:
        return np.zeros(len(sources), int)

    def correlation(shift: int) -> np.ndarray:  # one for each window
        sides = np.log1p([sources, np.roll(targets, -shift)], dtype=np.float32)
        windows = sides[:, : len(sources) // size * size].reshape(2, -1, size)
        windows = windows - windows.mean(axis=2, keepdims=True)
        spread = windows.std(axis=2).prod(axis=0)
        return windows.prod(axis=0).mean(axis=1) / (spread + 1e-6)

    shifted = np.stack([correlation(shift) for shift in _SHIFTS])
    is_suspect = shifted.max(axis=0) > np.maximum(correlation(0), 0.1) + _MARGIN
    found = np.array(_SHIFTS)[shifted.argmax(axis=0)] * is_suspect
    return np.pad(found.repeat(size), (0, len(sources) % size), "edge")
