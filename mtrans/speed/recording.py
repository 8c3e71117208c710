"""Runs a stock model once on a tape's buffers, in place of tensors.

Its layers' own code decides the order of the calls. Only the methods here, which do the arithmetic,
are swapped for ones that write it down.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from mtrans.model.attention import CrossAttention, Heads, SelfAttention
from mtrans.model.dropout import Dropout
from mtrans.model.layers import DecoderLayer, EncoderLayer, FeedForward, Residual
from mtrans.model.masks import Mask, Rows
from mtrans.model.positions import MAX_POSITIONS, Learned, Rotary, Sinusoidal
from mtrans.model.transformer import Decoder, Encoder, Transformer
from mtrans.model.variants.buckets import BucketHeads, Buckets
from mtrans.model.variants.encoder_only import EncoderOnly
from mtrans.model.variants.rms_norm import RmsNorm
from mtrans.model.variants.silu import Silu
from mtrans.model.variants.sines_first import SinesFirst
from mtrans.model.variants.swiglu import SwiGlu
from mtrans.speed.beside import beside
from mtrans.speed.cpu import bias_by_distance
from mtrans.speed.kernels.replay import POSITIONS, TOKENS, ZEROS
from mtrans.speed.tape import SOURCE, TARGET, Buffer, Ids, NoKernel, Tape


def record(model: nn.Module, tape: Tape) -> Buffer:
    """The forward calls, up to the states that the output layer takes."""
    kinds = {kind: type(kind.__name__, (kind,), own) for kind, own in _METHODS.items()}
    if not all(type(module) in kinds for module in model.modules()):
        raise NoKernel
    twin: Any = beside(model, {module: kinds[type(module)] for module in model.modules()})
    sides: Any = [(Ids(tape, s, TOKENS), None, Ids(tape, s, POSITIONS)) for s in (SOURCE, TARGET)]
    return twin.states(*(Rows(*side) for side in sides))


def _embed(self: Any, tokens: Ids, positions: Ids) -> Buffer:
    x = _look_up(self.embedding, tokens, math.sqrt(self.embedding.embedding_dim))
    return self.dropout(self.positions.add(self.word_dropout(x, whole=True), positions))


def _look_up(table: nn.Embedding, ids: Ids, scale: float, onto: Buffer | None = None) -> Buffer:
    if (table.padding_idx, table.max_norm, table.scale_grad_by_freq) != (None, None, False):
        raise NoKernel
    return ids.tape.gather(ids.tape.weight(lambda: table.weight), ids, scale, onto)


def _add_learned(self: Any, x: Buffer, positions: Ids) -> Buffer:
    return _look_up(self.table, positions, 1.0, onto=x)


def _add_waves(self: Any, x: Buffer, positions: Ids) -> Buffer:
    return x.tape.gather(x.tape.constant(lambda: self.table), positions, onto=x)


def _angles(self: Any, positions: Ids) -> Buffer:
    return positions.tape.gather(positions.tape.constant(lambda: self.table), positions)


def _linear(self: Any, x: Any) -> Buffer:
    out = x.tape.linear(x, x.tape.weight(lambda: self.weight))
    if self.bias is None:
        return out
    return x.tape.gather(x.tape.weight(lambda: self.bias), Ids(x.tape, x.side, ZEROS), onto=out)


def _norm(self: Any, x: Buffer) -> Buffer:
    if self.weight is None:
        raise NoKernel
    zeros, has_bias = torch.zeros_like(self.weight), getattr(self, "bias", None) is not None
    gain = x.tape.weight(lambda: self.weight)
    bias = x.tape.weight(lambda: self.bias if has_bias else zeros)
    return x.tape.norm(x, gain, bias, isinstance(self, nn.LayerNorm), self.eps)


def _dropout(self: Any, x: Buffer, bypass: Buffer | None = None, whole: bool = False) -> Buffer:
    return x.tape.dropout(x, self, bypass, whole) if self.full_rate or bypass else x


def _residual(self: Any, x: Buffer, sublayer: Callable[[Buffer], Buffer]) -> Buffer:
    if not isinstance(self.dropout, Dropout):
        raise NoKernel
    if self.pre_norm:
        return self.dropout(sublayer(self.norm(x)), x)
    return self.norm(self.dropout(sublayer(x), x))


def _heads(
    self: Any, queries: Buffer, keys_values: Buffer, mask: Mask, angles: Any = None, _: None = None
) -> Buffer:
    if getattr(self.dropout, "full_rate", 0):
        raise NoKernel
    tape, bias = queries.tape, None
    if isinstance(self, BucketHeads):
        shape = MAX_POSITIONS, queries.columns, mask.causal
        bias = tape.weight(lambda: bias_by_distance(self, *shape), key=(id(self.table), shape))
    return tape.attend(queries, keys_values, self.count, mask.causal, angles, bias)


def _cross_attention(self: Any, x: Buffer, memory: Buffer, mask: Mask) -> Buffer:
    return self.output(self.heads(self.query(x), memory, mask))


_AS_WRITTEN = (
    *(Transformer, EncoderOnly, EncoderLayer, DecoderLayer, SelfAttention, Buckets),
    *(nn.ModuleList, nn.Identity, nn.Embedding),
)
_METHODS: dict[type, dict[str, Any]] = {kind: {} for kind in _AS_WRITTEN} | {
    Encoder: {"embed": _embed},
    Decoder: {"embed": _embed},
    Learned: {"add": _add_learned},
    Sinusoidal: {"add": _add_waves},
    SinesFirst: {"add": _add_waves},
    Rotary: {"angles": _angles},
    nn.Linear: {"forward": _linear},
    nn.LayerNorm: {"forward": _norm},
    RmsNorm: {"forward": _norm},
    Dropout: {"forward": _dropout},
    Residual: {"forward": _residual},
    Heads: {"forward": _heads},
    BucketHeads: {"forward": _heads},
    CrossAttention: {"forward": _cross_attention},
    FeedForward: {"activate": lambda _, x: x.tape.relu(x)},
    Silu: {"activate": lambda _, x: x.tape.silu(x, inputs=1)},
    SwiGlu: {"activate": lambda _, x: x.tape.silu(x, inputs=2)},
}
