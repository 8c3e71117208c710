"""The objective's twin for a CPU: the output layer and the loss in one, with no logits kept."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.data.batching import IGNORED
from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.model.variants.encoder_only import EncoderOnly
from mtrans.speed.kernels.functions import FusedLoss
from mtrans.speed.kernels.operands import COLUMNS
from mtrans.training.loss import Objective
from mtrans.training.sampled_softmax import Candidates


def fits(model: Any) -> bool:
    """The kernel gives the output layer's bias no gradient."""
    if type(model) not in (Transformer, EncoderOnly) or type(model.output) is not nn.Linear:
        return False
    return model.output.bias is None or not model.output.bias.requires_grad


def candidates(objective: Any, labels: Tensor) -> Candidates:
    """Those of the sampled softmax, or else all subwords. Their offsets include the bias."""
    size, bias = len(objective.model.output.weight), objective.model.output.bias
    if objective.sampler:
        found = objective.sampler.draw(labels)
    else:
        found = Candidates(torch.arange(size), torch.zeros(size), labels)
    return found if bias is None else found._replace(offsets=found.offsets + bias[found.subwords])


def labelled(labels: Tensor, passes: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the states that have a label, with a token's passes side by side, and theirs."""
    rows = np.flatnonzero((flat := labels.numpy().ravel()) != IGNORED)
    return (rows[:, None] + len(flat) * np.arange(passes)).ravel(), flat[rows].repeat(passes)


class SparseEmbedding(nn.Embedding):
    """A batch touches few of the rows. The threads' sum makes the gradient dense again."""

    def forward(self, input: Tensor) -> Tensor:
        options = self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq
        return F.embedding(input, self.weight, *options, sparse=not self.scale_grad_by_freq)


class FusedObjective(Objective):
    precision = "fp32"

    def forward(self, source: Rows, target: Rows, labels: Tensor) -> Tensor:
        model: Any = self.model
        states, passes = model.states(*self.passes(source, target)), 2 if self.r_drop else 1
        (subwords, offsets, labels), weight = candidates(self, labels), model.output.weight
        if self.sampler:
            is_sparse = isinstance(getattr(model.decoder, "embedding", None), SparseEmbedding)
            weight = F.embedding(subwords, weight, sparse=is_sparse)  # (V, D) -> (C, D)
        if spare := -weight.size(1) % COLUMNS:
            states, weight = F.pad(states, (0, spare)), F.pad(weight, (0, spare))
        settings = *labelled(labels, passes), self.smoothing, self.r_drop, self.precision
        return FusedLoss.apply(states, weight, offsets, *settings) / passes


class Bf16Objective(FusedObjective):
    precision = "bf16"


class Int16Objective(FusedObjective):
    precision = "int16"
