"""Rows of a table by their ids, as an embedding takes them, and the way back."""

import numpy as np

from mtrans.speed.kernels.lanes import LANES, kernel, load, store

Array = np.ndarray


@kernel
def gather(table: Array, ids: Array, scale: float, adds: bool, out: Array) -> None:
    """out[i] = scale * table[ids[i]], or += if it `adds`."""
    for i in range(len(ids)):
        if not 0 <= ids[i] < len(table):
            raise IndexError("An id is beyond its table.")
        for c in range(0, out.shape[1], LANES):
            row = load(table, ids[i], c) * scale
            store(out, i, c, row + load(out, i, c) if adds else row)


@kernel
def scatter(rows: Array, ids: Array, scale: float, table: Array) -> None:
    """table[ids[i]] += scale * rows[i], for ids that `gather` has taken."""
    for i in range(len(ids)):
        for c in range(0, rows.shape[1], LANES):
            store(table, ids[i], c, load(table, ids[i], c) + load(rows, i, c) * scale)
