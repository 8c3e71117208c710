"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
# Of a x + b x³ + c x⁵. Each is the minimax fit to 1 on the range that the one before leaves, so
# two steps take all of [0.06, 1] to within 0.19 of 1. More steps trained no better.
_COEFFICIENTS = ((6.388, -16.42, 11.348), (2.415, -1.744, 0.415))


def orthogonalise(x: Tensor, length: float = 1.0) -> Tensor:
    """Newton-Schulz steps push the singular values of (N, rows, columns) towards `length`."""
    tall = x.size(1) > x.size(2)  # work with the smaller of xᵀx and xxᵀ
    for step, (a, b, c) in enumerate(_COEFFICIENTS, 1):
        gram = x.mT @ x if tall else x @ x.mT
        scale: Tensor | float = length if step == len(_COEFFICIENTS) else 1.0
        if step == 1:  # the gram's norm is a tight bound on the square of the largest value
            bound = 1.02 * gram.norm(dim=(1, 2), keepdim=True) + 1e-16
            gram /= bound
            scale = scale * bound.rsqrt()
        factor = gram.baddbmm(gram, gram, beta=b, alpha=c)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        x = x @ factor.mul_(scale) if tall else factor.mul_(scale) @ x
    return x


class Muon(torch.optim.Optimizer):
    """For matrices of one shape, which are stacked and handled together. torch's Muon does not."""

    def __init__(
        self, matrices: Sequence[Tensor], lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})
        self.momentum = matrices[0].new_zeros(len(matrices), *matrices[0].shape)
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,), (_, rows, columns) = self.param_groups, self.momentum.shape
        gradient = torch.stack([0 * m if m.grad is None else m.grad for m in group["params"]])
        self.momentum.lerp_(gradient, 1 - MOMENTUM)
        ahead = gradient.lerp_(self.momentum, MOMENTUM)  # Nesterov
        length = max(1, rows / columns) ** 0.5 * group["lr"]
        updates = orthogonalise(ahead.to(self._dtype), length).float()
        for matrix, update in zip(group["params"], updates, strict=True):
            if matrix.grad is not None:
                matrix.mul_(1 - group["weight_decay"] * group["lr"]).sub_(update)
