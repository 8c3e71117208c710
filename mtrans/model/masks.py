"""Which positions may look at which.

A row holds one sentence and padding, or several sentences packed end to end:

    tokens     A  dog runs <eos>  Men cook <eos>  <pad>
    segments   1   1    1     1     2    2     2      0
    positions  0   1    2     3     0    1     2      0
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor


class Rows(NamedTuple):
    tokens: Tensor  # (B, T)
    segments: Tensor  # (B, T), the number of the token's sentence in its row; 0 for padding
    positions: Tensor  # (B, T), the token's place in its sentence


@dataclass
class Mask:
    queries: Tensor  # (B, T), the segments of the positions that look
    keys: Tensor  # (B, S), the segments of the positions that are looked at
    causal: bool = False

    @cached_property
    def allowed(self) -> Tensor:
        """(B, 1, T, S), true where a query may see a key. The 1 spreads over the heads."""
        queries, keys = self.queries[:, :, None], self.keys[:, None, :]
        # A token sees its own sentence, so no padding. Padding may see anything: its result is
        # never used, and a softmax over nothing would be NaN.
        allowed = (queries == keys) | (queries == 0)  # (B, T, S)
        if self.causal:
            allowed = torch.tril(allowed)  # no key that comes after the query
        return allowed[:, None]
