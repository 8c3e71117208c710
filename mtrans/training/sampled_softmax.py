"""A softmax over the batch's own labels and a random few other subwords (Jean et al. 2015).

In a small model, the output layer over the whole vocabulary is half of the work.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mtrans.data.arrays import Sentences
from mtrans.data.batching import IGNORED
from mtrans.training.generator import generator

_MOST_COUNTED = 10_000_000


class Candidates(NamedTuple):
    subwords: Tensor  # (C,)
    offsets: Tensor  # (C,), added to the logits
    labels: Tensor  # as places in `subwords`


class Sampler:
    def __init__(self, targets: Sentences, vocab_size: int, samples: int) -> None:
        roots = np.sqrt(np.bincount(targets.ids[:_MOST_COUNTED], minlength=vocab_size) + 1)
        self.chances = np.minimum(1, samples * roots / roots.sum())

    def draw(self, labels: Tensor) -> Candidates:
        chances, given = self.chances.copy(), labels.numpy()
        chances[given[given != IGNORED]] = 1
        drawn = generator.random.random(len(chances)) < chances
        # A subword with one chance in ten stands for ten, so the softmax's sum is right on average.
        offsets = -np.log(chances[drawn], dtype=np.float32)
        places = np.where(given == IGNORED, IGNORED, (drawn.cumsum() - 1)[given.clip(0)])
        return Candidates(*map(torch.from_numpy, (np.flatnonzero(drawn), offsets, places)))
