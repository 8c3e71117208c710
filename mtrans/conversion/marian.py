"""Marian's models, such as opus-mt, as our Transformer, and back."""

import re
from typing import Any

import torch

from mtrans.config.schema import ModelConfig
from mtrans.conversion import marian_vocabulary
from mtrans.conversion.family import (
    HEAD,
    TABLES,
    Described,
    Names,
    Weights,
    stacked,
    tables,
    unstacked,
)
from mtrans.conversion.repository import Repository
from mtrans.errors import UserError
from mtrans.languages import Direction, Language, is_code, matching, usual_code
from mtrans.model.positions import MAX_POSITIONS

NAME = "Marian"
NEEDS = {  # of a model that is to be written as one
    "positions": ["sinusoidal", "sines_first"],
    "norm": ["post"],
    "norm_kind": ["layer"],
    "norm_epsilon": [1e-5],
    "activation": ["relu", "gelu", "silu"],
    "head_size": [None],
}
_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "swish": "silu", "silu": "silu"}
_OTHER_NORMS = ("normalize_before", "normalize_embedding", "add_final_layer_norm")
_LABEL = re.compile(r">>(.+)<<")


def describe(repository: Repository, source: str | None, target: str | None) -> Described:
    config = repository.config
    if (activation := config.get("activation_function", "gelu")) not in _ACTIVATIONS:
        raise repository.unsupported(f"the activation {activation}")
    for key in filter(config.get, _OTHER_NORMS):
        raise repository.unsupported(key)
    for key in ("attention_heads", "ffn_dim"):
        if config[f"encoder_{key}"] != config[f"decoder_{key}"]:
            raise repository.unsupported(f"an encoder and a decoder that differ in {key}")
    model = {
        "width": config["d_model"],
        "heads": config["encoder_attention_heads"],
        "feed_forward": config["encoder_ffn_dim"],
        "encoder_layers": config["encoder_layers"],
        "decoder_layers": config["decoder_layers"],
        "positions": "sines_first",
        "norm": "post",
        "activation": _ACTIVATIONS[activation],
        "output_bias": True,
    }
    notes, tokenizers = marian_vocabulary.notes(repository), marian_vocabulary.read(repository)
    subwords = enumerate(tokenizers.source.subwords)
    labels = {found[1]: i for i, subword in subwords if (found := _LABEL.fullmatch(subword))}
    offered = _languages(repository, notes.get("source_lang"))
    sources = _chosen(repository, "--from", source, offered)
    offered = list(labels) or _languages(repository, notes.get("target_lang"))
    if not labels and (offered[1:] if not target else "," in target):
        raise UserError(
            f"{repository.name} has no labels, so it cannot be asked for one of several targets. "
            f"Give --to one of: {', '.join(offered) or target}."
        )
    prefixes: dict[str, list[int]] = {}
    for each in _chosen(repository, "--to", target, offered):
        if not target and matching(usual_code(each), offered):
            each = usual_code(each)  # so that its code gets the label that --to would
        prefixes.setdefault(usual_code(each), [labels[_label_for(each, offered)]] if labels else [])
    every = [
        Direction(s, *own)
        for s in dict.fromkeys(map(usual_code, sources))
        for own in prefixes.items()
    ]
    return Described(
        [each for each in every if each.source != each.target] or every, model, tokenizers
    )


def _label_for(target: str, labels: list[str]) -> str:
    """Most Chinese was labelled cmn_Hans, and only what was in no clear script cmn."""
    if target in labels:
        return target
    wanted, fitting = Language.of(target), [labels[i] for i in matching(target, labels)]
    usual = (label for label in fitting if Language.of(label).variety == {wanted.usual_script})
    return fitting[0] if wanted.variety else next(usual, fitting[0])


def _languages(repository: Repository, named: str | None) -> list[str]:
    """For a group, such as "mul" or "ROMANCE", only the card can tell. It may be silent too."""
    codes = (named or "").split("+")
    if all(map(is_code, codes)):
        return codes
    listed = repository.card.get("language")
    return list(filter(is_code, listed)) if isinstance(listed, list) else []


def _chosen(
    repository: Repository, option: str, asked: str | None, offered: list[str]
) -> list[str]:
    """By default, all that it has."""
    way = option[2:]
    if not asked and not offered:
        fault = f"{repository.name} does not say what it translates {way}"
        raise UserError(f"{fault}. Give {option} a code, such as de.")
    codes = [code.strip("<> ") for code in asked.split(",")] if asked else []
    for code in codes:
        if offered and not matching(code, offered):
            fault = f"{repository.name} cannot translate {way} {code}"
            raise UserError(f"{fault}. Give {option} one of: {', '.join(offered)}.")
        if not offered and not is_code(code):
            raise UserError(f"{code} is not a language code. Give {option} a code, such as de.")
    return codes or offered


def weights(repository: Repository, model: ModelConfig) -> Weights:
    given = {name.removeprefix("model."): t for name, t in repository.weights().items()}
    config = repository.config
    is_shared = config.get("share_encoder_decoder_embeddings", True)
    source, target, output = tables(repository, given, is_shared)
    shrink = 1 if config.get("scale_embedding") else model.width**-0.5  # ours always scales up
    own = dict(zip(TABLES, (source * shrink, target * shrink, output), strict=True))
    own["output.bias"] = given.get("final_logits_bias", torch.zeros(len(output))).flatten()
    return own | stacked(given, _names(model))


def _names(model: ModelConfig) -> Names:
    modules = {}
    for stack, layers in (("encoder", model.encoder_layers), ("decoder", model.decoder_layers)):
        attentions = {"self_attention": "self_attn"}
        attentions |= {"cross_attention": "encoder_attn"} if stack == "decoder" else {}
        for layer in (f"{stack}.layers.{i}" for i in range(layers)):
            for ours, name in attentions.items():
                theirs = f"{layer}.{name}"
                modules[f"{layer}.{ours}.query"] = [f"{theirs}.q_proj"]
                modules[f"{layer}.{ours}.key_value"] = [f"{theirs}.k_proj", f"{theirs}.v_proj"]
                modules[f"{layer}.{ours}.output"] = [f"{theirs}.out_proj"]
            modules[f"{layer}.feed_forward.widen"] = [f"{layer}.fc1"]
            modules[f"{layer}.feed_forward.narrow"] = [f"{layer}.fc2"]
            for j, name in enumerate([*attentions.values(), "final"]):
                modules[f"{layer}.residuals.{j}.norm"] = [f"{layer}.{name}_layer_norm"]
    return {
        f"{ours}.{kind}": [f"{name}.{kind}" for name in theirs]
        for ours, theirs in modules.items()
        for kind in ("weight", "bias")
    }


def exported(own: Weights, model: ModelConfig) -> tuple[dict[str, Any], Weights]:
    """A config and weights, as transformers has them."""
    names = _names(model)
    for bias in {name for name in (*names, "output.bias") if name not in own}:
        own[bias] = torch.zeros(len(own[bias.replace(".bias", ".weight")]))
    if model.positions == "sinusoidal":
        own = _with_sines_first(own, model.width)
    source, target, output = (own[name] for name in TABLES)
    given = unstacked(own, names)
    if model.tie == "all":
        given["shared.weight"] = target
    else:
        given |= {"encoder.embed_tokens.weight": source, "decoder.embed_tokens.weight": target}
    given = {f"model.{name}": weight for name, weight in given.items()}
    given["final_logits_bias"] = own["output.bias"][None]
    if model.tie == "none":
        given[HEAD] = output
    config = {
        "architectures": ["MarianMTModel"],
        "d_model": model.width,
        "encoder_layers": model.encoder_layers,
        "decoder_layers": model.decoder_layers,
        "activation_function": model.activation,
        "max_position_embeddings": MAX_POSITIONS,
        "scale_embedding": True,
        "vocab_size": len(source),
        "decoder_vocab_size": len(target),
        "share_encoder_decoder_embeddings": model.tie == "all",
        "tie_word_embeddings": model.tie != "none",
        "dropout": model.dropout,
    }
    for stack in ("encoder", "decoder"):
        config |= {f"{stack}_attention_heads": model.heads, f"{stack}_ffn_dim": model.feed_forward}
    return config, given


def _with_sines_first(own: Weights, width: int) -> Weights:
    """Our sines and cosines alternate. No layer minds the order, if all have the same."""
    order = torch.arange(width).view(-1, 2).T.flatten()

    def reordered(name: str, weight: torch.Tensor) -> torch.Tensor:
        if re.search(r"\.(norm|output|narrow)\.", name):  # its results go into the residual stream
            return weight[order]
        return weight[:, order] if weight.dim() == 2 else weight

    return {name: reordered(name, weight) for name, weight in own.items()}
