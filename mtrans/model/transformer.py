"""The encoder-decoder Transformer (Vaswani et al. 2017)."""

import math
from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from mtrans.config import kinds
from mtrans.config.schema import ModelConfig
from mtrans.model.cache import Cache, Past
from mtrans.model.dropout import Dropout
from mtrans.model.layers import DecoderLayer, EncoderLayer, norm
from mtrans.model.masks import Mask, Rows


class Stack(nn.Module):
    """What the encoder and the decoder both have: embeddings below the layers, a norm above."""

    def __init__(self, config: ModelConfig, vocab_size: int, layers: list[nn.Module]) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, config.width)
        self.positions = kinds.load("positions", config.positions)(config.width, config.heads)
        self.dropout, self.word_dropout = Dropout(config.dropout), Dropout(config.word_dropout)
        self.layers = nn.ModuleList(layers)
        for layer in layers:
            self.positions.attach(layer)
        # A post-norm layer has just normalised its own result.
        self.norm = norm(config) if config.norm == "pre" else nn.Identity()

    def embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        # Embeddings start small, to suit the output layer that may share them, so scale them up.
        x = self.embedding(tokens) * math.sqrt(self.embedding.embedding_dim)  # (B, T) -> (B, T, D)
        if self.word_dropout.p:  # whole tokens are hidden (Gal and Ghahramani 2016)
            x = x * self.word_dropout(torch.ones_like(x[..., :1]))
        return self.dropout(self.positions.add(x, positions))


class Encoder(Stack):
    def __init__(self, config: ModelConfig, vocab_size: int) -> None:
        layers: list[nn.Module] = [EncoderLayer(config) for _ in range(config.encoder_layers)]
        super().__init__(config, vocab_size, layers)

    def forward(self, source: Rows) -> Tensor:
        x = self.embed(source.tokens, source.positions)
        mask = Mask(source.segments, source.segments)
        angles = self.positions.angles(source.positions)
        for layer in self.layers:
            x = layer(x, mask, angles)
        return self.norm(x)  # (B, S, D)


class Decoder(Stack):
    def __init__(self, config: ModelConfig, vocab_size: int) -> None:
        layers: list[nn.Module] = [DecoderLayer(config) for _ in range(config.decoder_layers)]
        super().__init__(config, vocab_size, layers)

    def memories(self, encoded: Tensor) -> list[Tensor]:
        """Each layer's keys and values of the source: (B, S, D) -> (B, S, 2D)."""
        layers = cast(Sequence[DecoderLayer], self.layers)
        return [layer.cross_attention.key_value(encoded) for layer in layers]

    def forward(self, target: Rows, encoded: Tensor, source_segments: Tensor) -> Tensor:
        """All positions at once, each seeing the true tokens before it (teacher forcing)."""
        x = self.embed(target.tokens, target.positions)
        self_mask = Mask(target.segments, target.segments, causal=True)
        cross_mask = Mask(target.segments, source_segments)
        angles = self.positions.angles(target.positions)
        for layer, memory in zip(self.layers, self.memories(encoded), strict=True):
            x = layer(x, memory, self_mask, cross_mask, angles)
        return self.norm(x)  # (B, T, D)

    def step(self, last: Tensor, cache: Cache) -> Tensor:
        """One position, which needs no causal mask because the cache holds only the past."""
        tokens = last[:, None]  # (B,) -> (B, 1)
        place = torch.full_like(tokens, cache.length)
        x = self.embed(tokens, place)
        cross_mask = Mask(cache.source_segments[:, :1], cache.source_segments)
        angles = self.positions.angles(place)
        for layer, memory, past in zip(self.layers, cache.memories, cache.pasts, strict=True):
            x = layer(x, memory, None, cross_mask, angles, past)
        cache.length += 1
        return self.norm(x)[:, 0]  # (B, D)


class Transformer(nn.Module):
    def __init__(self, config: ModelConfig, source_vocab: int, target_vocab: int) -> None:
        super().__init__()
        self.encoder = Encoder(config, source_vocab)
        self.decoder = Decoder(config, target_vocab)
        self.output = nn.Linear(config.width, target_vocab, bias=config.output_bias)
        kinds.load("layout", config.layout)(self, config)

        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)
        for table in (self.encoder.embedding, self.decoder.embedding, self.output):
            nn.init.normal_(table.weight, std=table.weight.size(1) ** -0.5)

        if config.tie != "none":
            self.output.weight = self.decoder.embedding.weight
        if config.tie == "all":
            self.encoder.embedding.weight = self.decoder.embedding.weight

    def forward(self, source: Rows, target: Rows) -> Tensor:
        """The logits of the token that follows each target token: (B, T, V)."""
        return self.output(self.states(source, target))

    def states(self, source: Rows, target: Rows) -> Tensor:
        return self.decoder(target, self.encoder(source), source.segments)  # (B, T, D)

    def encode(self, source: Rows) -> Cache:
        """Begin a search, with one sentence in each row."""
        memories = self.decoder.memories(self.encoder(source))
        return Cache(source.segments, memories, [Past() for _ in memories])

    def step(self, last: Tensor, cache: Cache) -> Tensor:
        """The latest tokens (B,) -> the logits of the next (B, V). It advances the cache."""
        return self.output(self.decoder.step(last, cache))


def leave_as_it_is(model: Transformer, config: ModelConfig) -> None:
    """The plain layout."""
