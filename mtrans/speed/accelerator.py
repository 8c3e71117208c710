"""Twins for an accelerator: PyTorch's fused attention, and the whole pass as one CUDA graph."""

from collections.abc import Callable, Container
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from mtrans.model.attention import Heads
from mtrans.model.masks import Mask, Rows

# Not cuDNN's, which recent GPUs prefer, and which compiles anew for each shape.
_BACKENDS = [
    SDPBackend.FLASH_ATTENTION,
    SDPBackend.EFFICIENT_ATTENTION,
    SDPBackend.OVERRIDEABLE,  # another maker's own
    SDPBackend.MATH,
]


class FusedHeads(Heads):
    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Mask | None) -> Tensor:
        allowed, rate = mask.allowed if mask else None, self.dropout.p * self.dropout.training
        with sdpa_kernel(_BACKENDS):
            return F.scaled_dot_product_attention(queries, keys, values, allowed, rate)


def twins(model: nn.Module, edited: Container[nn.Module]) -> dict[nn.Module, type[nn.Module]]:
    stock = [each for each in model.modules() if type(each) is Heads and each not in edited]
    return {each: FusedHeads for each in stock if each.dropout not in edited}


class Graphed(nn.Module):
    """Packed batches all have one shape, so their kernels are recorded once and then replayed."""

    def __init__(self, objective: nn.Module) -> None:
        super().__init__()
        self.objective = objective
        self._dropouts = [each for each in objective.modules() if isinstance(each, nn.Dropout)]
        self._seen: object = None
        self._replay: Callable[..., Tensor] | None = None

    def forward(self, source: Rows, target: Rows, labels: Tensor) -> Tensor:
        recorded = labels.shape, self.objective.r_drop, [each.p for each in self._dropouts]
        if recorded != self._seen:
            self._seen, self._replay = recorded, None
        # A replay overwrites the last one's gradients, so only a step's first batch can have one.
        elif all(weight.grad is None for weight in self.parameters()):
            self._replay = self._replay or self._record(source, target, labels)
            return self._replay(source, target, labels)
        return self.objective(source, target, labels)

    def _record(self, *batch: Any) -> Callable[..., Tensor]:
        holder = nn.ModuleList([self.objective])  # torch replaces the forward of what it is given
        vars(holder)["forward"] = self.objective
        return torch.cuda.make_graphed_callables(holder, batch).forward  # type: ignore[union-attr]
