"""Where to search: along a chain of units that share rare words, so that time stays linear."""

from bisect import bisect_right

import numpy as np

from mtrans.alignment.lattice import ROWS, Band, Block
from mtrans.data.arrays import Sentences, count_up

_CANDIDATES = 20  # for a unit
_NEAR, _DRIFT = 20, 4  # units from an anchor to the next, and off its diagonal
_DOUBTED = 2  # anchors on each side of a row, which the path need not go through
_MARGIN = 5
# Between anchors that are far apart, the search keeps this near to the straight line, and goes
# this many rows from each. What it finds there teaches words, which are the next round's anchors.
_WIDEST, _REACH = (40, 400), 400
_WIDE_CELLS = 1_000_000  # a long text has enough to learn from in a narrower band


def find_anchors(source: Sentences, target: Sentences) -> np.ndarray:
    """(anchors, 2): units that are each other's best match. Words that translate share an id."""
    (words, rows), (others, columns) = _postings(source), _postings(target)
    firsts = np.searchsorted(others, words)
    matches = np.searchsorted(others, words, "right") - firsts
    spread = np.maximum(matches, np.searchsorted(words, words, "right") - words.searchsorted(words))
    order = np.argsort(spread, kind="stable")
    rare = order[np.cumsum(matches[order]) <= _CANDIDATES * (len(source) + len(target))]
    each = rare.repeat(matches[rare])
    cells = rows[each] << 32 | columns[firsts[each] + count_up(matches[rare])]
    cells, entry = np.unique(cells, return_inverse=True)
    cells = cells[np.argsort(-np.bincount(entry, 1 / spread[each]), kind="stable")]
    best = [np.unique(side, return_index=True)[1] for side in (cells >> 32, cells & 0xFFFFFFFF)]
    cells = np.sort(cells[np.intersect1d(best[0], best[1])])
    return _in_company(np.stack([cells >> 32, cells & 0xFFFFFFFF], axis=1))


def band_along(anchors: np.ndarray, rows: range, columns: range) -> Band:
    """For the lattice of these units. Anchors that contradict the longest chain are ignored."""
    first, last = (rows.start, columns.start), (rows.stop, columns.stop)
    i, j = np.vstack([first, longest_chain(anchors), last]).T
    tops = np.arange(rows.start, rows.stop + 1, ROWS)
    bottoms = np.minimum(tops + ROWS, rows.stop + 1)
    lefts = j.take(np.searchsorted(i, tops) - 1 - _DOUBTED, mode="clip") - _MARGIN
    rights = j.take(np.searchsorted(i, bottoms) + _DOUBTED, mode="clip") + _MARGIN
    after = np.searchsorted(i, tops)
    away = np.minimum(tops - i.take(after - 1, mode="clip"), i[after] - tops)
    afforded = _WIDE_CELLS // (2 * ROWS * np.count_nonzero(away < _REACH))
    widest = np.where(away < _REACH, np.clip(afforded, *_WIDEST), _MARGIN)
    lefts = np.maximum(lefts, np.interp(tops - ROWS, i, j, left=0).astype(int) - widest)
    rights = np.minimum(rights, np.interp(bottoms + ROWS, i, j).astype(int) + widest)
    edges = zip(tops, bottoms, lefts.clip(first[1]), rights.clip(max=last[1]) + 1, strict=True)
    return Band([Block(range(*edge[:2]), range(*edge[2:])) for edge in edges])


def _postings(units: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """Each word with each unit that has it, sorted. A negative id is no word."""
    both = np.unique((units.ids.astype(np.int64) << 32 | units.owners())[units.ids >= 0])
    return both >> 32, both & 0xFFFFFFFF


def _in_company(anchors: np.ndarray) -> np.ndarray:
    """A match by chance seldom has others on its diagonal."""
    company = np.zeros(len(anchors), int)
    for apart in range(1, 6):
        down, right = (anchors[apart:] - anchors[:-apart]).T
        agree = (down <= _NEAR) & (right > 0) & (abs(down - right) <= _DRIFT)
        company[apart:] += agree
        company[:-apart] += agree
    return anchors[company >= 2]


def longest_chain(anchors: np.ndarray) -> np.ndarray:
    """In which neither side goes back, by patience sorting."""
    anchors = np.unique(anchors, axis=0)
    ends: list[int] = []  # the least column in which a chain of each length ends
    lengths = []
    for column in anchors[:, 1].tolist():
        lengths.append(length := bisect_right(ends, column))
        ends[length : length + 1] = [column]
    chain: list[int] = []
    for index in reversed(range(len(anchors))):
        if lengths[index] == len(ends) - 1 - len(chain):
            chain.append(index)
    return anchors[chain[::-1]]
