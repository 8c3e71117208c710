"""Attention one sentence at a time, so that no score is computed only to be masked.

Arrays have a row for each token. `bounds` (sentences, 4) holds the first and the end row of
each sentence's queries, then of its keys. `bias` (H, 2L - 1) is added to the scores before they
are scaled, by how far the key lies ahead of the query, from 1 - L on. It may have no columns.
"""

import numpy as np

from mtrans.speed.kernels.lanes import (
    LANES,
    complex_product,
    exp,
    kernel,
    larger,
    largest,
    load,
    spread,
    store,
    total,
)

Array = np.ndarray


@kernel
def product(out: Array, left: Array, right: Array) -> None:
    """out = left @ right, four rows at a time. The columns are a multiple of LANES."""
    last = len(out) - 1
    for i in range(0, len(out), 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        for column in range(0, out.shape[1], LANES):
            a = b = c = d = spread(0.0)
            for inner in range(left.shape[1]):
                row = load(right, inner, column)
                a = a + row * left[i, inner]
                b = b + row * left[j, inner]
                c = c + row * left[k, inner]
                d = d + row * left[m, inner]
            store(out, i, column, a)
            store(out, j, column, b)
            store(out, k, column, c)
            store(out, m, column, d)


@kernel
def transpose(out: Array, matrix: Array) -> None:
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            out[column, row] = matrix[row, column]


@kernel
def softmax(scores: Array, count: int, causal: bool, scale: float) -> None:
    """In place, over the first `count` columns. The rest become zero. The last row sees all."""
    columns = range(0, scores.shape[1], LANES)
    for i in range(len(scores)):
        for hidden in range(count - len(scores) + i + 1 if causal else count, scores.shape[1]):
            scores[i, hidden] = -np.inf
    # Each pass goes over all rows, so that one row's long chain of steps overlaps the next's.
    for i in range(len(scores)):
        top = spread(-np.inf)
        for column in columns:
            top = larger(top, load(scores, i, column))
        top = largest(top)
        for column in columns:
            store(scores, i, column, exp((load(scores, i, column) - top) * scale))
    for i in range(len(scores)):
        mass = spread(0.0)
        for column in columns:
            mass = mass + load(scores, i, column)
        share = 1.0 / total(mass)
        for column in columns:
            store(scores, i, column, load(scores, i, column) * share)


@kernel
def rotate(x: Array, width: int, turns: Array, out: Array) -> None:
    """Rotary positions on each head in the first `width` columns. `out` may be `x`."""
    size = turns.shape[1]
    for i in range(len(x)):
        for head in range(0, width, size):
            for c in range(0, size, LANES):
                store(out, i, head + c, complex_product(load(x, i, head + c), load(turns, i, c)))
        for c in range(width, x.shape[1], LANES):
            store(out, i, c, load(x, i, c))


@kernel
def _add_by_distance(scores: Array, bias: Array) -> None:
    for i in range(len(scores)):
        for j in range(scores.shape[1]):
            scores[i, j] += bias[len(bias) // 2 + j - i]


@kernel
def _sum_by_distance(grad: Array, bias_grad: Array) -> None:
    for i in range(len(grad)):
        for j in range(grad.shape[1]):
            bias_grad[len(bias_grad) // 2 + j - i] += grad[i, j]


@kernel
def forward(
    queries: Array,
    keys_values: Array,
    bounds: Array,
    causal: bool,
    bias: Array,
    weights: Array,
    out: Array,
) -> None:
    """Fills `weights` (H, N, the longest sentence in whole lanes) and `out` (N, D)."""
    width = queries.shape[1]
    size = width // len(weights)
    turned = np.zeros((size, weights.shape[2]), np.float32)
    for s in range(len(bounds)):
        own, seen = slice(bounds[s, 0], bounds[s, 1]), slice(bounds[s, 2], bounds[s, 3])
        count = bounds[s, 3] - bounds[s, 2]
        padded = -(-count // LANES) * LANES
        for h in range(len(weights)):
            head = slice(h * size, (h + 1) * size)
            values = keys_values[seen, width + h * size : width + (h + 1) * size]
            transpose(turned[:, :padded], keys_values[seen, head])
            product(weights[h, own, :padded], queries[own, head], turned[:, :padded])
            if bias.size:
                _add_by_distance(weights[h, own, :count], bias[h])
            softmax(weights[h, own, :padded], count, causal, size**-0.5)
            product(out[own, head], weights[h, own, :count], values)


@kernel
def backward(
    queries: Array,
    keys_values: Array,
    bounds: Array,
    weights: Array,
    out_grad: Array,
    queries_grad: Array,
    keys_values_grad: Array,
    bias_grad: Array,
) -> None:
    width = queries.shape[1]
    size = width // len(weights)
    turned = np.zeros((size, weights.shape[2]), np.float32)
    scratch = np.zeros((weights.shape[2], weights.shape[2]), np.float32)
    for s in range(len(bounds)):
        own, seen = slice(bounds[s, 0], bounds[s, 1]), slice(bounds[s, 2], bounds[s, 3])
        count = bounds[s, 3] - bounds[s, 2]
        padded = -(-count // LANES) * LANES
        grad = scratch[: bounds[s, 1] - bounds[s, 0], :padded]
        for h in range(len(weights)):
            head = slice(h * size, (h + 1) * size)
            value = slice(width + h * size, width + (h + 1) * size)
            product(keys_values_grad[seen, value], weights[h, own, :count].T, out_grad[own, head])
            transpose(turned[:, :padded], keys_values[seen, value])
            product(grad, out_grad[own, head], turned[:, :padded])  # of the weights
            _softmax_backward(grad, weights[h, own, :padded], size**-0.5)  # now of the scores
            if bias_grad.size:
                _sum_by_distance(grad[:, :count], bias_grad[h])
            product(queries_grad[own, head], grad[:, :count], keys_values[seen, head])
            product(keys_values_grad[seen, head], grad[:, :count].T, queries[own, head])


@kernel
def _softmax_backward(grad: Array, weights: Array, scale: float) -> None:
    columns = range(0, grad.shape[1], LANES)
    for i in range(len(grad)):
        mean = spread(0.0)
        for c in columns:
            mean = mean + load(grad, i, c) * load(weights, i, c)
        mean = total(mean)
        for c in columns:
            store(grad, i, c, (load(grad, i, c) - mean) * load(weights, i, c) * scale)
