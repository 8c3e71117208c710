"""The kernels as functions that autograd can differentiate."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd import Function

from mtrans.training.kernels import attention, gate, integers, output, products, residual, tiles
from mtrans.training.kernels.lanes import LANES

_NOTHING = np.empty(0, np.float32)


def _rows(x: Tensor) -> np.ndarray:
    """(..., D) -> (N, D), sharing memory with a contiguous float32 tensor."""
    array = (x if x.dtype is torch.float32 else x.float()).numpy(force=True)
    return np.ascontiguousarray(array).reshape(-1, array.shape[-1])


def _empty(like: Tensor) -> Tensor:
    return torch.empty(like.shape)  # aligned to a cache line, as NumPy's arrays are not


class Attend(Function):
    """`queries` and `keys_values` are rotated in place, so nothing else may use them."""

    @staticmethod
    def forward(
        context: Any,
        queries: Tensor,
        keys_values: Tensor,
        bounds: np.ndarray,
        heads: int,
        causal: bool,
        turns: Tensor | None,
    ) -> Tensor:
        q, kv = _rows(queries), _rows(keys_values)
        if turns is not None:
            for x in (q, kv):
                attention.rotate(x, q.shape[1], _rows(turns.flatten(-2)))
        longest = int((bounds[:, 1::2] - bounds[:, ::2]).max())
        weights = torch.empty(heads, len(q), -(-longest // LANES) * LANES).numpy()
        out = _empty(queries)
        attention.forward(q, kv, bounds, causal, weights, _rows(out))
        context.saved = q, kv, bounds, weights, turns, keys_values.shape
        return out

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        q, kv, bounds, weights, turns, shape = context.saved
        del context.saved
        results = _empty(grads[0]), torch.empty(shape)
        attention.backward(q, kv, bounds, weights, _rows(grads[0]), *map(_rows, results))
        if turns is not None:
            back = _rows(
                torch.view_as_real(torch.view_as_complex(turns).conj_physical()).flatten(-2)
            )
            for result in results:
                attention.rotate(_rows(result), q.shape[1], back)
        return *results, None, None, None, None


class Multiply(Function):
    """x Wᵀ in bf16."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor) -> Tensor:
        context.saved = _rows(x), _rows(weight)
        out = torch.empty(*x.shape[:-1], len(weight))
        products.linear(*context.saved, _rows(out), tiles.HAS_TILES)
        return out

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor, Tensor]:
        x, weight = context.saved
        del context.saved
        results = torch.empty(*grads[0].shape[:-1], x.shape[1]), torch.empty(weight.shape)
        products.linear_backward(x, weight, _rows(grads[0]), *map(_rows, results), tiles.HAS_TILES)
        return results


class MultiplyIntegers(Function):
    """x Wᵀ in int16."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor) -> Tensor:
        out, operands = torch.empty(*x.shape[:-1], len(weight)), (_rows(x), _rows(weight))
        context.saved = *operands, integers.linear(*operands, _rows(out))
        return out

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor, Tensor]:
        x, weight, scales = context.saved
        del context.saved
        results = torch.empty(*grads[0].shape[:-1], x.shape[1]), torch.empty(weight.shape)
        integers.linear_backward(x, weight, _rows(grads[0]), *map(_rows, results), scales)
        return results


def softmax_gradients(
    states: Tensor, weight: Tensor, offsets: Tensor, labels: Tensor, eps: float, agreement: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The function of that name in loss.py, with its products in bf16."""
    spare = -len(weight) % output.PIECES  # pieces that fill the last block, and are never chosen
    table = F.pad(weight, (0, 0, 0, spare))
    offsets = F.pad(offsets, (0, spare), value=-torch.inf)
    label_probs, states_grad, table_grad = torch.empty(len(labels)), _empty(states), _empty(table)
    output.softmax_gradients(
        *map(_rows, (states, table, offsets)),
        labels.numpy(),
        eps,
        float(agreement),
        (label_probs.numpy(), _rows(states_grad), _rows(table_grad)),
        tiles.HAS_TILES,
    )
    return label_probs, states_grad, table_grad[: len(weight)]


class Gate(Function):
    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        context.saved, out = _rows(x), torch.empty(*x.shape[:-1], x.size(-1) // 2)
        gate.forward(context.saved, _rows(out))
        return out

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> Tensor:
        out = torch.empty(*grads[0].shape[:-1], context.saved.shape[1])
        gate.backward(context.saved, _rows(grads[0]), _rows(out))
        del context.saved
        return out


class NormAndBypass(Function):
    """Returns the norm of x, and x. With both, the backward pass adds their gradients itself."""

    @staticmethod
    def forward(
        context: Any, x: Tensor, gain: Tensor, bias: Tensor | None, eps: float
    ) -> tuple[Tensor, Tensor]:
        rows, out = _rows(x), _empty(x)
        moments = torch.empty(len(rows), 2 * LANES).numpy()
        context.has_bias = bias is not None  # RMSNorm has none, and does not centre
        context.saved = rows, _rows(gain), float(context.has_bias), moments
        shift = torch.zeros_like(gain) if bias is None else bias
        residual.norm(*context.saved, _rows(shift), eps, _rows(out))
        return out, x

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        out, sums = _empty(grads[0]), torch.zeros(2, grads[0].size(-1))
        residual.norm_backward(*context.saved, *map(_rows, (*grads, out, sums)))
        del context.saved
        return out, sums[0], sums[1] if context.has_bias else None, None


class DropAndAdd(Function):
    """dropout(x) + bypass. The mask is never stored: the backward pass draws it again."""

    @staticmethod
    def forward(context: Any, x: Tensor, bypass: Tensor | None, rate: float, seed: int) -> Tensor:
        context.saved = rate, seed, bypass is not None
        return _dropout(x, rate, seed, _NOTHING if bypass is None else _rows(bypass).ravel())

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        rate, seed, has_bypass = context.saved
        return (
            _dropout(grads[0], rate, seed, _NOTHING),
            grads[0] if has_bypass else None,
            None,
            None,
        )


def _dropout(x: Tensor, rate: float, seed: int, bypass: np.ndarray) -> Tensor:
    out = _empty(x)
    residual.dropout(_rows(x).ravel(), rate, seed, bypass, _rows(out).ravel())
    return out
