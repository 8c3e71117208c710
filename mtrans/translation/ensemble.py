"""Several models as one: each token's probability is the mean of theirs."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from mtrans.model.cache import Cache
from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer


@dataclass
class Caches:
    each: list[Cache]

    def select_beams(self, rows: Tensor) -> None:
        for cache in self.each:
            cache.select_beams(rows)

    def select_sentences(self, sentences: Tensor) -> None:
        for cache in self.each:
            cache.select_sentences(sentences)


@dataclass
class Ensemble:
    models: Sequence[Transformer]

    def encode(self, source: Rows) -> Caches:
        return Caches([model.encode(source) for model in self.models])

    def step(self, last: Tensor, cache: Caches) -> Tensor:
        pairs = zip(self.models, cache.each, strict=True)
        probs = torch.stack([model.step(last, own).softmax(dim=1) for model, own in pairs])
        return probs.mean(dim=0).clamp_(min=1e-37).log_()  # (models, B, V) -> (B, V)
