from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from mtrans import metrics
from mtrans.config.schema import Config
from mtrans.data.arrays import Corpus
from mtrans.data.batching import bucket, make_batch, target_tokens
from mtrans.data.encoding import encode_pairs
from mtrans.model.transformer import Transformer
from mtrans.text.tokenizer import Tokenizers
from mtrans.training.loss import Objective
from mtrans.translation.engines.pytorch import TorchEngine
from mtrans.translation.translator import Translator

_SAMPLES = 2
_MOST_TOKENS = 512  # in a batch: all of its logits are held at once, which training avoids


class Sample(NamedTuple):
    source: str
    translation: str


@dataclass(frozen=True)
class Validation:
    loss: float  # a token, without label smoothing
    bleu: float  # of greedy translations
    samples: list[Sample]


class Validator:
    def __init__(
        self,
        model: Transformer,
        tokenizers: Tokenizers,
        config: Config,
        max_length: int,
        texts: tuple[list[str], list[str]],
    ) -> None:
        self._model = model
        self._language = config.data.target
        self._sources, self._references = texts
        self._translator = Translator(TorchEngine(model), tokenizers, config, max_length)
        # BLEU covers every pair, however long. The loss covers as much of each as fits.
        ids = encode_pairs(zip(*texts, strict=True), tokenizers)
        self._corpus = Corpus.of([(s[:max_length], t[:max_length]) for s, t in ids])
        batch_tokens = min(config.training.batch_tokens, _MOST_TOKENS)
        groups = bucket(self._corpus, np.arange(len(ids)), batch_tokens)
        self._plans = [[[pair] for pair in group] for group in groups]
        self.tokens = sum(target_tokens(self._corpus, plan) for plan in self._plans)

    def __call__(self) -> Validation:
        self._model.eval()
        try:
            (found,) = self._translator.stream([self._sources], warn=False, beam=1, sample=False)
            loss = self._loss()
        finally:
            self._model.train()
        translations = [best.text for (best,) in found]
        samples = list(map(Sample, self._sources[:_SAMPLES], translations))
        return Validation(
            loss, metrics.bleu(translations, self._references, self._language), samples
        )

    @torch.no_grad()
    def _loss(self) -> float:
        objective, device = Objective(self._model, smoothing=0), self._model.output.weight.device
        batches = (make_batch(self._corpus, plan) for plan in self._plans)
        losses = (objective(*(torch.from_numpy(a).to(device) for a in batch)) for batch in batches)
        # As numbers: small tensors left between the freed logits would fragment the heap.
        return sum(loss.item() for loss in losses) / self.tokens
