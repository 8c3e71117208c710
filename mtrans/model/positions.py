"""Attention has no sense of order, so each token must be told its place."""

import torch
from torch import Tensor, nn

MAX_POSITIONS = 1024


def angle_table(width: int) -> Tensor:
    """(MAX_POSITIONS, width/2): each pair of dimensions turns at its own rate, fast to slow."""
    rates = 10_000.0 ** (-torch.arange(0, width, 2) / width)
    return torch.outer(torch.arange(MAX_POSITIONS), rates)


class Positions(nn.Module):
    """A kind adds to the embeddings, turns the queries and keys, or has its own attention."""

    self_attention: type[nn.Module] | None = None

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()

    def add(self, x: Tensor, positions: Tensor) -> Tensor:
        return x

    def angles(self, positions: Tensor) -> Tensor | None:
        return None

    def attach(self, layer: nn.Module) -> None:
        """For a kind with weights that all of a stack's layers share."""


class Sinusoidal(Positions):
    """Fixed waves (Vaswani et al. 2017)."""

    table: Tensor

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        waves = torch.stack([angle_table(width).sin(), angle_table(width).cos()], dim=-1)
        self.register_buffer("table", waves.flatten(1), persistent=False)  # (MAX_POSITIONS, D)

    def add(self, x: Tensor, positions: Tensor) -> Tensor:
        return x + self.table[positions]  # (B, T, D)


class Learned(Positions):
    """A trained vector for each place."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        self.table = nn.Embedding(MAX_POSITIONS, width)
        nn.init.normal_(self.table.weight, std=0.5)

    def add(self, x: Tensor, positions: Tensor) -> Tensor:
        return x + self.table(positions)  # (B, T, D)


class Rotary(Positions):
    """Queries and keys are turned, so their product depends on their distance (Su et al. 2021)."""

    table: Tensor

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        angles = angle_table(width // heads)
        self.register_buffer(
            "table", torch.stack([angles.cos(), angles.sin()], -1), persistent=False
        )

    def angles(self, positions: Tensor) -> Tensor:
        return self.table[positions]  # (B, T, D/H/2, 2), as cosines and sines


def rotate(x: Tensor, angles: Tensor) -> Tensor:
    """Read each pair of dimensions as a complex number, and multiply it by cos + i sin."""
    pairs = x.float().unflatten(-1, (-1, 2))  # (B, H, T, D/H) -> (B, H, T, D/H/2, 2)
    turned = torch.view_as_complex(pairs) * torch.view_as_complex(angles[:, None])
    return torch.view_as_real(turned).flatten(-2).type_as(x)  # (B, H, T, D/H)
