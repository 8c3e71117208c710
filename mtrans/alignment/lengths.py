"""The evidence of lengths (Gale and Church 1993), against two passages taken at random."""

from collections.abc import Sequence

import numpy as np
import regex

from mtrans.alignment.lattice import LONGEST, SHAPES, Band

_DENSE = {  # the further letters that such a character is worth
    regex.compile(r"\p{Han}"): 2.3,
    regex.compile(r"[\p{Hangul}\p{Ethiopic}]"): 1.2,
    regex.compile(r"[\p{Hiragana}\p{Katakana}]"): 0.5,
}
_PADDING = 4  # letters, as the ratio of two short words says little
_SHORT = 60  # letters, below which the ratio varies more and more
_SPREAD, _SPREAD_AT_RANDOM = 0.14, 0.7  # of the logs of a ratio and of a length, until learnt
_DOUBT, _DOUBT_OF_RATIO = 10, 2  # imagined examples of what is assumed
_TAILS = 4  # the degrees of freedom of Student's t, whose peak is then 3/8


class Lengths:
    def __init__(self, source: Sequence[str], target: Sequence[str]) -> None:
        self._sums = [np.cumsum([0, *map(_length, side)]) for side in (source, target)]
        self._spans = [_log_lengths(sums) for sums in self._sums]  # (LONGEST, units + 1)
        self._at_random = [_log_density(spans) for spans in self._spans]
        self.ratio, self._spread = 0.0, _SPREAD

    def likely_ratios(self) -> list[float]:
        """That of the whole texts, unless a part is missing; of their units, unless cut finer."""
        sizes = np.array([len(sums) - 1 for sums in self._sums])
        whole = np.log((self._sums[1][-1] + 1) / (self._sums[0][-1] + 1))
        ratios = np.array([whole - np.log(sizes[1] / sizes[0]), whole])
        ratios *= sizes.min() / (sizes.min() + _DOUBT_OF_RATIO)
        return ratios.tolist() if abs(ratios[0] - ratios[1]) > _SPREAD else [ratios.mean()]

    def learn(self, ends: np.ndarray, shapes: np.ndarray) -> None:
        """From beads: (beads, 2) each."""
        one, other = (self._spans[side][shapes[:, side] - 1, ends[:, side]] for side in (0, 1))
        self.ratio = float((other - one).sum() / (len(ends) + _DOUBT_OF_RATIO))
        errors = abs(other - one - self.ratio) / _widening(one, other)
        self._spread = float((errors.sum() + _DOUBT * _SPREAD) / (len(ends) + _DOUBT))

    def evidence(self, band: Band) -> np.ndarray:
        """(SHAPES, cells)"""
        found = np.empty((len(SHAPES), len(band.rows)), np.float32)
        for shape, (down, right) in enumerate(SHAPES - 1):
            one, other = self._spans[0][down][band.rows], self._spans[1][right][band.columns]
            spread = self._spread * _widening(one, other)
            fit = _student(other - one - self.ratio, spread)
            chance = self._at_random[0][down][band.rows] + self._at_random[1][right][band.columns]
            found[shape] = fit - chance / 2
        return found


def _length(text: str) -> float:
    if text.isascii():
        return len(text)
    return len(text) + sum(more * len(dense.findall(text)) for dense, more in _DENSE.items())


def _log_lengths(sums: np.ndarray) -> np.ndarray:
    """Of the last 1, 2, ... units before each place."""
    starts = (np.arange(len(sums)) - np.arange(1, LONGEST + 1)[:, None]).clip(0)
    return np.log(sums - sums[starts] + _PADDING).astype(np.float32)


def _log_density(spans: np.ndarray) -> np.ndarray:
    """Under Student's t again, or two freak lengths would prove a bead."""
    errors = spans - spans[:, 1:].mean(axis=1, keepdims=True)
    assumed = _DOUBT * _SPREAD_AT_RANDOM / np.sqrt(np.arange(1, LONGEST + 1))
    spread = ((abs(errors[:, 1:]).sum(axis=1) + assumed) / (spans.shape[1] + _DOUBT))[:, None]
    return _student(errors, spread).astype(np.float32)


def _student(errors: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The log of their density."""
    return np.log(3 / 8 / spread) - (_TAILS + 1) / 2 * np.log1p((errors / spread) ** 2 / _TAILS)


def _widening(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.sqrt(0.5 + _SHORT * np.exp(-(one + other) / 2))
