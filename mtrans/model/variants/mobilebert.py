"""Each layer works at a narrow width, between two linear maps, and has a second feed-forward
block to keep its balance with attention (Sun et al. 2020)."""

from typing import Any

from torch import Tensor, nn

from mtrans.config.schema import ModelConfig
from mtrans.model.attention import CrossAttention
from mtrans.model.layers import DecoderLayer, EncoderLayer, Residual, feed_forward
from mtrans.model.transformer import Transformer


class Bottleneck(nn.Module):
    def __init__(self, config: ModelConfig, kind: type[EncoderLayer | DecoderLayer]) -> None:
        super().__init__()
        heads = config.heads * config.bottleneck // config.width  # fewer, of the same size
        inner = config.model_copy(update={"width": config.bottleneck, "heads": heads})
        self.narrow = nn.Linear(config.width, inner.width, bias=config.bias)
        self.layer: Any = kind(inner)
        self.feed_forward = feed_forward(inner)
        self.widen = nn.Linear(inner.width, config.width, bias=config.bias)
        self.inner_residual, self.residual = Residual(inner), Residual(config)
        if kind is DecoderLayer:  # the encoded source is wide
            self.cross_attention.key_value = nn.Linear(config.width, 2 * inner.width, config.bias)

    @property
    def cross_attention(self) -> CrossAttention:
        return self.layer.cross_attention

    def forward(self, x: Tensor, *context: Any) -> Tensor:
        def block(x: Tensor) -> Tensor:
            x = self.layer(self.narrow(x), *context)  # (B, T, D) -> (B, T, bottleneck)
            return self.widen(self.inner_residual(x, self.feed_forward))

        return self.residual(x, block)


def remodel(model: Transformer, config: ModelConfig) -> None:
    for stack, kind in ((model.encoder, EncoderLayer), (model.decoder, DecoderLayer)):
        stack.layers = nn.ModuleList(Bottleneck(config, kind) for _ in stack.layers)
