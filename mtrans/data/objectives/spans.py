"""T5's objective: the decoder writes the spans that were cut from the source (Raffel et al. 2020).

source  A ⟨1⟩ runs on ⟨2⟩ .
target  ⟨1⟩ big dog ⟨2⟩ the grass

The sentinels are the placeholders that mask inlines in translation.
"""

import numpy as np

from mtrans.data.arrays import IdPair
from mtrans.data.objectives.text import TextBatches

_MEAN_SPAN = 3


class Spans(TextBatches):
    def example(self, ids: np.ndarray, random: np.random.Generator) -> IdPair:
        sentinels, hidden = self.for_words, self.how_many(ids, random)
        kept = len(ids) - hidden
        spans = min(max(round(hidden / _MEAN_SPAN), 1), kept, len(sentinels))
        # Where the hidden tokens divide into spans, and how many kept ones come before each span.
        cuts = [0, *sorted(random.permutation(hidden - 1)[: spans - 1] + 1), hidden]
        gaps = sorted(random.permutation(kept + 1)[:spans])

        source, target = ids.tolist(), list[int]()
        for i in reversed(range(spans)):  # from the end, so that the earlier places stay true
            span = slice(gaps[i] + cuts[i], gaps[i] + cuts[i + 1])
            target[:0] = sentinels[i], *source[span]
            source[span] = [sentinels[i]]
        return source, target
