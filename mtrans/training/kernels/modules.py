"""Stand-ins for the model's modules. They have the same weights, and act only in training."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.model.attention import Heads
from mtrans.model.cache import Past
from mtrans.model.layers import Residual
from mtrans.model.masks import Mask
from mtrans.model.variants.rms_norm import RmsNorm
from mtrans.model.variants.swiglu import SwiGlu
from mtrans.training.dice import dice
from mtrans.training.kernels.functions import (
    Attend,
    DropAndAdd,
    Gate,
    Multiply,
    MultiplyIntegers,
    NormAndBypass,
    softmax_gradients,
)
from mtrans.training.kernels.lanes import LANES
from mtrans.training.kernels.products import COLUMNS
from mtrans.training.loss import Objective


class KernelHeads(Heads):
    """Takes one row with no padding, which is how the CPU backend lays a batch out."""

    def forward(
        self,
        queries: Tensor,
        keys_values: Tensor,
        mask: Mask | None,
        turns: Tensor | None = None,
        past: Past | None = None,
    ) -> Tensor:
        if not self.training or mask is None:
            return super().forward(queries, keys_values, mask, turns, past)
        if "bounds" not in vars(mask):  # all layers share the mask
            vars(mask)["bounds"] = np.hstack([_sentences(mask.queries), _sentences(mask.keys)])
        bounds = vars(mask)["bounds"]
        return Attend.apply(queries, keys_values, bounds, self.count, mask.causal, turns)


def _in_padded_rows(
    heads: Heads,
    queries: Tensor,
    keys_values: Tensor,
    mask: Mask | None,
    turns: Tensor | None = None,
    past: Past | None = None,
) -> Tensor:
    """A kind of attention that has no kernel gets the long row as a row for each sentence."""
    own_forward = partial(type(heads).forward, heads)
    if not heads.training or mask is None:
        return own_forward(queries, keys_values, mask, turns, past)
    (own, is_query), (seen, is_key) = _padded_places(mask.queries), _padded_places(mask.keys)
    out = own_forward(
        F.embedding(own, queries[0]),  # (1, N, D) -> (sentences, longest, D)
        F.embedding(seen, keys_values[0]),
        Mask(is_query.long(), is_key.long(), mask.causal),
        None if turns is None else turns[0, own],
    )
    return out.flatten(0, 1).index_select(0, is_query.flatten().nonzero()[:, 0])[None]


def _padded_places(segments: Tensor) -> tuple[Tensor, Tensor]:
    """Twice (sentences, longest): places in the long row, and which of them are real."""
    starts, ends = torch.from_numpy(_sentences(segments)).T[:, :, None]
    places = starts + torch.arange(int((ends - starts).max()))
    return places.minimum(ends - 1), places < ends


class KernelDropout(nn.Dropout):
    def forward(self, input: Tensor, bypass: Tensor | None = None) -> Tensor:
        if self.training and self.p:
            return DropAndAdd.apply(input, bypass, self.p, int(dice.random.integers(2**32)))
        return input if bypass is None else input + bypass


class KernelResidual(Residual):
    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if not self.training:
            return super().forward(x, sublayer)
        if not self.pre_norm:
            return self.norm(self.dropout(sublayer(x), x))
        if type(self.norm) not in (nn.LayerNorm, RmsNorm):
            return self.dropout(sublayer(self.norm(x)), x)
        bias = getattr(self.norm, "bias", None)
        normed, x = NormAndBypass.apply(x, self.norm.weight, bias, self.norm.eps)
        return self.dropout(sublayer(normed), x)


class KernelSwiGlu(SwiGlu):
    def activate(self, x: Tensor) -> Tensor:
        fits = self.training and x.size(-1) % (2 * LANES) == 0
        return Gate.apply(x) if fits else super().activate(x)


class Bf16Linear(nn.Linear):
    multiply = Multiply.apply

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.in_features % COLUMNS or self.out_features % COLUMNS:
            return super().forward(input)
        out = type(self).multiply(input, self.weight)
        return out if self.bias is None else out + self.bias


class Int16Linear(Bf16Linear):
    multiply = MultiplyIntegers.apply


_STAND_INS = {
    Heads: KernelHeads,
    nn.Dropout: KernelDropout,
    Residual: KernelResidual,
    SwiGlu: KernelSwiGlu,
}


def use_kernels(model: nn.Module) -> None:
    for module in model.modules():
        module.__class__ = _STAND_INS.get(type(module), type(module))
        if isinstance(module, Heads) and not isinstance(module, KernelHeads):
            vars(module)["forward"] = partial(_in_padded_rows, module)


def use_products(objective: Objective, precision: str) -> None:
    for module in objective.modules():
        if type(module) is nn.Linear:
            module.__class__ = Bf16Linear if precision == "bf16" else Int16Linear
    if precision == "bf16" and objective.model.output.in_features % COLUMNS == 0:
        objective.softmax_gradients = softmax_gradients


def _sentences(segments: Tensor) -> np.ndarray:
    """(1, T) -> (sentences, 2): where each starts and ends."""
    (row,) = segments.numpy()
    sizes = np.bincount(row)
    if sizes[0]:
        raise ValueError("The attention kernel takes no padding.")
    return np.stack([sizes.cumsum()[:-1], sizes.cumsum()[1:]], axis=1)
