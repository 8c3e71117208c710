"""As SwiGLU, with a GELU in its tanh form for the gate (Shazeer 2020)."""

import torch.nn.functional as F
from torch import Tensor

from mtrans.model.layers import FeedForward


class GeGlu(FeedForward):
    inputs = 2

    def activate(self, x: Tensor) -> Tensor:
        gate, value = x.chunk(2, dim=-1)  # (B, T, 2F) -> twice (B, T, F)
        return F.gelu(gate, approximate="tanh") * value
