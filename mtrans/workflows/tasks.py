"""What a run learns, translation or a pre-training objective: its model, batches and validation."""

from pathlib import Path
from typing import NamedTuple

from mtrans.config import kinds
from mtrans.config.schema import Config
from mtrans.data import held_out, prepared
from mtrans.data.arrays import Corpus, Sentences
from mtrans.data.planning import BatchSource, Pairs
from mtrans.model.transformer import Transformer
from mtrans.model.variants.encoder_only import EncoderOnly
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.training.validation import MOST_TOKENS, SAMPLES, LossValidator, Validator, Validators

_SAMPLE_LINES = 200


class Task(NamedTuple):
    model: Transformer
    batches: BatchSource
    targets: Sentences  # from which the labels come
    validators: Validators


def task_for(
    model: Transformer, tokenizers: Tokenizers, config: Config, data: Path, max_length: int
) -> Task:
    if config.data.mono:
        return _pretraining(model, tokenizers, config, data)
    return _translation(model, tokenizers, config, data, max_length)


def _translation(
    model: Transformer, tokenizers: Tokenizers, config: Config, data: Path, max_length: int
) -> Task:
    corpus = Corpus.load(data / prepared.TRAIN)
    sources, references = held_out.read_split(data / prepared.SPLITS, "val")

    def validator(lines: slice) -> Validator:
        return Validator(model, tokenizers, config, max_length, (sources[lines], references[lines]))

    batches = Pairs(corpus, tokenizers.specials, config.training)
    return Task(model, batches, corpus.target, Validators(*map(validator, _parts(len(sources)))))


def _pretraining(model: Transformer, tokenizers: Tokenizers, config: Config, data: Path) -> Task:
    kind = kinds.objective(config.training.objective)
    text, val = (Corpus.load(data / name).target for name in (prepared.TEXT, prepared.TEXT_VAL))
    if not kind.trains_decoder:
        model = EncoderOnly(model, config.model, tokenizers.sizes)

    # The same noise at every validation and for every seed, so that losses can be compared.
    fixed = {"seed": 0, "batching": "padded", "batch_tokens": MOST_TOKENS}
    unseen, plans = kind(val, tokenizers.target, config.training.model_copy(update=fixed)), []
    while unseen.epoch == 0:
        plans.append(unseen.next())
    validators = (LossValidator(model, plans[part]) for part in _parts(len(val)))
    batches = kind(text, tokenizers.target, config.training)
    return Task(model, batches, text, Validators(*validators))


def _parts(lines: int) -> list[slice]:
    """Of a validation set, in the order of Validators."""
    return [slice(None), slice(None, None, max(1, lines // _SAMPLE_LINES)), slice(SAMPLES)]
