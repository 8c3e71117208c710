"""The kernels as functions that autograd can differentiate."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from mtrans.speed.kernels import activations, attention, matmul, operands, output, residual, tiles
from mtrans.speed.kernels.lanes import LANES

_NO_ROWS = np.empty((0, 0), np.float32)


def code_of(precision: str, *weight_shape: int) -> int:
    """int8 is for the layers' matrices that fit it. The output layer has too many small numbers."""
    if precision == "int8":
        fits = weight_shape and not any(size % (2 * operands.COLUMNS) for size in weight_shape)
        return operands.INT8 if fits else operands.INT16
    bf16 = operands.TILES if tiles.HAS_TILES else operands.BF16
    return {"fp32": operands.FP32, "int16": operands.INT16, "bf16": bf16}[precision]


def _rows(x: Tensor) -> np.ndarray:
    """(..., D) -> (N, D), sharing memory with a contiguous float32 tensor."""
    array = (x if x.dtype is torch.float32 else x.float()).numpy()
    return np.ascontiguousarray(array).reshape(-1, array.shape[-1])


def _require(fits: bool, *tensors: Tensor) -> None:
    """A kernel checks no index, and would read and write beyond its arrays."""
    if not fits:
        raise ValueError(f"The kernel cannot take the shapes {[tuple(x.shape) for x in tensors]}.")


def _empty(like: Tensor) -> Tensor:
    return torch.empty(like.shape)  # aligned to a cache line, as NumPy's arrays are not


class Attend(Function):
    @staticmethod
    def fits(queries: Tensor, keys_values: Tensor, heads: int, angles: Tensor | None) -> bool:
        size, spare = divmod(width := queries.size(-1), heads)
        fits = not spare and size % LANES == 0 and keys_values.size(-1) == 2 * width
        if angles is None:
            return fits
        is_own = angles.shape == (*queries.shape[:2], size // 2, 2) and not angles.requires_grad
        return fits and is_own and queries.shape[:2] == keys_values.shape[:2]

    @staticmethod
    def forward(
        context: Any,
        queries: Tensor,
        keys_values: Tensor,
        bounds: np.ndarray,
        heads: int,
        causal: bool,
        angles: Tensor | None,
        bias: Tensor | None = None,
    ) -> Tensor:
        """Rows that `bounds` leaves out come out as zeros."""
        covered = (bounds[:, 1::2] - bounds[:, ::2]).sum(axis=0).tolist()
        rows = [x.numel() // x.size(-1) for x in (queries, keys_values)]
        _require(Attend.fits(queries, keys_values, heads, angles), queries, keys_values)
        _require(bool((bounds[:, 1::2].max(axis=0) <= rows).all()), queries, keys_values)
        if bias is not None:
            longest = (bounds[:, 1::2] - bounds[:, ::2]).max()
            _require(len(bias) == heads and bias.size(1) >= 2 * longest - 1, queries, bias)
        context.bias = _NO_ROWS if bias is None else _rows(bias)
        context.places = bounds, _NO_ROWS if angles is None else _rows(angles.flatten(-2))
        context.blank = torch.empty if covered == rows else torch.zeros
        context.save_for_backward(queries, keys_values)
        out, inputs = context.blank(queries.shape), (_rows(queries), _rows(keys_values))
        context.weights = operands.aligned(attention.weight_rows(bounds), heads * LANES)
        attention.forward(
            *inputs, *context.places, causal, context.bias, context.weights, _rows(out)
        )
        return out

    @staticmethod
    @once_differentiable
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        results = [context.blank(x.shape) for x in context.saved_tensors]
        inputs = *map(_rows, context.saved_tensors), *context.places, context.weights
        bias_grad = np.zeros_like(context.bias)
        attention.backward(*inputs, *map(_rows, (*grads, *results)), bias_grad)
        of_bias = torch.from_numpy(bias_grad) if bias_grad.size else None
        return *results, None, None, None, None, of_bias


class Multiply(Function):
    """x Wᵀ in bf16, int16 or int8."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, precision: str = "bf16") -> Tensor:
        rows, columns = weight.shape
        is_whole = rows % operands.COLUMNS == columns % operands.COLUMNS == 0
        _require(x.size(-1) == columns and is_whole, x, weight)
        context.save_for_backward(x, weight)
        context.code, out = (
            (code := code_of(precision, rows, columns)),
            torch.empty(*x.shape[:-1], rows),
        )
        shapes = operands.weight_shapes(rows, columns, code)
        forward, context.packed = (operands.aligned(*shape) for shape in shapes)
        operands.pack_weight(_rows(weight), forward, context.packed, code)
        matmul.linear(_rows(x), forward, _rows(out), code)
        return out

    @staticmethod
    @once_differentiable
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = context.saved_tensors
        results = _empty(x), torch.zeros(weight.shape)
        arrays = map(_rows, (*grads, *results))
        matmul.linear_backward(_rows(x), context.packed, *arrays, False, context.code)
        return *results, None


class FusedLoss(Function):
    """Of those `rows` of the states. It takes the gradients at once, and so keeps no logits."""

    @staticmethod
    def forward(
        context: Any,
        states: Tensor,
        weight: Tensor,
        offsets: Tensor,
        rows: np.ndarray,
        labels: np.ndarray,
        smoothing: float,
        r_drop: float,
        precision: str,
    ) -> Tensor:
        count, width = weight.shape
        _require(states.size(-1) == width and width % operands.COLUMNS == 0, states, weight)
        settings = width, smoothing, code_of(precision)
        table = output.Table.of(np.arange(count), offsets.numpy(), *settings)
        output.pack(table, _rows(weight), 0, 1)
        grads = _empty(states), torch.zeros(table.offsets.shape[1], width)
        inputs = table, _rows(states), rows, labels, float(r_drop)
        loss = output.loss_and_gradients(*inputs, *map(_rows, grads))
        context.save_for_backward(grads[0], grads[1][:count])
        return torch.tensor(loss)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return *(grad * outer[0] for grad in context.saved_tensors), *[None] * 6


class Gate(Function):
    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        _require(x.size(-1) % (2 * LANES) == 0, x)
        context.save_for_backward(x)
        out = torch.empty(*x.shape[:-1], x.size(-1) // 2)
        activations.silu(_rows(x), _rows(out))
        return out

    @staticmethod
    @once_differentiable
    def backward(context: Any, *grads: Tensor) -> Tensor:
        (x,) = context.saved_tensors
        activations.silu_backward(_rows(x), _rows(grads[0]), _rows(out := _empty(x)))
        return out


class NormAndBypass(Function):
    """Returns the norm of x, and x. With both, the backward pass adds their gradients itself."""

    @staticmethod
    def fits(x: Tensor, gain: Tensor | None) -> bool:
        return gain is not None and gain.shape == x.shape[-1:] and len(gain) % LANES == 0

    @staticmethod
    def forward(
        context: Any, x: Tensor, gain: Tensor, bias: Tensor | None, centre: bool, eps: float
    ) -> tuple[Tensor, Tensor]:
        _require(NormAndBypass.fits(x, gain), x, gain)
        out, moments = _empty(x), torch.empty(x.numel() // len(gain), 2 * LANES).numpy()
        context.save_for_backward(x, gain)
        context.has_bias, context.settings = bias is not None, (float(centre), moments)
        shift = torch.zeros_like(gain) if bias is None else bias
        residual.norm(_rows(x), _rows(gain), *context.settings, _rows(shift), eps, _rows(out))
        return out, x

    @staticmethod
    @once_differentiable
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        out, sums = _empty(grads[0]), torch.zeros(2, grads[0].size(-1))
        inputs = *map(_rows, context.saved_tensors), *context.settings
        residual.norm_backward(*inputs, *map(_rows, (*grads, out, *sums)))
        return out, sums[0], sums[1] if context.has_bias else None, None, None


class DropAndAdd(Function):
    """dropout(x) + bypass. The mask is never stored: the backward pass draws it again."""

    @staticmethod
    def forward(context: Any, x: Tensor, bypass: Tensor | None, rate: float, seed: int) -> Tensor:
        _require(bypass is None or bypass.shape == x.shape, x)
        context.saved = rate, seed, bypass is not None
        return _dropout(x, rate, seed, _NO_ROWS if bypass is None else _rows(bypass))

    @staticmethod
    @once_differentiable
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        rate, seed, has_bypass = context.saved
        return (
            _dropout(grads[0], rate, seed, _NO_ROWS),
            grads[0] if has_bypass else None,
            None,
            None,
        )


def _dropout(x: Tensor, rate: float, seed: int, bypass: np.ndarray) -> Tensor:
    rows, out = _rows(x), _empty(x)
    residual.dropout(rows, rate, seed, np.arange(len(rows)), False, bypass, _rows(out))
    return out
