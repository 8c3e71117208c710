"""Matrix products of packed operands, summed in 32 bits.

PyTorch's own in bf16 are compiled anew for each shape, and no two batches have the same. A
processor with no bf16 still multiplies twice as many 16-bit integers as floats, and with VNNI
four times as many 8-bit ones.
"""

import numpy as np

from mtrans.speed.kernels import registers, tiles
from mtrans.speed.kernels.lanes import FEATURES, LANES, kernel, load, prefetch, store
from mtrans.speed.kernels.operands import (
    BF16,
    COLUMNS,
    INT8,
    INT16,
    TILES,
    aligned,
    pack_columns,
    pack_rows,
    transpose,
)

Array = np.ndarray

ADDS, SETS = np.True_, np.False_  # for Python's own, Numba would compile each callee again
_MOST_ROWS = 512  # taken at a time, so that their packed copies stay in the cache
_TURNED_ROWS = 256
_CACHED_WORDS = 256  # of the inner dimension
_BLOCK = (8, 2) if "avx512f" in FEATURES else (6, 1)  # rows and vectors whose sums fit in registers
_in_fp32 = registers.product_of(registers.floats, *_BLOCK)
_in_bf16 = registers.product_of(registers.bf16_pairs, *_BLOCK)
_in_int8 = registers.product_of(registers.int8_fours, *_BLOCK)
_in_int16 = registers.product_of(registers.int16_pairs, *_BLOCK)


@kernel
def rows_at_a_time(rows: int) -> int:
    """In like parts, of an even number."""
    parts = rows // _MOST_ROWS + 1
    return 2 * (rows // (2 * parts) + 1)


@kernel
def product(out: Array, left: Array, right: Array, adds: bool, precision: int) -> None:
    """out = left @ right, or += if it `adds`. They are from `pack_rows` and `pack_columns`."""
    if precision == TILES:
        _product_in_tiles(out, left, right[:-LANES], adds)
    else:
        _product_in_lanes(out, left, right, adds, precision)


@kernel
def add_transposed_product(out: Array, left: Array, right: Array, precision: int) -> None:
    """out += leftᵀ @ right, where both are from `pack_columns`."""
    turned = aligned(_TURNED_ROWS, len(left))
    for start in range(0, len(out), _TURNED_ROWS):
        rows = slice(start, start + _TURNED_ROWS)
        transpose(turned, left[:, rows])
        product(out[rows], turned, right, ADDS, precision)


@kernel
def _product_in_tiles(out: Array, left: Array, right: Array, adds: bool) -> None:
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
                store(out, r, c, total + load(out, r, c) if adds else total)


@kernel
def _product_in_lanes(out: Array, left: Array, right: Array, adds: bool, precision: int) -> None:
    """A strip of `right` is copied, and stays in the first cache while all of `left` passes."""
    words, room = len(right) - LANES, aligned(_CACHED_WORDS, COLUMNS)
    for start in range(0, words, _CACHED_WORDS):
        strip = room[: words - start]
        for c in range(0, out.shape[1], COLUMNS):
            for k in range(len(strip)):
                for v in range(0, COLUMNS, LANES):
                    store(strip, k, v, load(right, start + k, c + v))
                    prefetch(right, start + k, c + v + COLUMNS)
            part, rest, more = out[:, c : c + COLUMNS], left[:, start:], adds or start > 0
            scales = left[:, words:], right[words:, c:]
            if precision == INT8:
                starts = right[words + (2 if start else 1) :, c:]
                _in_int8(part, rest, strip, more, (scales[0], scales[1], starts))
            elif precision == INT16:
                _in_int16(part, rest, strip, more, scales)
            elif precision == BF16:
                _in_bf16(part, rest, strip, more, None)
            else:
                _in_fp32(part, rest, strip, more, None)


@kernel
def linear(x: Array, weight: Array, out: Array, precision: int) -> None:
    """`weight` is the forward operand from `pack_weight`."""
    size = rows_at_a_time(len(x))
    for start in range(0, len(x), size):
        rows = slice(start, start + size)
        product(out[rows], pack_rows(x[rows], precision), weight, SETS, precision)


@kernel
def linear_backward(
    x: Array,
    weight: Array,
    grad: Array,
    x_grad: Array,
    weight_grad: Array,
    adds: bool,
    precision: int,
) -> None:
    """`weight` is the backward operand. `weight_grad` is added to, and `x_grad` if it `adds`.

    int8 leaves the weight's gradient to int16, since tokens differ far more in size.
    """
    size, wider = rows_at_a_time(len(x)), INT16 if precision == INT8 else precision
    for start in range(0, len(x), size):
        rows = slice(start, start + size)
        product(x_grad[rows], pack_rows(grad[rows], precision), weight, adds, precision)
        left, right = pack_columns(grad[rows], wider), pack_columns(x[rows], wider)
        add_transposed_product(weight_grad, left, right, wider)
