"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
_COEFFICIENTS = [(3.4445, -4.7750, 2.0315)] * 5


def orthogonalise(x: Tensor) -> Tensor:
    """Newton-Schulz steps push the singular values of (N, rows, columns) towards 1."""
    if x.size(1) > x.size(2):
        return orthogonalise(x.mT).mT  # so that x xᵀ is the smaller square
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for a, b, c in _COEFFICIENTS:
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon:
    """Matrices of one shape are stacked and handled together, which torch.optim.Muon does not."""

    def __init__(
        self, matrices: Sequence[nn.Parameter], weight_decay: float, dtype: torch.dtype
    ) -> None:
        shapes = dict.fromkeys(matrix.shape for matrix in matrices)
        self._groups = [[m for m in matrices if m.shape == shape] for shape in shapes]
        self.momenta = [group[0].new_zeros(len(group), *group[0].shape) for group in self._groups]
        self._weight_decay, self._dtype = weight_decay, dtype

    @torch.no_grad()
    def step(self, lr: Tensor, usable: Tensor) -> None:
        """Changes nothing unless `usable`: a tensor, so that a GPU need not be waited for."""
        for group, momentum in zip(self._groups, self.momenta, strict=True):
            gradient = torch.stack([m.grad for m in group if m.grad is not None]).nan_to_num_(
                0, 0, 0
            )
            momentum.lerp_(gradient.mul_(usable), (1 - MOMENTUM) * usable)
            update = orthogonalise(gradient.lerp_(momentum, MOMENTUM).to(self._dtype))  # Nesterov
            rows, columns = group[0].shape
            update = update.float() * (max(1, rows / columns) ** 0.5 * lr * usable)
            torch._foreach_mul_(list(group), 1 - self._weight_decay * lr * usable)
            torch._foreach_sub_(list(group), update.unbind())
