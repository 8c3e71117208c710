"""Attention one sentence at a time, so that no score is computed only to be masked.

Arrays have a row for each token. `bounds` (sentences, 4) holds the first and the end row of
each sentence's queries, then of its keys. `bias` (H, 2L - 1) is added to the scores before they
are scaled, by how far the key lies ahead of the query, from 1 - L on. It and `angles`, the rotary
positions, may be empty.

Scores have a row for each key and a lane for each query, so a softmax never sums across lanes.
"""

import numpy as np

from mtrans.speed.kernels import registers
from mtrans.speed.kernels.lanes import (
    FEATURES,
    LANES,
    complex_product,
    exp,
    kernel,
    larger,
    load,
    spread,
    store,
)
from mtrans.speed.kernels.operands import aligned, transpose

Array = np.ndarray

_HIDDEN_THEN_SEEN = np.array([[-np.inf] * LANES + [0] * LANES], np.float32)
_FORTH_AND_BACK = np.array([[1, 1] * (LANES // 2), [1, -1] * (LANES // 2)], np.float32)
# Eight sums at a time keep the multipliers busy.
_tall = registers.product_of(registers.floats, 8 if "avx512f" in FEATURES else 4, 1)
_wide = registers.product_of(registers.floats, 4, 2 if "avx512f" in FEATURES else 1)


@kernel
def product(out: Array, left: Array, right: Array) -> None:
    """out = left @ right. The columns are a multiple of LANES."""
    if out.shape[1] % (2 * LANES):
        _tall(out, left, right, False, None)
    else:
        _wide(out, left, right, False, None)


@kernel
def _rotate(out: Array, x: Array, width: int, angles: Array, back: int = 0) -> Array:
    """Copies x, with rotary positions on each head in the first `width` columns."""
    size, way = angles.shape[1], load(_FORTH_AND_BACK, back, 0)
    for i in range(len(x)):
        for c in range(0, size, LANES):
            turn = load(angles, i, c) * way
            for place in range(c, width, size):
                store(out, i, place, complex_product(load(x, i, place), turn))
        for c in range(width if size else 0, x.shape[1], LANES):
            store(out, i, c, load(x, i, c))
    return out[: len(x), : x.shape[1]]


@kernel
def _softmax(scores: Array, first_sees: int, scale: float) -> None:
    """In place, down each column. A query sees one key more than the query before it."""
    for c in range(0, scores.shape[1], LANES):
        top, mass = spread(-np.inf), spread(0.0)
        for j in range(len(scores)):
            hidden = min(max(j + 1 - first_sees - c, 0), LANES)
            score = load(scores, j, c) + load(_HIDDEN_THEN_SEEN, 0, LANES - hidden)
            store(scores, j, c, score)
            top = larger(top, score)
        for j in range(len(scores)):
            power = exp((load(scores, j, c) - top) * scale)
            store(scores, j, c, power)
            mass = mass + power
        share = 1.0 / mass
        for j in range(len(scores)):
            store(scores, j, c, load(scores, j, c) * share)


@kernel
def _softmax_backward(grad: Array, weights: Array, scale: float) -> None:
    for c in range(0, grad.shape[1], LANES):
        mean = spread(0.0)
        for j in range(len(grad)):
            mean = mean + load(grad, j, c) * load(weights, j, c)
        for j in range(len(grad)):
            store(grad, j, c, (load(grad, j, c) - mean) * load(weights, j, c) * scale)


@kernel
def _add_by_distance(scores: Array, bias: Array) -> None:
    for j in range(len(scores)):
        for i in range(scores.shape[1]):
            scores[j, i] += bias[len(bias) // 2 + j - i]


@kernel
def _sum_by_distance(grad: Array, bias_grad: Array) -> None:
    for j in range(len(grad)):
        for i in range(grad.shape[1]):
            bias_grad[len(bias_grad) // 2 + j - i] += grad[j, i]


@kernel
def _zeros(rows: int, columns: int) -> Array:
    room = aligned(rows, columns)
    room.fill(0)
    return room


@kernel
def _sizes(bounds: Array) -> tuple[int, Array, Array]:
    """The longest sentence, and each one's number of keys and of lanes."""
    longest, keys, lanes = 0, np.empty(len(bounds), np.int64), np.empty(len(bounds), np.int64)
    for s in range(len(bounds)):
        keys[s] = bounds[s, 3] - bounds[s, 2]
        lanes[s] = -((bounds[s, 0] - bounds[s, 1]) // LANES) * LANES
        longest = max(longest, keys[s], lanes[s])
    return longest, keys, lanes


@kernel
def weight_rows(bounds: Array) -> int:
    """That the weights take, with LANES columns for each head."""
    _, keys, lanes = _sizes(bounds)
    rows = 0
    for s in range(len(bounds)):
        rows += keys[s] * lanes[s] // LANES
    return rows


@kernel
def forward(
    queries: Array,
    keys_values: Array,
    bounds: Array,
    angles: Array,
    causal: bool,
    bias: Array,
    weights_room: Array,
    out: Array,
) -> None:
    """Fills `out` (N, D), and the weights: each sentence's (H, keys, lanes), end to end."""
    width, (longest, keys, lanes) = queries.shape[1], _sizes(bounds)
    heads, all_weights = weights_room.shape[1] // LANES, weights_room.reshape(-1)
    size, at = width // heads, 0
    own_room, seen_room = _zeros(longest, width), aligned(longest, 2 * width)
    across = aligned(width, longest)
    for s in range(len(bounds)):
        own, seen = slice(bounds[s, 0], bounds[s, 1]), slice(bounds[s, 2], bounds[s, 3])
        count, start, at = bounds[s, 1] - bounds[s, 0], at, at + heads * keys[s] * lanes[s]
        weights = all_weights[start:at].reshape(heads, keys[s], lanes[s])
        transpose(across, _rotate(own_room, queries[own], width, angles[own]))
        memory = _rotate(seen_room, keys_values[seen], width, angles[seen])
        for h in range(heads):
            head, value = slice(h * size, (h + 1) * size), width + h * size
            product(weights[h], memory[:, head], across[head])
            if bias.size:
                _add_by_distance(weights[h, :, :count], bias[h])
            _softmax(weights[h], keys[s] - count + 1 if causal else keys[s], size**-0.5)
            product(out[own, head], weights[h, :, :count].T, memory[:, value : value + size])


@kernel
def backward(
    queries: Array,
    keys_values: Array,
    bounds: Array,
    angles: Array,
    weights_room: Array,
    out_grad: Array,
    queries_grad: Array,
    keys_values_grad: Array,
    bias_grad: Array,
) -> None:
    width, (longest, keys, lanes) = queries.shape[1], _sizes(bounds)
    heads, all_weights = weights_room.shape[1] // LANES, weights_room.reshape(-1)
    size, at = width // heads, 0
    own_room, seen_room = aligned(longest, width), aligned(longest, 2 * width)
    grad_room, across = _zeros(longest, width), aligned(width, longest)
    scores_room = aligned(longest, longest)
    for s in range(len(bounds)):
        own, seen = slice(bounds[s, 0], bounds[s, 1]), slice(bounds[s, 2], bounds[s, 3])
        count, start, at = bounds[s, 1] - bounds[s, 0], at, at + heads * keys[s] * lanes[s]
        weights = all_weights[start:at].reshape(heads, keys[s], lanes[s])
        asked = _rotate(own_room, queries[own], width, angles[own])
        memory = _rotate(seen_room, keys_values[seen], width, angles[seen])
        given = _rotate(grad_room, out_grad[own], width, angles[:0].reshape(0, 0))
        transpose(across, given)
        grad = scores_room[: keys[s], : lanes[s]]
        for h in range(heads):
            head = slice(h * size, (h + 1) * size)
            value = slice(width + h * size, width + (h + 1) * size)
            product(keys_values_grad[seen, value], weights[h, :, :count], given[:, head])
            product(grad, memory[:, value], across[head])  # of the weights
            _softmax_backward(grad, weights[h], size**-0.5)  # now of the scores
            if bias_grad.size:
                _sum_by_distance(grad[:, :count], bias_grad[h])
            product(queries_grad[own, head], grad[:, :count].T, memory[:, head])
            product(keys_values_grad[seen, head], grad[:, :count], asked[:, head])
        if angles.size:
            _rotate(queries_grad[own], queries_grad[own], width, angles[own], 1)
            _rotate(keys_values_grad[seen], keys_values_grad[seen], width, angles[seen], 1)
