"""T5 and Flan-T5, as our Transformer, and back. Where they scale otherwise, the weights make up."""

import logging
import re
from itertools import product
from typing import Any

from sentencepiece import SentencePieceProcessor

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
from mtrans.languages import Direction, english_name, is_same, usual_code
from mtrans.model.variants.buckets import BUCKETS, FARTHEST
from mtrans.tokenizers.imported import Imported
from mtrans.tokenizers.tokenizer import Specials, Tokenizers

log = logging.getLogger(__name__)
NAME = "T5"
NEEDS = {  # of a model that is to be written as one
    "positions": ["buckets"],
    "norm": ["pre"],
    "norm_kind": ["rms"],
    "activation": ["relu", "geglu", "swiglu"],
    "bias": [False],
    "output_bias": [False],
}
_ACTIVATIONS = {"relu": "relu", "gated-gelu": "geglu", "gated-silu": "swiglu"}
_FIXED = {"relative_attention_num_buckets": BUCKETS, "relative_attention_max_distance": FARTHEST}
_USUAL_TASKS = {  # the larger Flan-T5 models learnt them, but do not say so
    ("en", code): f"translate English to {english_name(code)}: " for code in ("de", "fr", "ro")
}


def describe(repository: Repository, source: str | None, target: str | None) -> Described:
    config = repository.config
    if (activation := config.get("feed_forward_proj", "relu")) not in _ACTIVATIONS:
        raise repository.unsupported(f"the activation {activation}")
    for key, usual in _FIXED.items():
        if config.get(key, usual) != usual:
            raise repository.unsupported(f"{key}={config[key]}")
    model = {
        "width": config["d_model"],
        "heads": config["num_heads"],
        "head_size": config["d_kv"],
        "feed_forward": config["d_ff"],
        "encoder_layers": config["num_layers"],
        "decoder_layers": config.get("num_decoder_layers") or config["num_layers"],
        "positions": "buckets",
        "norm": "pre",
        "norm_kind": "rms",
        "norm_epsilon": config.get("layer_norm_epsilon", 1e-6),
        "activation": _ACTIVATIONS[activation],
        "bias": False,
    }
    tasks, tokenizers = _tasks(repository, source, target), _tokenizers(repository)
    directions = [
        Direction(usual_code(one), usual_code(other), *tokenizers.source.encode([prompt]))
        for (one, other), prompt in tasks.items()
    ]
    return Described(directions, model, tokenizers)


def _tokenizers(repository: Repository) -> Tokenizers:
    if repository.has(marian_vocabulary.MODELS[0]):  # as in our own exports
        return marian_vocabulary.read(repository)
    cutter = SentencePieceProcessor(model_proto=(proto := repository.sentencepiece("spiece.model")))
    # The table's further rows, which stood for the gaps of pretraining, are left out.
    subwords, config = cutter.id_to_piece(list(range(len(cutter)))), repository.config
    pad, end = config.get("pad_token_id", 0), config.get("eos_token_id", 1)
    specials = Specials(cutter.unk_id(), pad, config.get("decoder_start_token_id", pad), end)
    return Tokenizers(*(Imported.of(proto, subwords, specials) for _ in range(2)))


def _tasks(
    repository: Repository, source: str | None, target: str | None
) -> dict[tuple[str, str], str]:
    """The words that ask the model for each pair of languages. By default, all that it has."""
    tasks = {
        (found[1], found[2]): task["prefix"]
        for name, task in (repository.config.get("task_specific_params") or {}).items()
        if (found := re.fullmatch(r"translation_([\w-]+)_to_([\w-]+)", name))
    }
    if not tasks:
        tasks = _USUAL_TASKS
        if "flan" not in f"{repository.name} {repository.config.get('_name_or_path')}".lower():
            log.warning(
                f"{repository.name} names no translation task, so it is asked as T5 was. If it "
                "was only pre-trained, fine-tune it before you translate."
            )
    chosen: dict[tuple[str, str], str] = {}
    for asked in product(
        *((codes or "").replace(" ", "").split(",") for codes in (source, target))
    ):
        one, other = asked
        if one and one == other and "," in f"{source}{target}":
            continue
        if not (
            own := [(s, t) for s, t in tasks if is_same(one or s, s) and is_same(other or t, t)]
        ):
            offered = ", ".join(" to ".join(pair) for pair in tasks)
            raise UserError(f"{repository.name} translates {offered}. Choose with --from and --to.")
        for s, t in sorted(own, key=lambda pair: pair != asked):
            chosen.setdefault((one or s, other or t), tasks[s, t])
    return chosen


def weights(repository: Repository, model: ModelConfig) -> Weights:
    given, config = repository.weights(), repository.config
    shrink = model.width**-0.5
    source, target, output = tables(repository, given)
    if config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)):
        output = output * shrink
    # Our model scales embeddings up, and T5 does not.
    own = dict(zip(TABLES, (source * shrink, target * shrink, output), strict=True))
    return own | _with_queries_scaled(stacked(given, _names(model)), config["d_kv"] ** 0.5)


def _with_queries_scaled(own: Weights, scale: float) -> Weights:
    """T5 has no 1/√d on its scores."""
    return {name: weight * scale if ".query." in name else weight for name, weight in own.items()}


def _names(model: ModelConfig) -> Names:
    modules, names = {}, {}
    for stack, layers in (("encoder", model.encoder_layers), ("decoder", model.decoder_layers)):
        first = f"{stack}.block.0.layer.0.SelfAttention"
        names[f"{stack}.positions.table"] = [f"{first}.relative_attention_bias.weight"]
        modules[f"{stack}.norm"] = [f"{stack}.final_layer_norm"]
        attentions = {"self_attention": "0.SelfAttention"}
        attentions |= {"cross_attention": "1.EncDecAttention"} if stack == "decoder" else {}
        halves = ["wi"] if model.activation == "relu" else ["wi_0", "wi_1"]
        for i in range(layers):
            ours, theirs = f"{stack}.layers.{i}", f"{stack}.block.{i}.layer"
            for attention, name in attentions.items():
                for part, letters in (("query", "q"), ("key_value", "kv"), ("output", "o")):
                    modules[f"{ours}.{attention}.{part}"] = [
                        f"{theirs}.{name}.{x}" for x in letters
                    ]
            dense = f"{theirs}.{len(attentions)}.DenseReluDense"
            modules[f"{ours}.feed_forward.widen"] = [f"{dense}.{half}" for half in halves]
            modules[f"{ours}.feed_forward.narrow"] = [f"{dense}.wo"]
            for j in range(len(attentions) + 1):
                modules[f"{ours}.residuals.{j}.norm"] = [f"{theirs}.{j}.layer_norm"]
    return names | {f"{ours}.weight": [f"{x}.weight" for x in its] for ours, its in modules.items()}


def exported(own: Weights, model: ModelConfig) -> tuple[dict[str, Any], Weights]:
    """A config and weights, as transformers has them."""
    head_size, scale = model.attention_width // model.heads, model.width**0.5
    source, target, output = (own[name] for name in TABLES)
    given = unstacked(_with_queries_scaled(own, head_size**-0.5), _names(model))
    given["shared.weight"] = target * scale
    if not source.equal(target):  # fine-tuning has parted them
        given["encoder.embed_tokens.weight"] = source * scale
    if model.tie != "all":
        given[HEAD] = output
    config = {
        "architectures": ["T5ForConditionalGeneration"],
        "d_model": model.width,
        "num_heads": model.heads,
        "d_kv": head_size,
        "d_ff": model.feed_forward,
        "num_layers": model.encoder_layers,
        "num_decoder_layers": model.decoder_layers,
        "layer_norm_epsilon": model.norm_epsilon,
        "feed_forward_proj": next(
            k for k, ours in _ACTIVATIONS.items() if ours == model.activation
        ),
        "vocab_size": len(target),
        "tie_word_embeddings": model.tie == "all",
        "dropout_rate": model.dropout,
    }
    return config | _FIXED, given
