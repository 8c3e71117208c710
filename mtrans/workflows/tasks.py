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
from mtrans.text.tokenizer import Tokenizers
from mtrans.training.validation import MOST_TOKENS, LossValidator, Validator

_SAMPLE_LINES = 200


class Task(NamedTuple):
    model: Transformer
    batches: BatchSource
    targets: Sentences  # from which the labels come
    validator: LossValidator
    sample: LossValidator  # quicker, for the curves


def translation(
    model: Transformer, tokenizers: Tokenizers, config: Config, data: Path, max_length: int
) -> Task:
    corpus = Corpus.load(data / prepared.TRAIN)
    sources, references = held_out.read_split(data / prepared.SPLITS, "val")

    def validator(every: int) -> Validator:
        texts = sources[::every], references[::every]
        return Validator(model, tokenizers, config, max_length, texts)

    batches = Pairs(corpus, tokenizers.specials, config.training)
    sample = validator(max(1, len(sources) // _SAMPLE_LINES))
    return Task(model, batches, corpus.target, validator(1), sample)


def pretraining(model: Transformer, tokenizers: Tokenizers, config: Config, data: Path) -> Task:
    kind = kinds.objective(config.training.objective)
    text, val = (Corpus.load(data / name).target for name in (prepared.TEXT, prepared.TEXT_VAL))
    if not kind.trains_decoder:
        model = EncoderOnly(model, config.model, tokenizers.sizes)

    # The same noise at every validation and for every seed, so that losses can be compared.
    fixed = {"seed": 0, "batching": "padded", "batch_tokens": MOST_TOKENS}
    unseen, plans = kind(val, tokenizers.target, config.training.model_copy(update=fixed)), []
    while unseen.epoch == 0:
        plans.append(unseen.next())
    sample = LossValidator(model, plans[:: max(1, len(val) // _SAMPLE_LINES)])
    batches = kind(text, tokenizers.target, config.training)
    return Task(model, batches, text, LossValidator(model, plans), sample)
