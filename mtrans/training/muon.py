"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
# Of a x + b x³ + c x⁵. Each is the minimax fit to 1 on the range that the one before leaves, so
# two steps take all of [0.06, 1] to within 0.19 of 1. More steps trained no better.
_COEFFICIENTS = ((6.388, -16.42, 11.348), (2.415, -1.744, 0.415))


def orthogonalise(x: Tensor, length: Tensor | float = 1.0) -> Tensor:
    """Newton-Schulz steps push the singular values of (N, rows, columns) towards `length`."""
    tall = x.size(1) > x.size(2)  # work with the smaller of xᵀx and xxᵀ
    for step, (a, b, c) in enumerate(_COEFFICIENTS, 1):
        gram = x.mT @ x if tall else x @ x.mT
        scale = length if step == len(_COEFFICIENTS) else 1.0
        if step == 1:  # the gram's norm is a tight bound on the square of the largest value
            bound = 1.02 * gram.norm(dim=(1, 2), keepdim=True) + 1e-16
            gram /= bound
            scale = scale * bound.rsqrt()
        factor = gram.baddbmm(gram, gram, beta=b, alpha=c)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        x = x @ factor.mul_(scale) if tall else factor.mul_(scale) @ x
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

    def jobs(self, lr: Tensor, usable: Tensor) -> list[Callable[[], None]]:
        """They change nothing unless `usable`: a tensor, so that a GPU need not be waited for."""
        groups = zip(self._groups, self.momenta, strict=True)
        return [partial(self._step, group, momentum, lr, usable) for group, momentum in groups]

    @torch.no_grad()
    def _step(
        self, group: list[nn.Parameter], momentum: Tensor, lr: Tensor, usable: Tensor
    ) -> None:
        gradient = torch.stack([m.grad for m in group if m.grad is not None])
        momentum.lerp_(gradient.nan_to_num_(0, 0, 0), (1 - MOMENTUM) * usable)
        ahead = gradient.lerp_(momentum, 1 - (1 - MOMENTUM) * usable)  # Nesterov
        rows, columns = group[0].shape
        length = max(1, rows / columns) ** 0.5 * lr * usable
        update = orthogonalise(ahead.to(self._dtype), length).float()
        torch._foreach_mul_(list(group), 1 - self._weight_decay * lr * usable)
        torch._foreach_sub_(list(group), update.unbind())
