from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch

from mtrans import metrics
from mtrans.config.schema import DecodingConfig
from mtrans.data.arrays import Corpus
from mtrans.data.batching import Plan
from mtrans.data.encoding import encode_pairs, prefixed
from mtrans.data.planning import bucket
from mtrans.languages import Direction
from mtrans.model.transformer import Transformer
from mtrans.store.scores import as_notes, merged_notes
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.training.loss import cross_entropy
from mtrans.training.runtime import Runtime
from mtrans.translation.engines.matmul import packed_for_now
from mtrans.translation.engines.pytorch import TorchEngine
from mtrans.translation.scoring import GREEDY, scored
from mtrans.translation.translator import Translator

SAMPLES = 2  # lines that are shown
MOST_TOKENS = 512  # in a batch: all of its logits are held at once, which training avoids


class Sample(NamedTuple):
    source: str
    translation: str


@dataclass(frozen=True)
class Validation:
    loss: float  # a token, without label smoothing
    bleu: float | None  # of greedy translations
    samples: list[Sample]
    notes: dict[str, Any] | None = None  # to be saved with the weights that were scored
    directions: Mapping[str, "Validation"] = field(default_factory=dict)  # of which it is the mean


class LossValidator:
    """All that pre-training needs, for it translates nothing."""

    def __init__(self, model: Transformer, plans: list[Plan]) -> None:
        self._model, self._plans = model, plans
        self.tokens = sum(plan.target_tokens for plan in plans)

    def __call__(self) -> Validation:
        self._model.eval()
        try:
            with packed_for_now(self._model):
                return self._measure()
        finally:
            self._model.train()

    def _measure(self) -> Validation:
        return Validation(self._loss(), bleu=None, samples=[])

    @torch.no_grad()
    def _loss(self) -> float:
        send = Runtime(next(self._model.parameters()).device).send
        batches = (send(plan.batch()) for plan in self._plans)
        losses = (cross_entropy(self._model(s, t), labels, 0) for s, t, labels in batches)
        # As numbers: small tensors left between the freed logits would fragment the heap.
        return sum(loss.item() for loss in losses) / self.tokens


class Validator(LossValidator):
    def __init__(
        self,
        model: Transformer,
        tokenizers: Tokenizers,
        direction: Direction,
        decoding: DecodingConfig,
        max_length: int,
        sources: list[str],
        references: list[str],
    ) -> None:
        self._sources, self._references = sources, references
        engine = TorchEngine(tokenizers.specials, model)
        self._translator = Translator(engine, tokenizers, direction, decoding, max_length)
        # BLEU covers every pair, however long. The loss covers as much of each as fits.
        ids = encode_pairs(zip(sources, references, strict=True), tokenizers)
        corpus = Corpus.of(prefixed(((s[:max_length], t[:max_length]) for s, t in ids), direction))
        groups = bucket(corpus, np.arange(len(ids)), MOST_TOKENS)
        plans = [Plan(corpus, [[pair] for pair in g], tokenizers.specials) for g in groups]
        super().__init__(model, plans)

    def _measure(self) -> Validation:
        translations, counts = scored(self._translator, self._sources, self._references, **GREEDY)
        notes = as_notes(counts, self._sources, self._references)
        samples = list(map(Sample, self._sources[:SAMPLES], translations))
        return Validation(self._loss(), metrics.bleu_of_counts(counts), samples, notes)


class EachDirection(LossValidator):
    """All count alike, however many pairs they have."""

    def __init__(self, validators: Mapping[str, LossValidator]) -> None:
        self._validators = validators
        self.tokens = sum(validator.tokens for validator in validators.values())

    def __call__(self) -> Validation:
        found = {name: validator() for name, validator in self._validators.items()}
        results = found.values()
        return Validation(
            fmean(result.loss for result in results),
            fmean(result.bleu or 0.0 for result in results),
            [sample for result in results for sample in result.samples[:1]],
            merged_notes(result.notes or {} for result in results),
            found,
        )


class Validators(NamedTuple):
    whole: LossValidator  # which chooses the weights
    sample: LossValidator  # quicker, for the curves
    glimpse: LossValidator  # just the lines that are shown
