"""Faster linear layers for a search on a CPU, with the same float32 results up to rounding.

PyTorch gives float32 products to MKL, which leaves AVX-512 unused on AMD's processors. oneDNN uses
it everywhere, and can lay the weights out once.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from mtrans.speed.edits import edits

_FEWEST_ROWS = 32  # with fewer, a call to oneDNN costs more than it saves
_USUAL_ROWS = 256


class PackedLinear(nn.Module):
    def __init__(self, plain: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = plain.weight, plain.bias
        self._packed = torch.ops.mkldnn._reorder_linear_weight(plain.weight.detach(), _USUAL_ROWS)

    def forward(self, x: Tensor) -> Tensor:
        if x.numel() < _FEWEST_ROWS * x.size(-1):
            return nn.functional.linear(x, self.weight, self.bias)
        return torch.ops.mkldnn._linear_pointwise(x, self._packed, self.bias, "none", [], "")


def packing_pays(device: torch.device) -> bool:
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    if device.type != "cpu" or not has_avx512:
        return False
    try:  # the operators are private, so another version may lack them or call them otherwise
        PackedLinear(nn.Linear(16, 16))(torch.ones(_FEWEST_ROWS, 16))
    except (AttributeError, RuntimeError):
        return False
    return True


def pack_weights(model: nn.Module) -> list[tuple[nn.Module, str, nn.Linear]]:
    """For a model whose weights will not change again. Returns what it took out, and where."""
    edited = edits(model)
    plain = [
        (parent, name, child)
        for parent in model.modules()
        for name, child in parent.named_children()
        if type(child) is nn.Linear and child not in edited
    ]
    for parent, name, child in plain:
        setattr(parent, name, PackedLinear(child))
    return plain


@contextmanager
def packed_for_now(model: nn.Module) -> Iterator[None]:
    plain = pack_weights(model) if packing_pays(next(model.parameters()).device) else []
    try:
        yield
    finally:
        for parent, name, child in plain:
            setattr(parent, name, child)
