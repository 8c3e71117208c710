"""Stand-ins for the model's modules. They have the same weights, and act only in training."""

from collections.abc import Callable

import numpy as np
from torch import Tensor, nn

from mtrans.model.attention import Heads
from mtrans.model.cache import Past
from mtrans.model.layers import Residual
from mtrans.model.masks import Mask
from mtrans.training.dice import dice
from mtrans.training.kernels.functions import Attend, DropAndAdd, NormAndBypass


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
        normed, x = NormAndBypass.apply(x, self.norm.weight, self.norm.bias, self.norm.eps)
        return self.dropout(sublayer(normed), x)


_STAND_INS = {Heads: KernelHeads, nn.Dropout: KernelDropout, Residual: KernelResidual}


def use_kernels(model: nn.Module) -> None:
    for module in model.modules():
        module.__class__ = _STAND_INS.get(type(module), type(module))


def _sentences(segments: Tensor) -> np.ndarray:
    """(1, T) -> (sentences, 2): where each starts and ends."""
    (row,) = segments.numpy()
    sizes = np.bincount(row)
    if sizes[0]:
        raise ValueError("The attention kernel takes no padding.")
    return np.stack([sizes.cumsum()[:-1], sizes.cumsum()[1:]], axis=1)
