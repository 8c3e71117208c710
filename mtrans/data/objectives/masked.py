"""BERT's objective: the encoder names hidden tokens, each in its own place (Devlin et al. 2019).

source  A  ⟨⟩   dog  ⟨⟩    on  grass
labels  -  big  -    runs  -   -
"""

import numpy as np

from mtrans.data.arrays import IdPair
from mtrans.data.batching import IGNORED, Batch, Plan, lay_out
from mtrans.data.objectives.text import TextBatches

_MASKED, _SWAPPED = 0.8, 0.1  # of the chosen tokens; the rest stay, so that none can be trusted


class MaskedPlan(Plan):
    """Its corpus's targets are the labels themselves, which stand under the source."""

    @property
    def target_tokens(self) -> int:
        return int((self.batch().labels != IGNORED).sum())

    def batch(self) -> Batch:
        source, target = (lay_out(s, self.rows, self.specials, self.length) for s in self.corpus)
        is_word = (source[1] > 0) & (source[0] != self.specials.end)
        return Batch(source, source, np.where(is_word, target[0], IGNORED))


class Masked(TextBatches):
    plan = MaskedPlan
    trains_decoder = False

    def example(self, ids: np.ndarray, random: np.random.Generator) -> IdPair:
        source, labels = ids.tolist(), [IGNORED] * len(ids)
        for place in random.permutation(len(ids))[: self.how_many(ids, random)]:
            labels[place], luck = source[place], random.random()
            if luck < _MASKED:
                source[place] = self.for_tags
            elif luck < _MASKED + _SWAPPED:
                text = self._corpus.target.ids
                source[place] = text[random.integers(len(text))]
        return source, labels
