"""The norm and dropout on (N, D), each fused with the residual sum beside it."""

import numpy as np

from mtrans.speed.kernels.lanes import LANES, kernel, load, spread, sqrt, store, total

Array = np.ndarray


@kernel
def norm(
    x: Array, gain: Array, centre: float, moments: Array, bias: Array, eps: float, out: Array
) -> None:
    """`gain` and `bias` are (1, D). `moments` (N, 2 LANES) gets each row's mean and 1/deviation.

    `centre` is 1 for layer norm, and 0 for RMSNorm.
    """
    columns, share = range(0, x.shape[1], LANES), 1 / x.shape[1]
    for i in range(len(x)):
        mean = variance = spread(0.0)
        for c in columns:
            mean = mean + load(x, i, c)
        mean = total(mean) * share * centre
        for c in columns:
            variance = variance + (load(x, i, c) - mean) * (load(x, i, c) - mean)
        scale = 1.0 / sqrt(total(variance) * share + eps)
        store(moments, i, 0, mean)
        store(moments, i, LANES, scale)
        for c in columns:
            store(out, i, c, (load(x, i, c) - mean) * scale * load(gain, 0, c) + load(bias, 0, c))


@kernel
def norm_backward(
    x: Array,
    gain: Array,
    centre: float,
    moments: Array,
    grad: Array,
    bypass: Array,
    out: Array,
    gain_grad: Array,
    bias_grad: Array,
) -> None:
    """`out` gets x's gradient plus any `bypass`. The gain's and the bias's are added to."""
    columns, share = range(0, x.shape[1], LANES), 1 / x.shape[1]
    for i in range(len(x)):
        mean, scale = load(moments, i, 0), load(moments, i, LANES)
        level = slope = spread(0.0)
        for c in columns:
            normal, g = (load(x, i, c) - mean) * scale, load(grad, i, c)
            store(gain_grad, 0, c, load(gain_grad, 0, c) + g * normal)
            store(bias_grad, 0, c, load(bias_grad, 0, c) + g)
            level = level + g * load(gain, 0, c)
            slope = slope + g * load(gain, 0, c) * normal
        level, slope = total(level) * share * centre, total(slope) * share
        for c in columns:
            normal = (load(x, i, c) - mean) * scale
            through = (load(grad, i, c) * load(gain, 0, c) - level - normal * slope) * scale
            store(out, i, c, through + load(bypass, i, c) if len(bypass) else through)


@kernel
def dropout(
    x: Array, rate: float, seed: int, rows: Array, whole: bool, bypass: Array, out: Array
) -> None:
    """A seed always drops the same places of the row with each number in `rows`, or the `whole`
    row. `bypass` is added unless it is empty."""
    threshold, scale = np.uint32(rate * 2**32), np.float32(1 / (1 - rate))
    stride = np.uint32(0 if whole else 0x9E3779B1)
    for i in range(len(x)):
        start = np.uint32(rows[i] * 0x27D4EB2F + seed)
        for c in range(x.shape[1]):
            bits = np.uint32(np.uint32(c) * stride + start)
            bits = np.uint32((bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
            bits = np.uint32((bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
            kept = x[i, c] * (scale if bits >= threshold else np.float32(0))
            out[i, c] = kept + bypass[i, c] if len(bypass) else kept
