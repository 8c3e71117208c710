"""The evidence of structure: a bead ends where both texts end a block of one kind, or neither does.

How far that holds is learnt, so a translation with paragraphs of its own is not forced into others.
"""

from collections.abc import Sequence

import numpy as np

from mtrans.alignment.lattice import LONGEST, SHAPES, Band

_AGREEMENT = 0.8  # until it is learnt
_INSIDE = 0.1  # how much rarer the end of a block is inside a bead, until that is learnt
_DOUBT = 5  # imagined examples of those two


class Structure:
    def __init__(self, source: Sequence[str], target: Sequence[str]) -> None:
        """For each unit, the kind of block that it ends, or an empty string."""
        kinds = np.unique(["", *source, *target], return_inverse=True)[1]
        sides = kinds[1 : len(source) + 1], kinds[len(source) + 1 :]
        self._kinds = [np.append(0, side) for side in sides]
        self._ends = [np.cumsum(side > 0) for side in self._kinds]
        shares = [np.bincount(side, minlength=kinds.max() + 1) / len(side) for side in sides]
        self._shares, self._by_chance = np.maximum(*shares), float(shares[0] @ shares[1])
        self._agreement, self._inside = _AGREEMENT, [_INSIDE, _INSIDE]

    def learn(self, ends: np.ndarray, shapes: np.ndarray) -> None:
        """From beads: (beads, 2) each."""
        agree = self._kinds[0][ends[:, 0]] == self._kinds[1][ends[:, 1]]
        beyond_chance = max(0, (agree - self._by_chance).sum()) + _DOUBT * _AGREEMENT
        self._agreement = beyond_chance / (len(ends) * (1 - self._by_chance) + _DOUBT)
        for side, counts in enumerate(self._ends):
            inside = counts[ends[:, side] - 1] - counts[ends[:, side] - shapes[:, side]]
            expected = (shapes[:, side] - 1).sum() * counts[-1] / (len(counts) - 1)
            self._inside[side] = (inside.sum() + _DOUBT * _INSIDE) / (expected + _DOUBT)

    def evidence(self, band: Band) -> np.ndarray:
        """(SHAPES, cells)"""
        own, other = self._kinds[0][band.rows], self._kinds[1][band.columns]
        odds = 1 - self._agreement + self._agreement * (own == other) / self._shares[own].clip(1e-6)
        found = np.tile(np.log(odds).astype(np.float32), (len(SHAPES), 1))
        for side, places in enumerate((band.rows, band.columns)):
            counts = self._ends[side]
            before = [counts.take(places - size, mode="clip") for size in range(1, LONGEST + 1)]
            for shape, size in enumerate(SHAPES[:, side]):
                found[shape] += (before[0] - before[size - 1]) * np.log(self._inside[side])
        return found
