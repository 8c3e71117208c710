"""A trained vector for each distance is added to the key and to the value (Shaw et al. 2018)."""

import math

import torch
from torch import Tensor, nn

from mtrans.config.schema import ModelConfig
from mtrans.model.attention import Heads, SelfAttention
from mtrans.model.masks import Mask
from mtrans.model.positions import Positions

FARTHEST = 16  # longer distances count as this


class RelativeHeads(Heads):
    def __init__(self, count: int, size: int, dropout: float) -> None:
        super().__init__(count, dropout)
        self.keys = nn.Parameter(torch.randn(2 * FARTHEST + 1, size) * 0.5)
        self.values = nn.Parameter(torch.randn(2 * FARTHEST + 1, size) * 0.5)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Mask | None) -> Tensor:
        places = torch.arange(keys.size(2), device=keys.device)
        own = places[-queries.size(2) :, None]  # in a search, the query is the latest position
        distances = (places - own).clamp(-FARTHEST, FARTHEST) + FARTHEST  # (T, S)
        scores = queries @ keys.mT + torch.einsum("bhtd,tsd->bhts", queries, self.keys[distances])
        if mask is not None:
            scores = scores.masked_fill(~mask.allowed, -math.inf)
        weights = torch.softmax(scores / math.sqrt(queries.size(-1)), dim=-1)  # (B, H, T, S)
        weights = self.dropout(weights)
        return weights @ values + torch.einsum("bhts,tsd->bhtd", weights, self.values[distances])


class RelativeAttention(SelfAttention):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.heads = RelativeHeads(
            config.heads, config.width // config.heads, config.attention_dropout
        )


class Relative(Positions):
    self_attention = RelativeAttention
