"""Attention: each position asks a query, and takes a mix of the values whose keys match it."""

import math

import torch
from torch import Tensor, nn

from mtrans.config.schema import ModelConfig
from mtrans.model.cache import Past
from mtrans.model.dropout import Dropout
from mtrans.model.masks import Mask
from mtrans.model.positions import rotate


def attention_weights(queries: Tensor, keys: Tensor, mask: Mask | None) -> Tensor:
    """softmax(Q Kᵀ / √d): from (B, H, T, d) and (B, H, S, d) to (B, H, T, S)."""
    scores = queries @ keys.transpose(-1, -2) / math.sqrt(queries.size(-1))
    if mask is not None:
        scores = scores.masked_fill(~mask.allowed, -math.inf)
    return torch.softmax(scores, dim=-1)


class Heads(nn.Module):
    """H attentions side by side, each on its own D/H dimensions. It has no weights."""

    def __init__(self, count: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.count = count
        self.dropout = Dropout(dropout)

    def forward(
        self,
        queries: Tensor,  # (B, T, D)
        keys_values: Tensor,  # (B, S, 2D)
        mask: Mask | None,
        angles: Tensor | None = None,
        past: Past | None = None,
    ) -> Tensor:
        queries = self.split(queries)
        keys, values = (self.split(half) for half in keys_values.chunk(2, dim=-1))
        if angles is not None:
            queries, keys = rotate(queries, angles), rotate(keys, angles)
        if past is not None:
            keys, values = past.extend(keys, values)
        mixed = self.attend(queries, keys, values, mask)
        return mixed.transpose(1, 2).flatten(2)  # (B, H, T, D/H) -> (B, T, D)

    def split(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (self.count, -1)).transpose(1, 2)  # (B, T, D) -> (B, H, T, D/H)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Mask | None) -> Tensor:
        return self.dropout(attention_weights(queries, keys, mask)) @ values  # (B, H, T, D/H)


class Attention(nn.Module):
    """Multi-head attention from `x` to a sequence: to `x` itself, or to the encoded source."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        inner = config.attention_width  # the model's width, unless the heads have their own size
        self.query = nn.Linear(config.width, inner, bias=config.bias)
        self.key_value = nn.Linear(config.width, 2 * inner, bias=config.bias)
        self.heads = Heads(config.heads, config.attention_dropout)
        self.output = nn.Linear(inner, config.width, bias=config.bias)


class SelfAttention(Attention):
    def forward(
        self, x: Tensor, mask: Mask | None, angles: Tensor | None, past: Past | None = None
    ) -> Tensor:
        return self.output(self.heads(self.query(x), self.key_value(x), mask, angles, past))


class CrossAttention(Attention):
    def forward(self, x: Tensor, memory: Tensor, mask: Mask) -> Tensor:
        """`memory` is `key_value` of the encoded source, which a search computes only once."""
        # In a search, the K beams of a sentence become K queries: (B*K, 1, D) -> (B, K, D).
        queries = self.query(x.reshape(memory.size(0), -1, x.size(-1)))
        return self.output(self.heads(queries, memory, mask)).view_as(x)
