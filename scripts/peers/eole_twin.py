"""One of our models, weights and all, as an Eole checkpoint, so that both do the same search."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import environ
from pathlib import Path
from typing import Any

import torch
import yaml
from safetensors.torch import save_file

from mtrans.config.schema import ModelConfig
from mtrans.model.transformer import Transformer
from mtrans.tokenizers.tokenizer import Learnt
from scripts.peers.environment import KEEP_FREED_MEMORY

_SPECIALS = dict(
    zip(("unk_token", "pad_token", "bos_token", "eos_token"), Learnt.special_subwords, strict=True)
)
_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "swiglu": "gated-silu"}


def write(model: Transformer, shape: ModelConfig, pieces: list[str], folder: Path) -> None:
    if (shape.positions, shape.norm, shape.tie, shape.bias) != ("rotary", "pre", "all", False):
        raise SystemExit("The comparison with Eole needs a model built like tiny.")
    start = {"decoder_start_token": _SPECIALS["bos_token"]}
    vocabulary = {"src": pieces, "tgt": pieces, "specials": _SPECIALS} | start
    config = {"model": _architecture(shape), "share_vocab": True, "src_vocab": "", "data": {}}
    folder.mkdir()
    (folder / "vocab.json").write_text(json.dumps(vocabulary), encoding="utf-8")
    (folder / "config.json").write_text(json.dumps(config | _SPECIALS | start), encoding="utf-8")
    weights = {name: w.detach().clone() for name, w in _weights(model, shape).items()}
    save_file(weights, folder / "model.00.safetensors")


def _architecture(shape: ModelConfig) -> dict[str, Any]:
    return {
        "architecture": "transformer",
        "hidden_size": shape.width,
        "transformer_ff": shape.feed_forward,
        "mlp_activation_fn": _ACTIVATIONS[shape.activation],
        "heads": shape.heads,
        "encoder": {"layers": shape.encoder_layers},
        "decoder": {"layers": shape.decoder_layers},
        "generator_bias": False,
        "embeddings": {"word_vec_size": shape.width, "position_encoding_type": "Rotary"},
        "rope_config": {"rotary_interleave": True},
    }


def _weights(model: Transformer, shape: ModelConfig) -> dict[str, torch.Tensor]:
    table = model.output.weight
    weights = {"generator.weight": table}
    for side in ("src", "tgt"):  # with rotary positions, Eole does not scale its embeddings
        weights[f"{side}_emb.embeddings.weight"] = table * shape.width**0.5
    norms = ["input_layernorm", "precontext_layernorm", "post_attention_layernorm"]
    for name, stack in (("encoder", model.encoder), ("decoder", model.decoder)):
        weights |= stack.norm.state_dict(prefix=f"{name}.layer_norm.")
        for number, layer in enumerate(stack.layers):
            at = f"{name}.transformer_layers.{number}"
            names = norms if name == "decoder" else norms[::2]
            for norm, residual in zip(names, layer.residuals, strict=True):
                weights |= residual.norm.state_dict(prefix=f"{at}.{norm}.")
            widen = layer.feed_forward.widen.weight.chunk(layer.feed_forward.inputs)
            for part, weight in zip(("gate_up_proj", "up_proj"), widen, strict=False):
                weights[f"{at}.mlp.{part}.weight"] = weight
            weights[f"{at}.mlp.down_proj.weight"] = layer.feed_forward.narrow.weight
            for theirs, ours in (
                ("self_attn", "self_attention"),
                ("context_attn", "cross_attention"),
            ):
                if attention := getattr(layer, ours, None):
                    keys, values = attention.key_value.weight.chunk(2)
                    weights[f"{at}.{theirs}.linear_query.weight"] = attention.query.weight
                    weights[f"{at}.{theirs}.linear_keys.weight"] = keys
                    weights[f"{at}.{theirs}.linear_values.weight"] = values
                    weights[f"{at}.{theirs}.final_linear.weight"] = attention.output.weight
    return weights


@contextmanager
def loaded(
    python: Path, checkpoint: Path, sources: Sequence[list[str]], beam: int
) -> Iterator["subprocess.Popen[str]"]:
    """A process that has the model in memory. Give it to `predict`."""
    source = checkpoint / "source.txt"
    source.write_text(
        "".join(f"{' '.join(s)} {_SPECIALS['eos_token']}\n" for s in sources), "utf-8"
    )
    config = {
        "model_path": str(checkpoint),
        "src": str(source),
        "output": str(checkpoint / "output.txt"),
        "beam_size": beam,
        "batch_type": "sents",
        "max_length": 100,
        "compute_dtype": "fp32",
    }
    script = Path(__file__).with_name("timed_eole.py")
    with subprocess.Popen(
        [python, "-P", script, yaml.safe_dump(config)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=environ | KEEP_FREED_MEMORY,
    ) as process:
        yield process


def predict(process: "subprocess.Popen[str]", batch_size: int) -> tuple[float, list[str]]:
    """The seconds that it took, and the pieces of each translation."""
    assert process.stdin and process.stdout
    print(batch_size, file=process.stdin, flush=True)
    seconds, lines = json.loads(process.stdout.readline())
    return seconds, lines
