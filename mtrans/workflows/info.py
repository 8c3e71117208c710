"""What a model folder holds, and what its model sees of a text."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtrans import files
from mtrans.config.schema import DataConfig, ModelConfig
from mtrans.config.showing import shown
from mtrans.data.held_out import read_splits
from mtrans.data.prepared import Prepared
from mtrans.errors import UserError
from mtrans.languages import listed
from mtrans.lines import refuse_long_lines
from mtrans.segments.fragment import Fragment
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import count_parameters
from mtrans.tokenizers.chunker import Chunker
from mtrans.tokenizers.tokenizer import PLACEHOLDERS, SHOWN

Fact = tuple[str, str]
_SHAPE = {"width", "heads", "feed_forward", "encoder_layers", "decoder_layers"}
_PARTS = {"positions", "norm", "activation", "tie"}


@dataclass(frozen=True)
class Info:
    facts: list[Fact]  # a label may come again

    def __str__(self) -> str:
        return "\n".join(f"{label:12}{text}" for label, text in self.facts)


def info(
    model: str | Path,
    *,
    tokenize: str | None = None,
    source: str | None = None,
    target: str | None = None,
) -> Info:
    """With `tokenize`, only what the model sees of that text."""
    saved = SavedModel.load(model)
    if tokenize is not None:
        return Info(list(_seen(saved.one(source, target), tokenize)))
    saved.each(
        source, target
    )  # the facts are of the whole folder, but a wrong language is an error
    return Info([*_model(saved), *_data(saved), *_training(saved), *_scores(saved)])


def _model(saved: SavedModel) -> Iterator[Fact]:
    config, shape, tokenizers = saved.config, saved.config.model, saved.tokenizers
    yield "Languages", listed(saved.directions)
    if saved.manifest.origin:
        yield "Origin", str(saved.manifest.origin)
    layers = f"{shape.encoder_layers} encoder and {shape.decoder_layers} decoder layers"
    if not shape.has_encoder:
        layers = f"{shape.encoder_layers + shape.decoder_layers} layers in one stack"
    sizes = f"width {shape.width}, {shape.heads} heads, feed-forward {shape.feed_forward}"
    yield "Shape", f"{layers}, {sizes}"
    usual = ModelConfig().model_dump(exclude=_PARTS)
    own = shape.model_dump(exclude=_SHAPE).items()
    yield "Parts", ", ".join(f"{k}={shown(v)}" for k, v in own if k in _PARTS or v != usual[k])
    if edits := saved.manifest.edits + saved.manifest.training_edits:
        yield "Edits", ", ".join(edits)
    yield "Parameters", f"{count_parameters(saved.folder.weights):,}"
    source, target = tokenizers.sizes
    is_joint = tokenizers.source.subwords == tokenizers.target.subwords
    subwords = f"{source:,} for both languages" if is_joint else f"{source:,} and {target:,}"
    yield "Vocabulary", f"{config.tokenizer.kind}, {subwords}"
    yield "Longest", f"{saved.manifest.max_length:,} tokens; a longer sentence goes in parts"
    if saved.folder.export.exists():
        yield "Export", saved.folder.export_problem() or str(saved.folder.export)


def _data(saved: SavedModel) -> Iterator[Fact]:
    if saved.config.training:
        data = saved.folder.read_config().data.model_dump()
        keys = [key for key in ("corpus", *DataConfig.FILE_KEYS) if data[key]]
        yield from (("Data", f"{key}: {shown(data[key])}") for key in keys)
    sizes = {}
    with suppress(OSError):  # only the cache knows the size of the training set
        made = saved.manifest.prepared or saved.manifest.data
        pairs = Prepared.load(files.cache_dir() / "prepared" / made).pairs
        sizes = {name: size for name, size in pairs.items() if name.partition(".")[0] == "train"}
    sizes |= saved.manifest.splits or {n: len(s[0]) for n, s in read_splits(saved.splits).items()}
    if sizes:
        yield "Pairs", ", ".join(f"{name} {size:,}" for name, size in sizes.items())


def _training(saved: SavedModel) -> Iterator[Fact]:
    if not saved.config.training:
        return
    manifest, config = saved.manifest, saved.folder.read_config().training
    start = "from another model" if manifest.parent_sha256 else "from scratch"
    state = "finished" if manifest.finished else "not finished"
    recipe = f"{config.optimizer}, {manifest.precision}, seed {config.seed}"
    yield "Training", f"{config.objective}, {start}, {recipe}; {state}"


def _scores(saved: SavedModel) -> Iterator[Fact]:
    history = saved.history()
    if steps := [line for line in history if "target_tokens" in line]:
        work = f"{steps[-1]['step']:,} steps, {steps[-1]['target_tokens']:,} target tokens"
        yield "Trained", f"{work}, {history[-1]['seconds'] / 60:.1f} minutes"
    if (parent := saved.manifest.parent_sha256) and parent == files.sha256(saved.folder.weights):
        yield "Validation", "no better than the parent's, whose weights were kept"
    elif scored := [
        (
            line.get(f"{kind}_bleu"),
            line[f"{kind}_loss"],
            f"{when} step {line['step']:,}{_each(line, kind)}",
        )
        for line in history
        for kind, when in (("val", "at"), ("mean", "of the mean of the weights up to"))
        if line.get(f"{kind}_loss") is not None
    ]:
        bleu, loss, when = max(scored, key=lambda each: (each[0] or 0, -each[1]))
        shown = "" if bleu is None else f"greedy BLEU {bleu:.2f}, "
        yield "Validation", f"{shown}loss {loss:.3f} nats a token, {when}"


def _each(line: dict[str, Any], kind: str) -> str:
    start = f"{kind}_bleu."
    own = [f"{key.removeprefix(start)} {n:.2f}" for key, n in line.items() if key.startswith(start)]
    return f"; BLEU by direction: {', '.join(own)}" if own else ""


def _seen(saved: SavedModel, text: str) -> Iterator[Fact]:
    tokenizer, lines = saved.tokenizers.source, text.splitlines()
    refuse_long_lines(lines, "--tokenize", 0)
    chunker = Chunker(saved.tokenizers, saved.direction, saved.manifest.max_length)
    chunks = [chunk for line in lines for chunk in chunker.cut(Fragment.of([line])) if chunk.ids]
    if not chunks:
        raise UserError("The text has no words to translate, so the model sees none of it.")
    for chunk in chunks:
        ids = [*saved.direction.source_prefix, *chunk.ids, tokenizer.specials.end]
        yield "Tokens", " ".join(tokenizer.subwords[i] for i in ids).translate(SHOWN)
        yield "Ids", " ".join(map(str, ids))
        shown = {its: its.translate(SHOWN) for its in PLACEHOLDERS} | chunk.masking.shown_as
        kept = [
            f"{shown[its]} {text}"
            for its, text in chunk.masking.masked_texts()
            if shown[its] != text
        ]
        lead, tail = (chunk.source.with_text(edge).restored() for edge in (chunk.lead, chunk.tail))
        if kept := [*filter(None, (lead.strip(), *kept, tail.strip()))]:
            yield "Kept aside", ", ".join(kept)
