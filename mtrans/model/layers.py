"""The layers of the encoder and the decoder. Each takes (B, T, D) to (B, T, D)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from mtrans.config.schema import ModelConfig
from mtrans.model.attention import CrossAttention, SelfAttention
from mtrans.model.cache import Past
from mtrans.model.masks import Mask


class FeedForward(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.widen = nn.Linear(config.width, config.feed_forward, bias=config.bias)
        self.narrow = nn.Linear(config.feed_forward, config.width, bias=config.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.narrow(torch.relu(self.widen(x)))


class Residual(nn.Module):
    """Adds a sublayer's result to its input, with a norm before the sublayer or after the sum."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.pre_norm = config.norm == "pre"
        self.norm = nn.LayerNorm(config.width)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.pre_norm:
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))


class EncoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config)
        self.feed_forward = FeedForward(config)
        self.residuals = nn.ModuleList(Residual(config) for _ in range(2))

    def forward(self, x: Tensor, mask: Mask, turns: Tensor | None) -> Tensor:
        x = self.residuals[0](x, lambda x: self.self_attention(x, mask, turns))
        return self.residuals[1](x, self.feed_forward)


class DecoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config)
        self.cross_attention = CrossAttention(config)
        self.feed_forward = FeedForward(config)
        self.residuals = nn.ModuleList(Residual(config) for _ in range(3))

    def forward(
        self,
        x: Tensor,
        memory: Tensor,
        self_mask: Mask | None,
        cross_mask: Mask,
        turns: Tensor | None,
        past: Past | None = None,
    ) -> Tensor:
        x = self.residuals[0](x, lambda x: self.self_attention(x, self_mask, turns, past))
        x = self.residuals[1](x, lambda x: self.cross_attention(x, memory, cross_mask))
        return self.residuals[2](x, self.feed_forward)
