"""The output layer and its loss, forward and backward, in blocks that fit a core's cache.

Each block of logits is exponentiated as soon as it is made, less its own largest entries, and is
read only once more, to become a gradient. `tops` and `masses` have a row for each token, and in it
LANES columns for each block.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from mtrans.speed.kernels.lanes import (
    LANES,
    exp,
    first,
    kernel,
    larger,
    largest,
    load,
    spread,
    store,
    total,
)
from mtrans.speed.kernels.matmul import SETS, add_transposed_product, product, rows_at_a_time
from mtrans.speed.kernels.operands import (
    aligned,
    pack_columns,
    pack_rows,
    pack_weight,
    weight_shapes,
)
from mtrans.speed.kernels.tables import gather, scatter

Array = np.ndarray

SUBWORDS = 256  # in a block
_NEVER = -1e30  # the logit of the places that fill the last block


class Table(NamedTuple):
    """The subwords of a softmax, in whole blocks."""

    subwords: Array  # (C,), as rows of the weight
    offsets: Array  # (2, blocks * SUBWORDS): added to each logit, and its share of the smoothing
    forward: Array  # for each block, the operands that `pack` fills
    backward: Array
    smoothing: float
    precision: int

    @classmethod
    def of(
        cls, subwords: Array, offsets: Array, width: int, smoothing: float, precision: int
    ) -> Self:
        count, blocks = len(subwords), -(-len(subwords) // SUBWORDS)
        both = aligned(2, blocks * SUBWORDS)
        both[0, :count], both[1, :count] = offsets, smoothing / count
        both[0, count:], both[1, count:] = _NEVER, 0
        forward, backward = (
            aligned(blocks * rows, columns).reshape(blocks, rows, columns)
            for rows, columns in weight_shapes(SUBWORDS, width, precision)
        )
        return cls(subwords, both, forward, backward, float(smoothing), precision)


@kernel
def pack(table: Table, weight: Array, start: int, stride: int) -> None:
    """So many of its blocks, that threads may share the work."""
    block = aligned(SUBWORDS, weight.shape[1])
    for b in range(start, len(table.forward), stride):
        subwords = table.subwords[b * SUBWORDS : (b + 1) * SUBWORDS]
        block[len(subwords) :].fill(0)
        gather(weight, subwords, 1.0, SETS, block)
        pack_weight(block, table.forward[b], table.backward[b], table.precision)


@kernel
def loss_and_gradients(
    table: Table,
    states: Array,
    rows: Array,
    labels: Array,
    r_drop: float,
    states_grad: Array,
    table_grad: Array,
) -> float:
    """As in loss.py, of those `rows` of the states. With R-Drop, neighbouring ones are one token's.

    `table_grad` (blocks * SUBWORDS, D) is added to.
    """
    blocks, size, precision = len(table.forward), rows_at_a_time(len(rows)), table.precision
    powers, loss = aligned(blocks * size, SUBWORDS), 0.0
    tops, masses = aligned(size, blocks * LANES), aligned(size, blocks * LANES)
    states_grad.fill(0)
    for label in labels:
        if not 0 <= label < len(table.subwords):
            raise IndexError("A label is beyond the vocabulary.")
    for start in range(0, len(rows), size):
        own_rows, own_labels = rows[start : start + size], labels[start : start + size]
        count = len(own_rows)
        own = aligned(count, states.shape[1])
        gather(states, own_rows, 1.0, SETS, own)
        left, right = pack_rows(own, precision), pack_columns(own, precision)
        for b in range(blocks):
            block = powers[b * size :][:count]
            product(block, left, table.forward[b], SETS, precision)
            loss -= _exponentiate(block, b, table, own_labels, tops, masses)
        loss += _to_shares(tops[:count], masses)
        for b in range(blocks):  # `own` now gets its gradient
            block = powers[b * size :][:count]
            _to_gradient(block, b, table, own_labels, tops, r_drop)
            product(own, pack_rows(block, precision), table.backward[b], b > 0, precision)
            of_block = table_grad[b * SUBWORDS : (b + 1) * SUBWORDS]
            add_transposed_product(of_block, pack_columns(block, precision), right, precision)
        scatter(own, own_rows, 1.0, states_grad)
    return loss


@kernel
def _exponentiate(
    block: Array, b: int, table: Table, labels: Array, tops: Array, masses: Array
) -> float:
    """Returns the sum of the logits, each times its share of the smoothed label."""
    columns, start, wanted = range(0, SUBWORDS, LANES), b * SUBWORDS, 0.0
    for i in range(len(block)):
        top, mass, smoothed = spread(-np.inf), spread(0.0), spread(0.0)
        for c in columns:
            logit = load(block, i, c) + load(table.offsets, 0, start + c)
            store(block, i, c, logit)
            top, smoothed = larger(top, logit), smoothed + logit * load(table.offsets, 1, start + c)
        top, wanted = largest(top), wanted + first(total(smoothed))
        if labels[i] // SUBWORDS == b:
            wanted += (1 - table.smoothing) * block[i, labels[i] % SUBWORDS]
        for c in columns:
            power = exp(load(block, i, c) - top)
            store(block, i, c, power)
            mass = mass + power
        store(tops, i, b * LANES, top)
        store(masses, i, b * LANES, mass)
    return wanted


@kernel
def _to_shares(tops: Array, masses: Array) -> float:
    """Replaces each block's top with the factor that turns its powers into probabilities.

    Returns the sum of each row's log Σ exp(logit).
    """
    columns, found = range(0, tops.shape[1], LANES), 0.0
    for i in range(len(tops)):
        top, mass = spread(-np.inf), spread(0.0)
        for c in columns:
            top = larger(top, load(tops, i, c))
        for c in columns:
            store(tops, i, c, exp(load(tops, i, c) - top))
            mass = mass + load(tops, i, c) * load(masses, i, c)
        mass = total(mass)
        found += math.log(first(mass)) + np.float64(first(top))
        for c in columns:
            store(tops, i, c, load(tops, i, c) * (1.0 / mass))
    return found


@kernel
def _to_gradient(
    block: Array, b: int, table: Table, labels: Array, shares: Array, r_drop: float
) -> None:
    """The probabilities less the smoothed labels, and with R-Drop the pull of the other pass."""
    for i in range(0, len(block), 2):
        j = min(i + 1, len(block) - 1)
        own_share, other_share = load(shares, i, b * LANES), load(shares, j, b * LANES)
        for c in range(0, SUBWORDS, LANES):
            own, other = load(block, i, c) * own_share, load(block, j, c) * other_share
            pull, smoothed = (own - other) * r_drop, load(table.offsets, 1, b * SUBWORDS + c)
            store(block, i, c, own + pull - smoothed)
            store(block, j, c, other - pull - smoothed)
        for row in range(i, j + 1):
            if labels[row] // SUBWORDS == b:
                block[row, labels[row] % SUBWORDS] -= 1 - table.smoothing
