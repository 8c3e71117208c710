"""The feed-forward block's activations, on (N, F), and their gradients."""

import numpy as np

from mtrans.speed.kernels.lanes import LANES, exp, kernel, larger, load, spread, store

Array = np.ndarray
_LOWEST = -80.0  # exp overflows not far beyond


@kernel
def silu(x: Array, out: Array) -> None:
    """If x is twice as wide as `out`, its second half multiplies the result: that is SwiGLU."""
    half = out.shape[1]
    for i in range(len(x)):
        for c in range(0, half, LANES):
            a, b = load(x, i, c), load(x, i, c + half) if half < x.shape[1] else spread(1.0)
            store(out, i, c, a * b / (1.0 + exp(0.0 - larger(_LOWEST, a))))


@kernel
def silu_backward(x: Array, grad: Array, out: Array) -> None:
    half = grad.shape[1]
    for i in range(len(x)):
        for c in range(0, half, LANES):
            a, b = load(x, i, c), load(x, i, c + half) if half < x.shape[1] else spread(1.0)
            sigmoid = 1.0 / (1.0 + exp(0.0 - larger(_LOWEST, a)))
            through = load(grad, i, c) * sigmoid
            store(out, i, c, through * b * (1.0 + a * (1.0 - sigmoid)))
            if half < x.shape[1]:
                store(out, i, c + half, through * a)


@kernel
def relu(x: Array) -> None:
    """In place, as is its gradient."""
    for i in range(len(x)):
        for c in range(0, x.shape[1], LANES):
            store(x, i, c, larger(0.0, load(x, i, c)))


@kernel
def relu_backward(x: Array, grad: Array) -> None:
    for i in range(len(x)):
        for c in range(x.shape[1]):
            grad[i, c] = grad[i, c] if x[i, c] > 0 else np.float32(0)
