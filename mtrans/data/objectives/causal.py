"""GPT's objective: write the sentence, token by token, from no source (Radford et al. 2018)."""

import numpy as np

from mtrans.data.arrays import IdPair
from mtrans.data.objectives.text import TextBatches


class Causal(TextBatches):
    def example(self, ids: np.ndarray, random: np.random.Generator) -> IdPair:
        return [], ids.tolist()
