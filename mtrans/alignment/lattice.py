"""The chance of each bead, summed over all the alignments in a band (forward-backward).

A *bead* is a few units of one text with those that translate them. Cell (i, j) of the lattice
stands for the first i and j units being done, so a bead is a step, and an alignment a path.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mtrans.data.arrays import count_up

SHAPES = np.array(
    [(1, 1), (1, 2), (2, 1), (2, 2), (1, 3), (3, 1), (2, 3), (3, 2), (1, 4), (4, 1), (1, 5), (5, 1)]
)
LONGEST = int(SHAPES.max())
ROWS = 12  # of a block
# A gap is a passage that one text lacks, or in which the two have nothing to do with each other.
_GAPS = np.array([(1, 0), (1, 1)])  # and (0, 1), which stays within a row
_GAP_OPENS, _GAP_GOES_ON = -10.0, -0.02
_NEVER = -1e30


class Bead(NamedTuple):
    source: range
    target: range
    score: float  # the chance that just these units translate each other
    evidence: float = 0  # the log odds for it or its rivals, against no bead here


class Block(NamedTuple):
    rows: range
    columns: range


class Band:
    """The cells that are searched, numbered row by row."""

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks, self._top = blocks, blocks[0].rows.start
        heights = [len(block.rows) for block in blocks]
        self._lefts = np.repeat([block.columns.start for block in blocks], heights)
        self.widths = np.repeat([len(block.columns) for block in blocks], heights)
        self._starts = np.cumsum(self.widths) - self.widths
        self.rows = np.arange(len(self.widths)).repeat(self.widths) + self._top
        self.columns = self._lefts.repeat(self.widths) + count_up(self.widths)

    def reached(self, steps: np.ndarray) -> np.ndarray:
        """(steps, cells): the cell that each step leads to, or -1 outside the band."""
        return np.array(list(self._reached(steps)))

    def _reached(self, steps: np.ndarray) -> Iterator[np.ndarray]:
        for down, right in steps:
            rows = np.arange(len(self.widths)) + down
            widths = self.widths.take(rows, mode="clip") * (rows >= 0) * (rows < len(rows))
            lefts, starts = (each.take(rows, mode="clip") for each in (self._lefts, self._starts))
            along = self.columns + (right - lefts).repeat(self.widths)
            is_inside = (along >= 0) & (along < widths.repeat(self.widths))
            yield np.where(is_inside, starts.repeat(self.widths) + along, -1).astype(np.int32)


def likely_beads(band: Band, scores: np.ndarray, skips: np.ndarray) -> tuple[list[Bead], float]:
    """Those that are likelier than not, so that none contradict; and the log odds of all paths.

    `scores` (SHAPES, cells) are the log odds of the beads that end in each cell, and `skips` those
    of leaving out one unit of the source, or of the target.
    """
    steps = np.vstack([SHAPES, (1, 0), _GAPS])
    scores = np.vstack([scores, np.full((1, scores.shape[1]), skips[0], scores.dtype)])
    after = band.reached(steps)
    turned = np.take_along_axis(scores, after[: len(scores)], axis=1)[:, ::-1]
    after = np.where(after < 0, -1, scores.shape[1] - 1 - after)[:, ::-1]
    backward = _forward(band.widths[::-1], after, turned, skips[1])[::-1]
    del after, turned
    forward = _forward(band.widths, before := band.reached(-steps), scores, skips[1])
    beads, total = [], forward[-1]
    for (down, right), starts, its_scores in zip(SHAPES.tolist(), before, scores, strict=False):
        chances = np.where(starts < 0, _NEVER, forward[starts] + its_scores + backward - total)
        for cell in np.flatnonzero(chances > np.log(0.5)):
            i, j, chance = int(band.rows[cell]), int(band.columns[cell]), np.exp(chances[cell])
            units = range(i - down, i), range(j - right, j)
            beads.append(
                Bead(*units, min(float(chance), 1.0), float(its_scores[cell] - chances[cell]))
            )
    return sorted(beads, key=lambda bead: bead.source.start), float(total)


def _forward(widths: np.ndarray, before: np.ndarray, scores: np.ndarray, skip: float) -> np.ndarray:
    """For each cell, the log of the summed odds of the paths that lead to it."""
    paths = np.full(scores.shape[1] + 1, _NEVER)  # the last stands for all outside the band
    in_gap, kinds = np.full((len(_GAPS), len(paths)), _NEVER), np.arange(len(_GAPS))[:, None]
    skips, gaps = np.outer([skip, _GAP_GOES_ON], np.arange(widths.max()))
    for start, end in pairwise([0, *np.cumsum(widths).tolist()]):
        cells, width = slice(start, end), end - start
        gap = in_gap[kinds, before[len(scores) :, cells]] + _GAP_GOES_ON
        ways = np.concatenate([paths[before[: len(scores), cells]] + scores[:, cells], gap])
        best = ways.max(axis=0)
        row = best + np.log(np.exp((ways - best).clip(-50)).sum(axis=0))
        if not start:
            row[0] = 0
        row = np.logaddexp.accumulate(row - skips[:width]) + skips[:width]
        along = np.logaddexp.accumulate(row - gaps[:width]) + gaps[:width]
        row[1:] = np.logaddexp(row[1:], along[:-1] + (_GAP_OPENS + _GAP_GOES_ON))
        paths[cells], in_gap[:, cells] = row, np.logaddexp(gap, row + _GAP_OPENS)
    return paths[:-1]
