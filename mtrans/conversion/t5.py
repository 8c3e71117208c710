"""T5 and Flan-T5, as our Transformer. Where they only scale otherwise, the weights are scaled."""

import logging
import re

import torch
from sentencepiece import SentencePieceProcessor

from mtrans.config.schema import ModelConfig
from mtrans.conversion.family import TABLES, Described, Weights, tables
from mtrans.conversion.repository import Repository
from mtrans.errors import UserError
from mtrans.languages import Direction, english_name, is_same, usual_code
from mtrans.model.variants.buckets import BUCKETS, FARTHEST
from mtrans.tokenizers.imported import Imported
from mtrans.tokenizers.tokenizer import Specials, Tokenizers

log = logging.getLogger(__name__)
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
    source, target, prompt = _task(repository, source, target)
    cutter = SentencePieceProcessor(model_proto=(proto := repository.sentencepiece("spiece.model")))
    # The table's further rows, which stood for the gaps of pretraining, are left out.
    subwords = cutter.id_to_piece(list(range(len(cutter))))
    pad, end = config.get("pad_token_id", 0), config.get("eos_token_id", 1)
    specials = Specials(cutter.unk_id(), pad, config.get("decoder_start_token_id", pad), end)
    tokenizers = Tokenizers(*(Imported.of(proto, subwords, specials) for _ in range(2)))
    direction = Direction(usual_code(source), usual_code(target), cutter.encode(prompt))
    return Described(direction, model, tokenizers)


def _task(repository: Repository, source: str | None, target: str | None) -> tuple[str, str, str]:
    """The languages, and the words that ask the model for them."""
    tasks = {
        (found[1], found[2]): task["prefix"]
        for name, task in (repository.config.get("task_specific_params") or {}).items()
        if (found := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
    }
    if not tasks:
        tasks = _USUAL_TASKS
        if "flan" not in f"{repository.name} {repository.config.get('_name_or_path')}".lower():
            log.warning(
                f"{repository.name} names no translation task, so it is asked as T5 was. If it "
                "was only pre-trained, fine-tune it before you translate."
            )
    fitting = [(s, t) for s, t in tasks if is_same(source or s, s) and is_same(target or t, t)]
    if len(fitting) != 1:
        offered = ", ".join(" to ".join(pair) for pair in tasks)
        raise UserError(f"{repository.name} translates {offered}. Choose one with --from and --to.")
    return source or fitting[0][0], target or fitting[0][1], tasks[fitting[0]]


def weights(repository: Repository, model: ModelConfig) -> Weights:
    given, config = repository.weights(), repository.config
    shrink = model.width**-0.5
    source, target, output = tables(repository, given)
    if config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)):
        output = output * shrink
    # Our model scales embeddings up, and T5 does not.
    own = dict(zip(TABLES, (source * shrink, target * shrink, output), strict=True))

    def attention(ours: str, theirs: str) -> None:
        query, key, value, output = (given[f"{theirs}.{name}.weight"] for name in "qkvo")
        own[f"{ours}.query.weight"] = query * config["d_kv"] ** 0.5  # T5 has no 1/√d
        own[f"{ours}.key_value.weight"] = torch.cat([key, value])
        own[f"{ours}.output.weight"] = output

    for stack, layers in (("encoder", model.encoder_layers), ("decoder", model.decoder_layers)):
        first = f"{stack}.block.0.layer.0.SelfAttention"
        own[f"{stack}.positions.table"] = given[f"{first}.relative_attention_bias.weight"]
        own[f"{stack}.norm.weight"] = given[f"{stack}.final_layer_norm.weight"]
        last = 2 if stack == "decoder" else 1  # of a layer's sublayers
        for i in range(layers):
            ours, theirs = f"{stack}.layers.{i}", f"{stack}.block.{i}.layer"
            attention(f"{ours}.self_attention", f"{theirs}.0.SelfAttention")
            if stack == "decoder":
                attention(f"{ours}.cross_attention", f"{theirs}.1.EncDecAttention")
            dense = f"{theirs}.{last}.DenseReluDense"
            halves = ["wi"] if model.activation == "relu" else ["wi_0", "wi_1"]
            widen = torch.cat([given[f"{dense}.{half}.weight"] for half in halves])
            own[f"{ours}.feed_forward.widen.weight"] = widen
            own[f"{ours}.feed_forward.narrow.weight"] = given[f"{dense}.wo.weight"]
            for j in range(last + 1):
                own[f"{ours}.residuals.{j}.norm.weight"] = given[f"{theirs}.{j}.layer_norm.weight"]
    return own
