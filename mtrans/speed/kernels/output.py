"""The output layer and its softmax, forward and backward, in blocks that fit a core's cache.

Each block of logits is exponentiated as soon as it is made, less its own largest entries, and is
read only once more, to become a gradient. `tops` and `masses` have a row for each token, and in it
LANES columns for each block.
"""

import numpy as np

from mtrans.speed.kernels import integers
from mtrans.speed.kernels.lanes import (
    LANES,
    exp,
    kernel,
    larger,
    largest,
    load,
    spread,
    store,
    total,
)
from mtrans.speed.kernels.matmul import (
    ROWS,
    aligned,
    pair_columns,
    pair_rows,
    product,
    transposed,
    transposed_product,
)

Array = np.ndarray

SUBWORDS = 256  # in a block


@kernel
def softmax_gradients(
    states: Array,
    table: Array,
    offsets: Array,
    labels: Array,
    eps: float,
    r_drop: float,
    results: tuple[Array, Array, Array],
    amx: bool | None,
) -> None:
    """As in loss.py. `table` (V, D) and `offsets` (1, V) must be in whole blocks.

    With None for `amx` it is in int16, where a rare token's small probabilities have their own
    scale. Numba then compiles nothing of bf16's.
    """
    label_probs, states_grad, table_grad = results
    blocks = len(table) // SUBWORDS
    powers = aligned(blocks * ROWS, SUBWORDS)
    tops, masses = aligned(ROWS, blocks * LANES), aligned(ROWS, blocks * LANES)
    for start in range(0, len(states), ROWS):
        rows, count = slice(start, start + ROWS), min(ROWS, len(states) - start)
        if amx is not None:
            left, right = pair_columns(states[rows]), pair_rows(states[rows])
        for b in range(blocks):
            block, subwords = powers[b * ROWS :][:count], slice(b * SUBWORDS, (b + 1) * SUBWORDS)
            if amx is None:
                integers.linear(states[rows], table[subwords], block)
            else:
                product(block, left, transposed(pair_columns(table[subwords])), False, amx)
            _exponentiate(block, b, offsets, tops, masses)
        _to_shares(tops[:count, : blocks * LANES], masses)
        for b in range(blocks):
            block, subwords = powers[b * ROWS :][:count], slice(b * SUBWORDS, (b + 1) * SUBWORDS)
            _to_gradient(block, b, tops, labels[rows], eps, r_drop, label_probs[rows])
            inputs, grads = (
                (states[rows], table[subwords]),
                (states_grad[rows], table_grad[subwords]),
            )
            if amx is None:
                integers.linear_backward(*inputs, block, *grads, (b > 0, start > 0))
            else:
                product(grads[0], pair_columns(block), pair_rows(inputs[1]), b > 0, amx)
                transposed_product(grads[1], pair_rows(block), right, start > 0, amx)


@kernel
def _exponentiate(block: Array, b: int, offsets: Array, tops: Array, masses: Array) -> None:
    columns, first = range(0, SUBWORDS, LANES), b * SUBWORDS
    for i in range(len(block)):
        top, mass = spread(-np.inf), spread(0.0)
        for c in columns:
            top = larger(top, load(block, i, c) + load(offsets, 0, first + c))
        top = largest(top)
        for c in columns:
            power = exp(load(block, i, c) + load(offsets, 0, first + c) - top)
            store(block, i, c, power)
            mass = mass + power
        store(tops, i, b * LANES, top)
        store(masses, i, b * LANES, mass)


@kernel
def _to_shares(tops: Array, masses: Array) -> None:
    """Replaces each block's top with the factor that turns its powers into probabilities."""
    columns = range(0, tops.shape[1], LANES)
    for i in range(len(tops)):
        top, mass = spread(-np.inf), spread(0.0)
        for c in columns:
            top = larger(top, load(tops, i, c))
        for c in columns:
            store(tops, i, c, exp(load(tops, i, c) - top))
            mass = mass + load(tops, i, c) * load(masses, i, c)
        share = 1.0 / total(mass)
        for c in columns:
            store(tops, i, c, load(tops, i, c) * share)


@kernel
def _to_gradient(
    block: Array,
    b: int,
    shares: Array,
    labels: Array,
    eps: float,
    r_drop: float,
    label_probs: Array,
) -> None:
    for i in range(0, len(block), 2):
        j = min(i + 1, len(block) - 1)
        own, other = load(shares, i, b * LANES), load(shares, j, b * LANES)
        for row in range(i, j + 1):
            if labels[row] // SUBWORDS == b:
                label_probs[row] = block[row, labels[row] % SUBWORDS] * shares[row, b * LANES]
        for c in range(0, SUBWORDS, LANES):
            first, second = load(block, i, c) * own, load(block, j, c) * other
            pull = (first - second) * r_drop
            store(block, i, c, first + pull)
            store(block, j, c, second - pull)
        for row in range(i, j + 1):
            if labels[row] // SUBWORDS == b:
                block[row, labels[row] % SUBWORDS] -= 1 - eps
