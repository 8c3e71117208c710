"""Matrix products of float32 arrays, multiplied as 16-bit integers.

A processor with no bf16 still multiplies twice as many of these as of floats. Each operand is
scaled until its longest vector has the length 2¹⁵, so no dot product can overflow 32 bits. That
keeps about four digits of the longest vectors, where bf16 keeps between two and three.
"""

import numpy as np

from mtrans.speed.kernels.lanes import (
    LANES,
    add_integer_products,
    from_integers,
    kernel,
    load,
    spread,
    store,
    total,
)
from mtrans.speed.kernels.products import aligned, pair_columns, pair_rows, transposed

Array = np.ndarray

_LENGTH = 32_000.0
_CACHED_WORDS = 256  # of the inner dimension


@kernel
def scale_of(x: Array) -> float:
    """One that suits both its rows and its columns. NaN and infinity come through as NaN."""
    squares = aligned(2, x.shape[1])  # of the columns, then of the latest row
    squares[:] = 0
    longest = np.float32(1e-36)
    for i in range(len(x)):
        row = spread(0.0)
        for c in range(0, x.shape[1], LANES):
            square = load(x, i, c) * load(x, i, c)
            row = row + square
            store(squares, 0, c, load(squares, 0, c) + square)
        store(squares, 1, 0, total(row))
        longest = max(longest, squares[1, 0])
    return _LENGTH / np.sqrt(np.maximum(longest, squares[0].max())) + 0 * squares[0].sum()


@kernel
def product(out: Array, left: Array, right: Array, scale: float) -> None:
    """out = left @ right / scale. A strip of `right` stays in the cache, and six rows' sums in
    registers."""
    last, factor = len(out) - 1, 1 / scale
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
                for r in range(i, o + 1):
                    part = from_integers(sums[r - i]) * factor
                    store(out, r, column, part + load(out, r, column) if start else part)


@kernel
def linear(x: Array, weight: Array, out: Array) -> tuple[float, float]:
    """Returns the scales of x and the weight, for the backward pass."""
    of_x, of_weight = scale_of(x), scale_of(weight)
    product(
        out, pair_columns(x, of_x), transposed(pair_columns(weight, of_weight)), of_x * of_weight
    )
    return of_x, of_weight


@kernel
def linear_backward(
    x: Array, weight: Array, grad: Array, x_grad: Array, weight_grad: Array, scales: tuple
) -> None:
    (of_x, of_weight), of_grad = scales, scale_of(grad)
    product(x_grad, pair_columns(grad, of_grad), pair_rows(weight, of_weight), of_grad * of_weight)
    product(weight_grad, transposed(pair_rows(grad, of_grad)), pair_rows(x, of_x), of_grad * of_x)
