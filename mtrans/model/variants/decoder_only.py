"""One stack reads the source and goes on with the target, as GPT would (Radford et al. 2018).

    tokens     A  dog runs <eos> <sos> Ein Hund rennt
    positions  0   1    2     3     0    1    2     3

The encoder is cut down to its embeddings, and the decoder gets its layers. Positions start again
at the separator <sos>, and a trained vector marks the source's tokens (He et al. 2018).
"""

from dataclasses import dataclass, field
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.config.schema import ModelConfig
from mtrans.model.cache import Cache, Past
from mtrans.model.layers import EncoderLayer
from mtrans.model.masks import Mask, Rows
from mtrans.model.transformer import Stack, Transformer


class Prompt(Stack):
    def __init__(self, config: ModelConfig, vocab_size: int) -> None:
        super().__init__(config, vocab_size, layers=[])
        self.norm = nn.Identity()
        self.mark = nn.Parameter(torch.randn(config.width) * 0.5)

    def forward(self, source: Rows) -> Tensor:
        return self.embed(source.tokens, source.positions) + self.mark  # (B, S, D)


class CausalLayer(EncoderLayer):
    """With no cross-attention, it is an encoder's layer that can keep its past."""

    def forward(
        self, x: Tensor, mask: Mask, angles: Tensor | None, past: Past | None = None
    ) -> Tensor:
        x = self.residuals[0](x, lambda x: self.self_attention(x, mask, angles, past))
        return self.residuals[1](x, self.feed_forward)


class CausalStack(Stack):
    def __init__(self, config: ModelConfig, vocab_size: int) -> None:
        count = config.encoder_layers + config.decoder_layers
        super().__init__(config, vocab_size, [CausalLayer(config) for _ in range(count)])

    def mask(self, segments: Tensor, is_source: Tensor) -> Mask:
        return Mask(segments, segments, causal=True)

    def forward(self, target: Rows, prompt: Tensor, source_segments: Tensor) -> Tensor:
        """Only the target's states come out, so only the target has a loss."""
        x = torch.cat([prompt, self.embed(target.tokens, target.positions)], dim=1)  # (B, S+T, D)
        # Sorting by sentence puts any padding first, and each target right behind its source.
        segments, order = torch.cat([source_segments, target.segments], dim=1).sort(stable=True)
        positions = torch.cat([_positions(source_segments), target.positions], dim=1)
        x, angles = _pick(x, order), self.positions.angles(positions.gather(1, order))
        mask = self.mask(segments, is_source=order < prompt.size(1))
        for layer in self.layers:
            x = layer(x, mask, angles)
        return self.norm(_pick(x, order.argsort()[:, prompt.size(1) :]))  # (B, T, D)

    def memories(self, prompt: Tensor) -> list[Tensor]:
        """No layer has keys of its own for the source until the first step reads it."""
        return [prompt] * len(self.layers)

    def step(self, last: Tensor, cache: Cache) -> Tensor:
        beams = len(last) // len(cache.source_segments)
        segments, order = cache.source_segments.repeat_interleave(beams, dim=0).sort(stable=True)
        if cache.memories:  # the source becomes the past, which is called prefilling
            x = _pick(cache.memories[0].repeat_interleave(beams, dim=0), order)
            mask, angles = self.mask(segments, segments > 0), self.positions.angles(order)
            for layer, past in zip(self.layers, cache.pasts, strict=True):
                x = layer(x, mask, angles, past)
            cache.memories = []

        place = torch.full_like(last[:, None], cache.length)  # (B, 1)
        x, angles = self.embed(last[:, None], place), self.positions.angles(place)
        cache.length += 1
        seen = F.pad(segments, (0, cache.length), value=1)  # (B, S+T)
        mask = Mask(seen[:, -1:], seen)
        for layer, past in zip(self.layers, cache.pasts, strict=True):
            x = layer(x, mask, angles, past)
        return self.norm(x)[:, 0]  # (B, D)


@dataclass
class PrefixMask(Mask):
    is_source: Tensor = field(kw_only=True)  # (B, S+T)

    @cached_property
    def allowed(self) -> Tensor:
        own_sentence = Mask(self.queries, self.keys).allowed
        return torch.tril(own_sentence) | (own_sentence & self.is_source[:, None, None])


class PrefixStack(CausalStack):
    """The source sees itself in both directions (Raffel et al. 2020)."""

    def mask(self, segments: Tensor, is_source: Tensor) -> Mask:
        return PrefixMask(segments, segments, is_source=is_source)


def _pick(x: Tensor, places: Tensor) -> Tensor:
    return x.gather(1, places[..., None].expand(-1, -1, x.size(-1)))  # (B, places, D)


def _positions(segments: Tensor) -> Tensor:
    """1 1 1 2 2 0 0 -> 0 1 2 0 1 0 0"""
    columns = torch.arange(segments.size(1), device=segments.device)
    starts = (columns * (segments != segments.roll(1, dims=1))).cummax(dim=1).values
    return (columns - starts) * (segments > 0)


def remodel(model: Transformer, config: ModelConfig, kind: type[CausalStack] = CausalStack) -> None:
    model.add_module("encoder", Prompt(config, model.encoder.embedding.num_embeddings))
    model.add_module("decoder", kind(config, model.decoder.embedding.num_embeddings))


def remodel_with_prefix(model: Transformer, config: ModelConfig) -> None:
    remodel(model, config, PrefixStack)
