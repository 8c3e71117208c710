"""Float32 matrices, packed as the operands of a product.

In 16 bits, entries k and k + half of a vector share a word. After its words a vector has LANES more
places, and in int16 the first of them holds its scale. Each vector is scaled to the length 2¹⁵, so
no dot product can overflow 32 bits. That keeps about four digits, where bf16 keeps two or three.
In int8, a vector's largest entry is scaled to 127, which keeps two.
"""

import math
from typing import Any

import numpy as np

from mtrans.speed.kernels.lanes import (
    LANES,
    ROUNDER,
    first,
    kernel,
    larger,
    largest,
    load,
    pair,
    pair_bytes,
    pair_integers,
    spread,
    sqrt,
    store,
    total,
    transpose_square,
)

Array = np.ndarray

# Precisions. TILES is bf16 on AMX. It is passed in because Numba would cache a global, and Linux
# grants AMX to one process.
FP32, INT16, BF16, TILES, INT8 = range(5)
COLUMNS = 2 * LANES  # a matrix's must be a multiple of this, and in int8 of twice this
_SHRINK, _TINY = np.float32(1 / 32_000), np.float32(1e-30)


@kernel
def aligned(rows: int, columns: int) -> Array:
    """With whole vectors in a row, from a cache line on. A block may read past the last row."""
    columns = -(-columns // LANES) * LANES
    memory = np.empty((rows + COLUMNS) * columns + LANES, np.float32)
    start = -(np.int64(memory.ctypes.data) // 4) % LANES
    return memory[start : start + rows * columns].reshape(rows, columns)


lasting = aligned.py_func  # from NumPy, which asks for huge pages for a large array


@kernel
def words_for(entries: int, precision: int) -> int:
    if precision == TILES:
        return -(-entries // COLUMNS) * LANES
    return -(-entries // (1 if precision == FP32 else 4 if precision == INT8 else 2))


@kernel
def _word(x: Any, y: Any, factor: Any, precision: int) -> Any:
    if precision == INT16:
        return pair_integers(x * factor, y * factor)
    return x if precision == FP32 else pair(x, y)


@kernel
def _pack_bytes(x: Array, shift: float) -> Array:
    """The left operand can have no sign, so it has a `shift` of 128. After its scale, a vector of
    the right one has what takes that out of a sum again, and then a zero."""
    words = x.shape[1] // 4
    out = aligned(len(x), words + LANES)
    for i in range(len(x)):
        top, entries = spread(_TINY), spread(0.0)
        for c in range(0, x.shape[1], LANES):
            top = larger(top, load(x, i, c) * load(x, i, c))
        out[i, words] = math.sqrt(first(largest(top))) / 127
        factor = spread(np.float32(1) / out[i, words])
        for c in range(0, words, LANES):
            a, b = load(x, i, c) * factor + shift, load(x, i, c + words) * factor + shift
            d, e = (
                load(x, i, c + 2 * words) * factor + shift,
                load(x, i, c + 3 * words) * factor + shift,
            )
            if not shift:
                a, b, d, e = _rounded(a), _rounded(b), _rounded(d), _rounded(e)
                entries = entries + (a + b + d + e)
            store(out, i, c, pair_bytes(pair_integers(a, b), pair_integers(d, e)))
        if not shift:
            whole = out[i].view(np.int32)
            whole[words + 1], whole[words + 2] = -128 * np.int64(first(total(entries))), 0
    return out


@kernel
def _rounded(x: Any) -> Any:
    return x + ROUNDER - ROUNDER


@kernel
def pack_rows(x: Array, precision: int) -> Array:
    """(N, K) -> (N, words + LANES): the left operand of a product over K."""
    if precision == INT8:
        return _pack_bytes(x, 128.0)
    words = words_for(x.shape[1], precision)
    out, half = aligned(len(x), words + LANES), x.shape[1] - words
    for i in range(len(x)):
        factor = spread(1.0)
        if precision == INT16:  # an entry that is not finite spoils the scale, and so shows
            square = spread(0.0)
            for c in range(0, words, LANES):
                a, b = load(x, i, c), load(x, i, c + half)
                square = square + (a * a + b * b)
            out[i, words] = math.sqrt(first(total(square)) + _TINY) * _SHRINK
            factor = spread(np.float32(1) / out[i, words])
        for c in range(0, words, LANES):
            store(out, i, c, _word(load(x, i, c), load(x, i, c + half), factor, precision))
    return out


@kernel
def pack_columns_into(out: Array, x: Array, precision: int) -> None:
    """(K, N) -> (words + LANES, N): the right operand of a product over K."""
    words, columns = len(out) - LANES, range(0, x.shape[1], LANES)
    scale, factor = words, words + 1  # rows of `out`
    for c in columns:
        store(out, scale, c, spread(_TINY))
    if precision == INT16:
        for i in range(len(x)):
            for c in columns:
                store(out, scale, c, load(out, scale, c) + load(x, i, c) * load(x, i, c))
        for c in columns:
            store(out, scale, c, sqrt(load(out, scale, c)) * _SHRINK)
            store(out, factor, c, 1.0 / load(out, scale, c))
    for i in range(words):
        for c in columns:
            a = load(x, i, c) if i < len(x) else spread(0.0)
            b = load(x, i + words, c) if i + words < len(x) else spread(0.0)
            store(out, i, c, _word(a, b, load(out, factor, c), precision))


@kernel
def pack_columns(x: Array, precision: int) -> Array:
    out = aligned(words_for(len(x), precision) + LANES, x.shape[1])
    pack_columns_into(out, x, precision)
    return out


@kernel
def transpose(out: Array, x: Array) -> None:
    """Both must have room for whole squares."""
    for i in range(0, len(x), LANES):
        for c in range(0, x.shape[1], LANES):
            transpose_square(x, i, c, out)


def weight_shapes(rows: int, columns: int, precision: int) -> list[tuple[int, int]]:
    """Of the operands that `pack_weight` fills."""
    words = words_for.py_func
    return [(words(columns, precision) + LANES, rows), (words(rows, precision) + LANES, columns)]


@kernel
def pack_weight(weight: Array, forward: Array, backward: Array, precision: int) -> None:
    """The right operands of x Wᵀ and of its gradient, g W."""
    if precision == INT8:
        turned = aligned(weight.shape[1], len(weight))
        transpose(turned, weight)
        transpose(forward, _pack_bytes(weight, 0.0))
        transpose(backward, _pack_bytes(turned, 0.0))
    else:
        transpose(forward, pack_rows(weight, precision))
        pack_columns_into(backward, weight, precision)
