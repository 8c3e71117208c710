"""Marian's models, such as opus-mt, as our Transformer."""

import re

import torch

from mtrans.config.schema import ModelConfig
from mtrans.conversion.family import TABLES, Described, Weights, tables
from mtrans.conversion.repository import Repository
from mtrans.errors import UserError
from mtrans.languages import Direction, Language, is_code, matching, usual_code
from mtrans.tokenizers.imported import Imported
from mtrans.tokenizers.tokenizer import Specials, Tokenizers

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
    notes = (
        repository.json("tokenizer_config.json") if repository.has("tokenizer_config.json") else {}
    )
    files = "vocab.json", "target_vocab.json" if notes.get("separate_vocabs") else "vocab.json"
    sides = [_subwords(repository, file) for file in files]
    labels = {
        found[1]: i for i, subword in enumerate(sides[0]) if (found := _LABEL.fullmatch(subword))
    }
    source = _language(
        repository, "--from", source, _languages(repository, notes.get("source_lang"))
    )
    targets = list(labels) or _languages(repository, notes.get("target_lang"))
    target = _language(repository, "--to", target, targets)
    prefix = [labels[_label_for(target, [*labels])]] if labels else []

    end, pad, start = (config[f"{role}_token_id"] for role in ("eos", "pad", "decoder_start"))
    if sides[0][end] != sides[1][end] or pad >= min(map(len, sides)):
        raise repository.unsupported("other special tokens on each side")
    tokenizers = (
        Imported.of(
            repository.sentencepiece(file), own, Specials(own.index("<unk>"), pad, start, end)
        )
        for file, own in zip(("source.spm", "target.spm"), sides, strict=True)
    )
    direction = Direction(usual_code(source), usual_code(target), prefix)
    return Described(direction, model, Tokenizers(*tokenizers))


def _label_for(target: str, labels: list[str]) -> str:
    """Most Chinese was labelled cmn_Hans, and only what was in no clear script cmn."""
    if target in labels:
        return target
    wanted, fitting = Language.of(target), [labels[i] for i in matching(target, labels)]
    usual = (label for label in fitting if Language.of(label).variety == {wanted.usual_script})
    return fitting[0] if wanted.variety else next(usual, fitting[0])


def _subwords(repository: Repository, file: str) -> list[str]:
    by_id = {i: subword for subword, i in repository.json(file).items()}
    return [by_id.get(i, f"<unused{i}>") for i in range(max(by_id) + 1)]


def _languages(repository: Repository, named: str | None) -> list[str]:
    """For a group, such as "mul" or "ROMANCE", only the card can tell. It may be silent too."""
    codes = (named or "").split("+")
    if all(map(is_code, codes)):
        return codes
    listed = repository.card.get("language")
    return list(filter(is_code, listed)) if isinstance(listed, list) else []


def _language(repository: Repository, option: str, asked: str | None, offered: list[str]) -> str:
    if not asked and len(offered) == 1:
        return offered[0]
    asked = asked and asked.strip("<>")
    if asked and (matching(asked, offered) if offered else is_code(asked)):
        return asked
    way = f"translate{'s' * (not asked)} {option[2:]}"
    if offered:
        fault = f"cannot {way} {asked}" if asked else f"{way} several languages"
        raise UserError(f"{repository.name} {fault}. Give {option} one of: {', '.join(offered)}.")
    fault = (
        f"{asked} is not a language code"
        if asked
        else f"{repository.name} does not say what it {way}"
    )
    raise UserError(f"{fault}. Give {option} a code, such as de.")


def weights(repository: Repository, model: ModelConfig) -> Weights:
    given = {name.removeprefix("model."): t for name, t in repository.weights().items()}
    config = repository.config
    is_shared = config.get("share_encoder_decoder_embeddings", True)
    source, target, output = tables(repository, given, is_shared)
    shrink = 1 if config.get("scale_embedding") else model.width**-0.5  # ours always scales up
    own = dict(zip(TABLES, (source * shrink, target * shrink, output), strict=True))
    own["output.bias"] = given.get("final_logits_bias", torch.zeros(len(output))).flatten()

    def take(ours: str, *stacked: str) -> None:
        for kind in ("weight", "bias"):
            own[f"{ours}.{kind}"] = torch.cat([given[f"{name}.{kind}"] for name in stacked])

    for stack, layers in (("encoder", model.encoder_layers), ("decoder", model.decoder_layers)):
        attentions = {"self_attention": "self_attn"}
        attentions |= {"cross_attention": "encoder_attn"} if stack == "decoder" else {}
        for layer in (f"{stack}.layers.{i}" for i in range(layers)):
            for ours, name in attentions.items():
                theirs = f"{layer}.{name}"
                take(f"{layer}.{ours}.query", f"{theirs}.q_proj")
                take(f"{layer}.{ours}.key_value", f"{theirs}.k_proj", f"{theirs}.v_proj")
                take(f"{layer}.{ours}.output", f"{theirs}.out_proj")
            take(f"{layer}.feed_forward.widen", f"{layer}.fc1")
            take(f"{layer}.feed_forward.narrow", f"{layer}.fc2")
            for j, name in enumerate([*attentions.values(), "final"]):
                take(f"{layer}.residuals.{j}.norm", f"{layer}.{name}_layer_norm")
    return own
