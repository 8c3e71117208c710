"""The twin of the objective for a CPU: the output layer and the loss in one, with no logits kept.

With R-Drop, each token comes twice, in neighbouring rows.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.data.batching import IGNORED
from mtrans.model.masks import Rows
from mtrans.speed.kernels import functions
from mtrans.speed.kernels.matmul import COLUMNS
from mtrans.training.loss import Objective

SoftmaxGradients = Callable[..., tuple[Tensor, Tensor, Tensor]]
_CACHED_ROWS = 256


class SparseEmbedding(nn.Embedding):
    """A batch touches few of the rows. The threads' sum makes the gradient dense again."""

    def forward(self, input: Tensor) -> Tensor:
        options = self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq
        return F.embedding(input, self.weight, *options, sparse=not self.scale_grad_by_freq)


class FusedObjective(Objective):
    def forward(self, source: Rows, target: Rows, labels: Tensor) -> Tensor:
        model: Any = self.model
        states, passes = model.states(*self.passes(source, target)), 2 if self.r_drop else 1
        states = states.reshape(passes, -1, states.size(-1)).transpose(0, 1).flatten(0, 1)  # (N, D)
        labels = labels.flatten().repeat_interleave(passes)
        if not (real := labels != IGNORED).all():
            states, labels = states[real], labels[real]
        weight = model.output.weight
        if self.sampler:
            subwords, offsets, labels = self.sampler.draw(labels)
            is_sparse = isinstance(getattr(model.decoder, "embedding", None), SparseEmbedding)
            weight = F.embedding(subwords, weight, sparse=is_sparse)  # (V, D) -> (C, D)
        else:
            subwords, offsets = torch.arange(len(weight)), torch.zeros(len(weight))
        if model.output.bias is not None:  # which is frozen, or there would be no twin
            offsets = offsets + model.output.bias[subwords]
        settings = self.smoothing, self.r_drop, self.gradients(states.size(1))
        return FusedLoss.apply(states.float(), weight, labels, offsets, *settings) / passes

    def gradients(self, width: int) -> SoftmaxGradients:
        return softmax_gradients


class Bf16Objective(FusedObjective):
    precision = "bf16"

    def gradients(self, width: int) -> SoftmaxGradients:
        in_kernel = partial(functions.softmax_gradients, precision=self.precision)
        return softmax_gradients if width % COLUMNS else in_kernel


class Int16Objective(Bf16Objective):
    precision = "int16"


def softmax_gradients(
    states: Tensor, weight: Tensor, offsets: Tensor, labels: Tensor, eps: float, r_drop: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The labels' probabilities, and what p - (1-ε) onehot(label) sends to `states` and `weight`.

    It takes a few rows of logits at a time, while they are cached.
    """
    label_probs, states_grad = torch.empty(len(labels), 1), torch.empty_like(states)
    weight_grad = torch.zeros_like(weight)
    for start in range(0, len(labels), _CACHED_ROWS):
        rows = slice(start, start + _CACHED_ROWS)
        logits, places = torch.addmm(offsets, states[rows], weight.T), labels[rows, None]
        grad = torch.softmax(logits, dim=1, out=logits)  # (rows, V)
        label_probs[rows] = grad.gather(1, places)
        if r_drop:
            grad.lerp_(grad.unflatten(0, (-1, 2)).flip(1).flatten(0, 1), -r_drop)
        grad.scatter_(1, places, grad.gather(1, places) - (1 - eps))
        states_grad[rows] = grad @ weight
        weight_grad.addmm_(grad.T, states[rows])
    return label_probs[:, 0], states_grad, weight_grad


class FusedLoss(torch.autograd.Function):
    """Takes the gradients along with the loss, so that the logits need not be kept.

    With p = softmax(logits), the gradient of the logits is p - (1-ε) onehot(label) - ε/V. The
    last term is the same everywhere, so it is applied to the results and not to the logits.
    """

    @staticmethod
    def forward(
        context: Any,
        states: Tensor,
        weight: Tensor,
        labels: Tensor,
        offsets: Tensor,
        eps: float,
        r_drop: float,
        gradients: SoftmaxGradients,
    ) -> Tensor:
        label_probs, states_grad, weight_grad = gradients(
            states, weight, offsets, labels, eps, r_drop
        )
        mean_row = weight.mean(dim=0)
        weight_grad -= eps / len(weight) * states.sum(dim=0)
        context.save_for_backward(states_grad - eps * mean_row, weight_grad)
        # The smoothed loss is the plain one, plus ε times the label's logit less the mean logit.
        surprise = -label_probs.clamp(min=1e-37).log().sum()
        leads = (states * (weight[labels] - mean_row)).sum(dim=1) + offsets[labels] - offsets.mean()
        return surprise + eps * leads.sum()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        states_grad, weight_grad = context.saved_tensors
        return states_grad * outer[0], weight_grad * outer[0], *[None] * 5
