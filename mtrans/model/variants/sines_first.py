"""Marian's positions: the usual waves, with all the sines before all the cosines."""

import torch

from mtrans.model.positions import Sinusoidal, angle_table


class SinesFirst(Sinusoidal):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        self.table = torch.cat([angle_table(width).sin(), angle_table(width).cos()], dim=-1)
