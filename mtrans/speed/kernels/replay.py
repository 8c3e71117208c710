"""Makes the kernel calls of a tape, with no Python between them."""

from typing import Any

import numpy as np
from numba import carray, types

from mtrans.speed.kernels import activations, attention, matmul, operands, residual, tables
from mtrans.speed.kernels.lanes import LANES, intrinsic, kernel, load, store

Array = np.ndarray

# The kinds of call. A kind's backward pass is the number after it.
GATHER, LINEAR, NORM, DROPOUT, ATTEND, SILU, RELU, PACK = range(0, 16, 2)
MOST_BUFFERS = 8  # of a call
TOKENS, POSITIONS, NUMBERS, ZEROS = range(4)  # the rows of a side's `ids`


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    kind = types.CPointer(types.float32)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(kind))

    return kind(address), generate


@kernel
def view(place: Array) -> Array:
    return carray(_pointer(place[0]), (place[1], place[2]))


@kernel
def replay(calls: Array, settings: Array, places: Array, ids: tuple, bounds: Array) -> None:
    """A row of `calls` has a kind, a side and buffers, and one of `places` a buffer's address, rows
    and columns. `ids` has each side's, and `bounds` those of each side of attention."""
    for n in range(len(calls)):
        kind, side, own = calls[n, 0], calls[n, 1], calls[n, 2:]
        a, b, c = view(places[own[0]]), view(places[own[1]]), view(places[own[2]])
        d, e, f = view(places[own[3]]), view(places[own[4]]), view(places[own[5]])
        g, h = view(places[own[6]]), view(places[own[7]])
        number, whole, flag = settings[n, 0], int(settings[n, 1]), settings[n, 2] > 0
        if kind == GATHER:
            tables.gather(a, ids[side][whole], number, flag, b)
        elif kind == GATHER + 1:
            tables.scatter(a, ids[side][whole], number, b)
        elif kind == LINEAR:
            matmul.linear(a, b, c, whole)
        elif kind == LINEAR + 1:
            matmul.linear_backward(a, b, c, d, e, flag, whole)
        elif kind == NORM:
            residual.norm(a, b, 1.0 * flag, c, d, number, e)
        elif kind == NORM + 1:
            residual.norm_backward(a, b, 1.0 * flag, c, d, e, f, g, h)
        elif kind == DROPOUT:
            residual.dropout(a, number, whole, ids[side][NUMBERS], flag, b, c)
        elif kind == ATTEND:
            attention.forward(a, b, bounds[side], c, flag, d, e, f)
        elif kind == ATTEND + 1:
            attention.backward(a, b, bounds[side], c, d, e, f, g, h)
        elif kind == SILU:
            activations.silu(a, b)
        elif kind == SILU + 1:
            activations.silu_backward(a, b, c)
        elif kind == RELU:
            activations.relu(a)
        elif kind == RELU + 1:
            activations.relu_backward(a, b)
        else:
            operands.pack_weight(a, b, c, whole)


@kernel
def add_up(parts: Array, start: int, end: int, scale: float, out: Array) -> None:
    """Those columns of `out` (1, N) become `scale` times the sum of the rows of `parts`."""
    for c in range(start, end, LANES):
        found = load(parts, 0, c)
        for i in range(1, len(parts)):
            found = found + load(parts, i, c)
        store(out, 0, c, found * scale)
