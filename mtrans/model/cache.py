"""What the decoder remembers between steps, so that each step computes one position only."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass
class Past:
    """One layer's keys and values for the target tokens so far, each (B, H, T, D/H)."""

    keys: Tensor | None = None
    values: Tensor | None = None

    def extend(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        if self.keys is not None and self.values is not None:
            keys = torch.cat([self.keys, keys], dim=2)  # (B, H, T + 1, D/H)
            values = torch.cat([self.values, values], dim=2)
        self.keys, self.values = keys, values
        return keys, values

    def select(self, rows: Tensor) -> None:
        if self.keys is not None and self.values is not None:
            self.keys = self.keys.index_select(0, rows)
            self.values = self.values.index_select(0, rows)


@dataclass
class Cache:
    """The state of a search. A sentence's K beams lie in K rows running, and share its source."""

    source_segments: Tensor  # (B, S)
    memories: list[Tensor]  # for each layer, the source's keys and values, (B, S, 2D)
    pasts: list[Past]  # for each layer, with B*K rows
    length: int = 0

    def select_beams(self, rows: Tensor) -> None:
        """Go on from these rows; a row may be named twice, or not at all."""
        for past in self.pasts:
            past.select(rows)

    def select_sentences(self, sentences: Tensor) -> None:
        self.source_segments = self.source_segments[sentences]
        self.memories = [memory.index_select(0, sentences) for memory in self.memories]
