"""SwiGLU's gate: silu(a) * b, where a and b are the halves of each row of x."""

import numpy as np

from mtrans.speed.kernels.lanes import LANES, exp, kernel, larger, load, store

Array = np.ndarray
_LOWEST = -80.0  # exp overflows not far beyond


@kernel
def forward(x: Array, out: Array) -> None:
    half = out.shape[1]
    for i in range(len(x)):
        for c in range(0, half, LANES):
            a, b = load(x, i, c), load(x, i, c + half)
            store(out, i, c, a * b / (1.0 + exp(0.0 - larger(_LOWEST, a))))


@kernel
def backward(x: Array, grad: Array, out: Array) -> None:
    half = grad.shape[1]
    for i in range(len(x)):
        for c in range(0, half, LANES):
            a, b = load(x, i, c), load(x, i, c + half)
            sigmoid = 1.0 / (1.0 + exp(0.0 - larger(_LOWEST, a)))
            through = load(grad, i, c) * sigmoid
            store(out, i, c, through * b * (1.0 + a * (1.0 - sigmoid)))
            store(out, i, c + half, through * a)
