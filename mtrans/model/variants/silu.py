"""Another smooth ReLU: x σ(x), also called swish (Ramachandran et al. 2017)."""

import torch.nn.functional as F
from torch import Tensor

from mtrans.model.layers import FeedForward


class Silu(FeedForward):
    def activate(self, x: Tensor) -> Tensor:
        return F.silu(x)
