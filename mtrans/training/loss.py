"""Label-smoothed cross-entropy, summed over the target tokens."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.text.tokenizer import PAD

_CHUNK_ROWS = 256


def plain_loss(states: Tensor, weight: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """`states` (N, D), the output layer's `weight` (V, D) and `labels` (N,)."""
    logits = F.linear(states, weight).float()  # (N, V)
    return F.cross_entropy(
        logits, labels, ignore_index=PAD, label_smoothing=smoothing, reduction="sum"
    )


def fused_loss(states: Tensor, weight: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """The same for a CPU, where writing and rereading all the logits is what takes the time."""
    real = labels != PAD
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else states.dtype
    if not real.all():
        states, labels = states[real], labels[real]
    with torch.autocast("cpu", enabled=False):
        return _FusedLoss.apply(states.to(weight.dtype), weight, labels, smoothing, dtype)


class _FusedLoss(torch.autograd.Function):
    """Takes the loss and its gradients from a few rows of logits at a time, while they are cached.

    With p = softmax(logits), the gradient of the logits is p - (1-ε) onehot(label) - ε/V. The
    last term is the same everywhere, so it is applied to the results and not to the logits.
    """

    @staticmethod
    def forward(
        context: Any, states: Tensor, weight: Tensor, labels: Tensor, eps: float, dtype: torch.dtype
    ) -> Tensor:
        inputs, table = states.to(dtype), weight.to(dtype)
        states_grad, weight_grad = torch.empty_like(inputs), torch.zeros_like(weight)
        label_probs = torch.empty(len(labels), 1, dtype=dtype)
        for start in range(0, len(labels), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            probs = torch.softmax(inputs[rows] @ table.T, dim=1)  # (rows, V)
            label_probs[rows] = probs.gather(1, labels[rows, None])
            probs.scatter_(1, labels[rows, None], label_probs[rows] - (1 - eps))
            torch.mm(probs, table, out=states_grad[rows])
            if dtype == weight.dtype:
                weight_grad.addmm_(probs.T, inputs[rows])
            else:
                weight_grad += probs.T @ inputs[rows]

        mean_row = weight.mean(dim=0)
        weight_grad -= eps / len(weight) * states.sum(dim=0)
        context.save_for_backward(states_grad - eps * mean_row, weight_grad)
        # The smoothed loss is the plain one, plus ε times the label's logit less the mean logit.
        surprise = -label_probs.to(states.dtype).clamp(min=1e-37).log().sum()
        return surprise + eps * (states * (weight[labels] - mean_row)).sum()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        states_grad, weight_grad = context.saved_tensors
        return states_grad * outer[0], weight_grad * outer[0], None, None, None


class Objective(nn.Module):
    """The model and its loss as one module, which is what DistributedDataParallel must wrap."""

    def __init__(self, model: Transformer, smoothing: float) -> None:
        super().__init__()
        self.model, self.smoothing = model, smoothing

    def forward(self, source: Tensor, target: Tensor, labels: Tensor) -> Tensor:
        states = self.model.states(Rows(*source), Rows(*target)).flatten(0, 1)  # (B*T, D)
        loss = fused_loss if states.is_cpu and states.requires_grad else plain_loss
        return loss(states, self.model.output.weight, labels.flatten(), self.smoothing)
