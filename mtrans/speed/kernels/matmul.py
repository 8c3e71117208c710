"""Matrix products of float32 arrays, multiplied in bf16 and summed in float32.

PyTorch's own are compiled anew for each shape, and no two batches have the same. Here each
operand is first rounded into pairs: entries k and k + half of the inner dimension share a word.
"""

from typing import Any

import numpy as np

from mtrans.speed.kernels import tiles
from mtrans.speed.kernels.lanes import (
    LANES,
    add_pair_products,
    kernel,
    load,
    pair,
    pair_integers,
    prefetch,
    spread,
    store,
    transpose_square,
)

Array = np.ndarray

COLUMNS = 2 * LANES  # that a product fills at a time
ROWS = 256  # taken at a time, so that their rounded copies stay in the cache
_CACHED_COLUMNS = 512


@kernel
def aligned(rows: int, columns: int) -> Array:
    """With whole blocks of columns, from a cache line on. A block may read past the last row."""
    columns = -(-columns // COLUMNS) * COLUMNS
    memory = np.empty((rows + COLUMNS) * columns + LANES, np.float32)
    start = -(np.int64(memory.ctypes.data) // 4) % LANES
    return memory[start : start + rows * columns].reshape(rows, columns)


@kernel
def _padded(x: Array) -> Array:
    if x.shape[1] % COLUMNS == 0:
        return x
    wider = aligned(x.shape[0], x.shape[1])
    wider[:, -COLUMNS:] = 0
    for i in range(len(x)):
        for c in range(x.shape[1]):
            wider[i, c] = x[i, c]
    return wider


@kernel
def _pair_scaled(x: Any, y: Any, scale: Any) -> Any:
    return pair_integers(x * scale, y * scale)


@kernel
def pair_columns(x: Array, scales: Array | None = None) -> Array:
    """(N, K) -> (N, K/2), the left operand of a product over K. With `scales`, in integers."""
    x = _padded(x)
    half = x.shape[1] // 2
    out = aligned(len(x), half)[:, :half]
    for i in range(len(x)):
        for c in range(0, half, LANES):
            a, b = load(x, i, c), load(x, i, c + half)
            store(out, i, c, pair(a, b) if scales is None else _pair_scaled(a, b, scales[0, i]))
    return out


@kernel
def pair_rows(x: Array, scales: Array | None = None) -> Array:
    """(K, N) -> (K/2, N), the right operand of a product over K."""
    x = _padded(x)
    half = -(-len(x) // COLUMNS) * LANES
    out = aligned(half, x.shape[1])
    for i in range(half):
        for c in range(0, x.shape[1], LANES):
            a = load(x, i, c) if i < len(x) else spread(0.0)
            b = load(x, i + half, c) if i + half < len(x) else spread(0.0)
            both = pair(a, b) if scales is None else _pair_scaled(a, b, load(scales, 0, c))
            store(out, i, c, both)
    return out


@kernel
def transposed(x: Array) -> Array:
    """Of an operand from above. Columns that fill the last block are zero."""
    out = aligned(x.shape[1], len(x))
    for c in range(0, x.shape[1], LANES):
        for i in range(0, len(x), LANES):
            transpose_square(x, i, c, out)
    out[:, len(x) :] = 0
    return out


@kernel
def product(out: Array, left: Array, right: Array, add: bool, amx: bool) -> None:
    """out = left @ right, or += if `add`.

    `amx` is passed in because Numba would cache a global, and Linux grants AMX to one process.
    """
    if amx:
        _product_in_tiles(out, left, right, add)
    else:
        _product_in_lanes(out, left, right, add)


@kernel
def transposed_product(out: Array, left: Array, right: Array, add: bool, amx: bool) -> None:
    """The same of leftᵀ, which only tiles need to have copied."""
    if amx:
        _product_in_tiles(out, transposed(left), right, add)
    else:
        _product_in_lanes(out, left.T, right, add)


@kernel
def _product_in_tiles(out: Array, left: Array, right: Array, add: bool) -> None:
    """A strip of rows at a time, so that `out` is written in order."""
    strip = aligned(COLUMNS, out.shape[1] + 1)  # wider, to spread its rows over the cache's sets
    tiles.begin()
    for i in range(0, len(out), COLUMNS):
        for column in range(0, out.shape[1], COLUMNS):
            for c in range(column * COLUMNS, (column + COLUMNS) * COLUMNS, LANES):
                prefetch(out, i, c)  # the strip's place in `out`, a block's worth at a time
            tiles.block_product(strip, left, right, i, column)
        for r in range(i, min(i + COLUMNS, len(out))):
            for c in range(0, out.shape[1], LANES):
                total = load(strip, r - i, c)
                store(out, r, c, total + load(out, r, c) if add else total)


@kernel
def _product_in_lanes(out: Array, left: Array, right: Array, add: bool) -> None:
    """Eight rows and COLUMNS columns stay in registers."""
    last = len(out) - 1
    for block in range(0, out.shape[1], _CACHED_COLUMNS):
        for i in range(0, len(out), 8):
            j, k, m, n = min(i + 1, last), min(i + 2, last), min(i + 3, last), min(i + 4, last)
            o, p, q = min(i + 5, last), min(i + 6, last), min(i + 7, last)
            for column in range(block, min(block + _CACHED_COLUMNS, out.shape[1]), COLUMNS):
                a = b = c = d = e = f = g = h = (spread(0.0), spread(0.0))
                for inner in range(len(right)):
                    row = load(right, inner, column), load(right, inner, column + LANES)
                    a, b = _more(a, left[i, inner], row), _more(b, left[j, inner], row)
                    c, d = _more(c, left[k, inner], row), _more(d, left[m, inner], row)
                    e, f = _more(e, left[n, inner], row), _more(f, left[o, inner], row)
                    g, h = _more(g, left[p, inner], row), _more(h, left[q, inner], row)
                sums = a, b, c, d, e, f, g, h
                for r in range(8):  # a fixed count is unrolled, so that no sum leaves its register
                    if r <= last - i:
                        for half in range(2):
                            total, at = sums[r][half], column + half * LANES
                            store(out, i + r, at, total + load(out, i + r, at) if add else total)


@kernel
def _more(sums: tuple, word: float, row: tuple) -> tuple:
    words = spread(word)
    return add_pair_products(sums[0], words, row[0]), add_pair_products(sums[1], words, row[1])


@kernel
def linear(x: Array, weight: Array, out: Array, amx: bool) -> None:
    right = transposed(pair_columns(weight))
    for start in range(0, len(x), ROWS):
        rows = slice(start, start + ROWS)
        product(out[rows], pair_columns(x[rows]), right, False, amx)


@kernel
def linear_backward(
    x: Array, weight: Array, grad: Array, x_grad: Array, weight_grad: Array, amx: bool
) -> None:
    right = pair_rows(weight)
    for start in range(0, len(x), ROWS):
        rows = slice(start, start + ROWS)
        product(x_grad[rows], pair_columns(grad[rows]), right, False, amx)
        transposed_product(weight_grad, pair_rows(grad[rows]), pair_rows(x[rows]), start > 0, amx)
