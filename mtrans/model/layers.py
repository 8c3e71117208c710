"""The layers of the encoder and the decoder. Each takes (B, T, D) to (B, T, D)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from mtrans.config import kinds
from mtrans.config.schema import ModelConfig
from mtrans.model.attention import CrossAttention, SelfAttention
from mtrans.model.cache import Past
from mtrans.model.dropout import Dropout
from mtrans.model.masks import Mask


class FeedForward(nn.Module):
    inputs = 1  # that the activation takes for each of its results

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.widen = nn.Linear(config.width, self.inputs * config.feed_forward, bias=config.bias)
        self.dropout = Dropout(config.activation_dropout)
        self.narrow = nn.Linear(config.feed_forward, config.width, bias=config.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.narrow(self.dropout(self.activate(self.widen(x))))

    def activate(self, x: Tensor) -> Tensor:
        return torch.relu(x)


class Residual(nn.Module):
    """Adds a sublayer's result to its input, with a norm before the sublayer or after the sum."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.pre_norm = config.norm == "pre"
        self.norm = norm(config)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.pre_norm:
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))


class EncoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = self_attention(config, config.encoder_attention)
        self.feed_forward = feed_forward(config)
        self.residuals = nn.ModuleList(Residual(config) for _ in range(2))

    def forward(self, x: Tensor, mask: Mask, angles: Tensor | None) -> Tensor:
        x = self.residuals[0](x, lambda x: self.self_attention(x, mask, angles))
        return self.residuals[1](x, self.feed_forward)


class DecoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = self_attention(config)
        self.cross_attention = CrossAttention(config)
        self.feed_forward = feed_forward(config)
        self.residuals = nn.ModuleList(Residual(config) for _ in range(3))

    def forward(
        self,
        x: Tensor,
        memory: Tensor,
        self_mask: Mask | None,
        cross_mask: Mask,
        angles: Tensor | None,
        past: Past | None = None,
    ) -> Tensor:
        x = self.residuals[0](x, lambda x: self.self_attention(x, self_mask, angles, past))
        x = self.residuals[1](x, lambda x: self.cross_attention(x, memory, cross_mask))
        return self.residuals[2](x, self.feed_forward)


# The config chooses the kind of each part. The plain kinds are FeedForward, nn.LayerNorm and
# SelfAttention; the others are in variants/.


def feed_forward(config: ModelConfig) -> FeedForward:
    return kinds.load("activation", config.activation)(config)


def norm(config: ModelConfig) -> nn.Module:
    return kinds.load("norm_kind", config.norm_kind)(config.width, config.norm_epsilon)


def self_attention(config: ModelConfig, kind: str = "full") -> SelfAttention:
    of_positions = kinds.load("positions", config.positions).self_attention
    return (of_positions or kinds.load("encoder_attention", kind))(config)
