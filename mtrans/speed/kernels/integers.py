"""Matrix products of float32 arrays, multiplied as 16-bit integers.

A processor with no bf16 still multiplies twice as many of these as of floats. Each vector of a
product is scaled to the length 2¹⁵, so no dot product can overflow 32 bits. That keeps about four
digits of a vector, where bf16 keeps between two and three.

`scales` (2, N) holds the factor of each vector, and below it the inverse.
"""

import numpy as np

from mtrans.speed.kernels.lanes import (
    LANES,
    add_integer_products,
    from_integers,
    kernel,
    load,
    spread,
    sqrt,
    store,
    total,
)
from mtrans.speed.kernels.matmul import ROWS, aligned, pair_columns, pair_rows, transposed

Array = np.ndarray

_LENGTH = 32_000.0
_CACHED_WORDS = 256  # of the inner dimension


@kernel
def scales_of(x: Array) -> tuple[Array, Array]:
    """Those of its rows and of its columns. An entry that is not finite spoils its own."""
    of_rows, of_columns = aligned(2, len(x) + LANES), aligned(2, x.shape[1])
    of_rows[0], of_columns[0] = 0, 0
    for i in range(len(x)):
        row = spread(0.0)
        for c in range(0, x.shape[1], LANES):
            square = load(x, i, c) * load(x, i, c)
            row = row + square
            store(of_columns, 0, c, load(of_columns, 0, c) + square)
        store(of_rows, 0, i, total(row))  # the next row overwrites all lanes but the first
    for scales in (of_rows, of_columns):
        for c in range(0, scales.shape[1], LANES):
            inverse = sqrt(load(scales, 0, c) + 1e-30) * (1 / _LENGTH)
            store(scales, 0, c, 1.0 / inverse)
            store(scales, 1, c, inverse)
    return of_rows, of_columns


@kernel
def product(out: Array, left: Array, right: Array, scales: tuple, add: bool) -> None:
    """out = left @ right with the scales undone, or += if `add`. A strip of `right` stays in the
    cache, and six rows' sums in registers."""
    last, (of_rows, of_columns) = len(out) - 1, scales
    strip = aligned(_CACHED_WORDS, LANES).reshape(-1, LANES)
    for start in range(0, len(right), _CACHED_WORDS):
        words = min(_CACHED_WORDS, len(right) - start)
        for column in range(0, out.shape[1], LANES):
            for inner in range(words):
                store(strip, inner, 0, load(right, start + inner, column))
            for i in range(0, len(out), 6):
                j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
                n, o = min(i + 4, last), min(i + 5, last)
                a = b = c = d = e = f = spread(0.0)
                for inner in range(np.uint64(words)):
                    row, at = load(strip, inner, 0), np.uint64(start) + inner
                    a = add_integer_products(a, spread(left[i, at]), row)
                    b = add_integer_products(b, spread(left[j, at]), row)
                    c = add_integer_products(c, spread(left[k, at]), row)
                    d = add_integer_products(d, spread(left[m, at]), row)
                    e = add_integer_products(e, spread(left[n, at]), row)
                    f = add_integer_products(f, spread(left[o, at]), row)
                sums = a, b, c, d, e, f
                for r in range(6):  # a fixed count is unrolled, so that no sum leaves its register
                    if r <= last - i:
                        part = from_integers(sums[r]) * of_rows[1, i + r]
                        part = part * load(of_columns, 1, column)
                        if add or start:
                            part = part + load(out, i + r, column)
                        store(out, i + r, column, part)


@kernel
def linear(x: Array, weight: Array, out: Array) -> None:
    of_outputs, _ = scales_of(weight)
    right = transposed(pair_columns(weight, of_outputs))
    for start in range(0, len(x), ROWS):
        rows = slice(start, start + ROWS)
        of_tokens, _ = scales_of(x[rows])
        product(out[rows], pair_columns(x[rows], of_tokens), right, (of_tokens, of_outputs), False)


@kernel
def linear_backward(
    x: Array, weight: Array, grad: Array, x_grad: Array, weight_grad: Array, add: tuple[bool, bool]
) -> None:
    """`add` says for each gradient whether it is added to what the array holds."""
    _, of_weight = scales_of(weight)
    right = pair_rows(weight, of_weight)
    for start in range(0, len(x), ROWS):
        rows = slice(start, start + ROWS)
        (of_tokens, of_outputs), (_, of_x) = scales_of(grad[rows]), scales_of(x[rows])
        left = pair_columns(grad[rows], of_tokens)
        product(x_grad[rows], left, right, (of_tokens, of_weight), add[0])
        turned, inputs = transposed(pair_rows(grad[rows], of_outputs)), pair_rows(x[rows], of_x)
        product(weight_grad, turned, inputs, (of_outputs, of_x), add[1] or start > 0)
