"""T5's positions: a trained number for each head and distance is added to the scores. Far
distances share theirs, and so do all of a stack's layers (Raffel et al. 2020)."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from mtrans.model.attention import Heads
from mtrans.model.masks import Mask
from mtrans.model.positions import Positions

BUCKETS = 32
FARTHEST = 128  # longer distances count as this


def bucket(ahead: Tensor, causal: bool) -> Tensor:
    """Of a key that lies so far `ahead` of its query. Half of a direction's buckets are exact."""
    count = BUCKETS if causal else BUCKETS // 2
    exact, distance = count // 2, ahead.abs()
    growth = torch.log(distance.clamp(min=exact) / exact) / math.log(FARTHEST / exact)
    found = torch.where(distance < exact, distance, exact + (growth * exact).long())
    return found.clamp(max=count - 1) + (0 if causal else count * (ahead > 0))


class BucketHeads(Heads):
    def __init__(self, table: nn.Parameter, dropout: float) -> None:
        super().__init__(table.size(1), dropout)
        self.table = table

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Mask | None) -> Tensor:
        places = torch.arange(keys.size(2), device=keys.device)
        own = places[-queries.size(2) :, None]  # in a search, the query is the latest position
        bias = self.table[bucket(places - own, causal=mask is None or mask.causal)]  # (T, S, H)
        scores = queries @ keys.mT / math.sqrt(queries.size(-1)) + bias.permute(2, 0, 1)
        if mask is not None:
            scores = scores.masked_fill(~mask.allowed, -math.inf)
        return self.dropout(torch.softmax(scores, dim=-1)) @ values


class Buckets(Positions):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        self.table = nn.Parameter(torch.randn(BUCKETS, heads))

    def attach(self, layer: Any) -> None:
        attention = layer.self_attention
        attention.heads = BucketHeads(self.table, attention.heads.dropout.full_rate)
