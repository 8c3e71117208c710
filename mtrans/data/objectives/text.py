"""What the objectives share: each turns a sentence into a source and a target, batch by batch."""

from abc import ABC, abstractmethod
from itertools import chain, count

import numpy as np

from mtrans.config.schema import TrainingConfig
from mtrans.data.arrays import Corpus, IdPair, Sentences
from mtrans.data.batching import Plan
from mtrans.data.planning import Pairs
from mtrans.tokenizers.tokenizer import Tokenizer, ids_of_placeholders


class TextBatches(Pairs, ABC):
    plan = Plan
    trains_decoder = True

    def __init__(self, text: Sentences, tokenizer: Tokenizer, config: TrainingConfig) -> None:
        super().__init__(Corpus(text, text), tokenizer.specials, config)
        *self.for_words, self.for_tags = chain(*ids_of_placeholders(tokenizer))

    @abstractmethod
    def example(self, ids: np.ndarray, random: np.random.Generator) -> IdPair:
        """Of a sentence of two tokens or more. Neither side may be longer than the sentence."""

    def next(self) -> Plan:
        # The place counts on through the epochs, so each has new noise, and a resumed run the same.
        random = np.random.default_rng([self._config.seed, 2, *self.place])
        clean, numbers = super().next(), count()
        examples = [self.example(clean.corpus.target[i], random) for i in chain(*clean.rows)]
        rows = [[next(numbers) for _ in row] for row in clean.rows]
        return self.plan(Corpus.of(examples), rows, clean.specials, clean.length)

    def how_many(self, ids: np.ndarray, random: np.random.Generator) -> int:
        """Tokens to hide: the share `noise` on average, but at least one and never all."""
        share = self._config.noise * len(ids)
        return min(max(int(share + random.random()), 1), len(ids) - 1)
