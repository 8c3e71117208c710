"""Our weights under CTranslate2's names."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2 import specs
from torch import nn

from mtrans.config.schema import ModelConfig
from mtrans.model.layers import DecoderLayer, FeedForward
from mtrans.model.positions import MAX_POSITIONS, Learned, Sinusoidal
from mtrans.model.transformer import Stack, Transformer
from mtrans.model.variants.buckets import FARTHEST, BucketHeads
from mtrans.model.variants.relative import RelativeHeads
from mtrans.tokenizers.tokenizer import Tokenizers

# Not 127: processors without VNNI add two products in 16 bits, which clip at the full range.
_LARGEST_INT = 63
_ACTIVATIONS = {
    "relu": "RELU",
    "gelu": "GELU",
    "swiglu": "SWISH",
    "silu": "SWISH",
    "geglu": "GELUTanh",
}


@torch.no_grad()
def convert(
    model: Transformer, config: ModelConfig, tokenizers: Tokenizers, folder: Path, int8: bool
) -> None:
    common = {
        "num_heads": config.heads,
        "pre_norm": config.norm == "pre",
        "rotary_dim": config.width // config.heads if config.positions == "rotary" else None,
        "relative_position": config.positions == "relative",
        "relative_attention_bias": config.positions == "buckets",
        "rms_norm": config.norm_kind == "rms",
        "activation": specs.Activation[_ACTIVATIONS[config.activation]],
        "ffn_glu": config.activation in ("swiglu", "geglu"),
    }
    spec = specs.TransformerSpec(
        specs.TransformerEncoderSpec(config.encoder_layers, **common),
        specs.TransformerDecoderSpec(config.decoder_layers, **common),
    )
    _stack(spec.encoder, spec.encoder.embeddings[0], model.encoder, config)
    _stack(spec.decoder, spec.decoder.embeddings, model.decoder, config)
    _linear(spec.decoder.projection, model.output)

    if int8:
        specs.model_spec.visit_spec(spec, _quantize)
    spec.register_source_vocabulary(tokenizers.source.subwords)
    spec.register_target_vocabulary(tokenizers.target.subwords)
    unknown, _, start, end = (tokenizers.target.subwords[i] for i in tokenizers.specials)
    spec.config.unk_token, spec.config.eos_token = unknown, end
    spec.config.bos_token = spec.config.decoder_start_token = start
    spec.config.add_source_eos = True
    spec.config.layer_norm_epsilon = config.norm_epsilon
    spec.validate()
    spec.optimize()  # stores tied weights once
    spec.save(str(folder))


def _stack(spec: Any, embedding: Any, stack: Stack, config: ModelConfig) -> None:
    embedding.weight = _array(stack.embedding.weight)
    if isinstance(stack.positions, Sinusoidal | Learned):  # CTranslate2's sinusoids are not ours
        table = stack.positions.add(torch.zeros(config.width), torch.arange(MAX_POSITIONS))
        spec.position_encodings.encodings = _array(table)
    if config.norm == "pre":
        _norm(spec.layer_norm, stack.norm)
    for layer_spec, layer in zip(spec.layer, stack.layers, strict=True):
        _layer(layer_spec, layer)


def _layer(spec: Any, layer: Any) -> None:
    own = layer.self_attention
    _linear(spec.self_attention.linear[0], own.query, own.key_value)
    _linear(spec.self_attention.linear[1], own.output)
    if isinstance(own.heads, RelativeHeads):
        spec.self_attention.relative_position_keys = _array(own.heads.keys)
        spec.self_attention.relative_position_values = _array(own.heads.values)
    if isinstance(own.heads, BucketHeads):
        spec.self_attention.relative_attention_bias = _array(own.heads.table)
        spec.self_attention.relative_attention_max_distance = np.int32(FARTHEST)
    sublayers = [spec.self_attention, spec.ffn]
    if isinstance(layer, DecoderLayer):
        cross = layer.cross_attention
        maps = cross.query, cross.key_value, cross.output
        for linear_spec, linear in zip(spec.attention.linear, maps, strict=True):
            _linear(linear_spec, linear)
        sublayers.insert(1, spec.attention)
    for attention in sublayers[:-1]:
        attention.queries_scale = (own.query.out_features / own.heads.count) ** -0.5
    _feed_forward(spec.ffn, layer.feed_forward)
    for sublayer, residual in zip(sublayers, layer.residuals, strict=True):
        _norm(sublayer.layer_norm, residual.norm)


def _feed_forward(spec: Any, block: FeedForward) -> None:
    _linear(spec.linear_0, block.widen)
    _linear(spec.linear_1, block.narrow)
    if block.inputs == 2:
        gate, value = spec.linear_0, spec.linear_0_noact
        gate.weight, value.weight = np.split(gate.weight, 2)
        if block.widen.bias is not None:
            gate.bias, value.bias = np.split(gate.bias, 2)


def _linear(spec: Any, *stacked: nn.Linear) -> None:
    spec.weight = _array(torch.cat([linear.weight for linear in stacked]))
    if stacked[0].bias is not None:
        spec.bias = _array(torch.cat([linear.bias for linear in stacked]))


def _norm(spec: Any, norm: Any) -> None:
    spec.gamma = _array(norm.weight)
    if isinstance(norm, nn.LayerNorm):
        spec.beta = _array(norm.bias)


def _quantize(spec: Any, path: str, weight: Any) -> None:
    """Each row to whole numbers, with a scale of its own."""
    if path.endswith("/weight"):
        spec.weight_scale = _LARGEST_INT / np.abs(weight).max(axis=1).clip(min=1e-30)
        spec.weight = np.rint(weight * spec.weight_scale[:, None]).astype(np.int8)


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().numpy()
