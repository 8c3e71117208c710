"""Label-smoothed cross-entropy, summed over the target tokens.

With `agreement` (R-Drop, Liang et al. 2021), each token comes twice, in neighbouring rows and
under different dropout, and each of the two also learns from the other's distribution. That adds
to the gradients but not to the loss that is reported.
"""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.text.tokenizer import PAD
from mtrans.training.sampled_softmax import Sampler

SoftmaxGradients = Callable[..., tuple[Tensor, Tensor, Tensor]]
_CACHED_ROWS = 256


def plain_loss(
    states: Tensor, weight: Tensor, labels: Tensor, smoothing: float, agreement: float = 0
) -> Tensor:
    """`states` (N, D), the output layer's `weight` (V, D) and `labels` (N,)."""
    logits = F.linear(states, weight).float()  # (N, V)
    loss = F.cross_entropy(
        logits, labels, ignore_index=PAD, label_smoothing=smoothing, reduction="sum"
    )
    if agreement:
        others = _swap_neighbours(logits.detach().softmax(1)) * (labels != PAD)[:, None]
        pull = agreement * F.cross_entropy(logits, others, reduction="sum")
        loss = loss + (pull - pull.detach())
    return loss


def _swap_neighbours(rows: Tensor) -> Tensor:
    return rows.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)


def softmax_gradients(
    states: Tensor, weight: Tensor, offsets: Tensor, labels: Tensor, eps: float, agreement: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The labels' probabilities, and what p - (1-ε) onehot(label) sends to `states` and `weight`.

    It takes a few rows of logits at a time, while they are cached.
    """
    mixed = torch.is_autocast_enabled("cpu")
    table = weight.to(torch.get_autocast_dtype("cpu")) if mixed else weight
    label_probs, states_grad = torch.empty(len(labels), 1), torch.empty_like(states)
    weight_grad = torch.zeros_like(weight)
    for start in range(0, len(labels), _CACHED_ROWS):
        rows = slice(start, start + _CACHED_ROWS)
        logits, places = torch.addmm(offsets, states[rows], table.T).float(), labels[rows, None]
        grad = torch.softmax(logits, dim=1, out=logits)  # (rows, V)
        label_probs[rows] = grad.gather(1, places)
        if agreement:
            grad.lerp_(_swap_neighbours(grad), -agreement)
        grad.scatter_(1, places, grad.gather(1, places) - (1 - eps))
        states_grad[rows] = grad @ table
        if mixed:
            weight_grad += grad.T @ states[rows]
        else:
            weight_grad.addmm_(grad.T, states[rows])
    return label_probs[:, 0], states_grad, weight_grad


def fused_loss(
    states: Tensor,
    weight: Tensor,
    labels: Tensor,
    smoothing: float,
    agreement: float = 0,
    offsets: Tensor | None = None,
    gradients: SoftmaxGradients = softmax_gradients,
) -> Tensor:
    """The same for a CPU, with no padding among the labels. `offsets` (V,) shift the softmax."""
    offsets = torch.zeros(len(weight)) if offsets is None else offsets
    return _FusedLoss.apply(
        states.float(), weight, labels, smoothing, agreement, offsets, gradients
    )


class _FusedLoss(torch.autograd.Function):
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
        eps: float,
        agreement: float,
        offsets: Tensor,
        gradients: SoftmaxGradients,
    ) -> Tensor:
        label_probs, states_grad, weight_grad = gradients(
            states, weight, offsets, labels, eps, agreement
        )
        mean_row = weight.mean(dim=0)
        weight_grad -= eps / len(weight) * states.sum(dim=0)
        context.save_for_backward(states_grad - eps * mean_row, weight_grad)
        # The smoothed loss is the plain one, plus ε times the label's logit less the mean logit.
        surprise = -label_probs.clamp(min=1e-37).log().sum()
        return surprise + eps * (states * (weight[labels] - mean_row)).sum()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        states_grad, weight_grad = context.saved_tensors
        return states_grad * outer[0], weight_grad * outer[0], *[None] * 5


class Objective(nn.Module):
    """The model and its loss as one module, which is what DistributedDataParallel must wrap."""

    def __init__(
        self, model: Transformer, smoothing: float, sampler: Sampler | None = None
    ) -> None:
        super().__init__()
        self.model, self.smoothing, self.sampler = model, smoothing, sampler
        self.agreement = 0.0
        self.softmax_gradients: SoftmaxGradients = softmax_gradients

    def forward(self, source: Tensor, target: Tensor, labels: Tensor) -> Tensor:
        def one_pass() -> Tensor:
            return self.model.states(Rows(*source), Rows(*target)).flatten(0, 1)  # (B*T, D)

        states, labels = one_pass(), labels.flatten()
        if not self.agreement:
            return self._loss(states, labels)
        both = torch.stack([states, one_pass()], dim=1).flatten(0, 1)  # (2*B*T, D)
        return self._loss(both, labels.repeat_interleave(2)) / 2

    def _loss(self, states: Tensor, labels: Tensor) -> Tensor:
        weight, offsets = self.model.output.weight, None
        if not states.is_cpu or not states.requires_grad:
            return plain_loss(states, weight, labels, self.smoothing, self.agreement)
        if not (real := labels != PAD).all():
            states, labels = states[real], labels[real]
        if self.sampler:
            ids, offsets, labels = self.sampler.draw(labels)
            weight = F.embedding(ids, weight, sparse=self.model.decoder.embedding.sparse)  # (C, D)
        return fused_loss(
            states, weight, labels, self.smoothing, self.agreement, offsets, self.softmax_gradients
        )
