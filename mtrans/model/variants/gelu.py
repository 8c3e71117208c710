"""A smooth ReLU: x Φ(x), where Φ is the normal distribution's (Hendrycks and Gimpel 2016)."""

import torch.nn.functional as F
from torch import Tensor

from mtrans.model.layers import FeedForward


class Gelu(FeedForward):
    def activate(self, x: Tensor) -> Tensor:
        return F.gelu(x)
