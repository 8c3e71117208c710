"""Label-smoothed cross-entropy, summed over the target tokens."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.text.tokenizer import PAD
from mtrans.training.sampled_softmax import Sampler

_CHUNK_ROWS = 256


def plain_loss(states: Tensor, weight: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """`states` (N, D), the output layer's `weight` (V, D) and `labels` (N,)."""
    logits = F.linear(states, weight).float()  # (N, V)
    return F.cross_entropy(
        logits, labels, ignore_index=PAD, label_smoothing=smoothing, reduction="sum"
    )


def fused_loss(
    states: Tensor, weight: Tensor, labels: Tensor, smoothing: float, offsets: Tensor | None = None
) -> Tensor:
    """The same for a CPU, with no padding among the labels. `offsets` (V,) shift the softmax."""
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else states.dtype
    with torch.autocast("cpu", enabled=False):
        return _FusedLoss.apply(states.float(), weight, labels, smoothing, offsets, dtype)


class _FusedLoss(torch.autograd.Function):
    """Takes the loss and its gradients from a few rows of logits at a time, while they are cached.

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
        offsets: Tensor | None,
        dtype: torch.dtype,
    ) -> Tensor:
        inputs, table = states.to(dtype), weight.to(dtype)
        states_grad, weight_grad = torch.empty_like(inputs), torch.zeros_like(weight)
        label_probs = torch.empty(len(labels), 1, dtype=dtype)
        for start in range(0, len(labels), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            logits = inputs[rows] @ table.T  # (rows, V)
            probs = torch.softmax(logits if offsets is None else logits.add_(offsets), dim=1)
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
        return states_grad * outer[0], weight_grad * outer[0], None, None, None, None


class Objective(nn.Module):
    """The model and its loss as one module, which is what DistributedDataParallel must wrap."""

    def __init__(
        self, model: Transformer, smoothing: float, sampler: Sampler | None = None
    ) -> None:
        super().__init__()
        self.model, self.smoothing, self.sampler = model, smoothing, sampler

    def forward(self, source: Tensor, target: Tensor, labels: Tensor) -> Tensor:
        states = self.model.states(Rows(*source), Rows(*target)).flatten(0, 1)  # (B*T, D)
        weight, labels = self.model.output.weight, labels.flatten()
        if not states.is_cpu or not states.requires_grad:
            return plain_loss(states, weight, labels, self.smoothing)
        if not (real := labels != PAD).all():
            states, labels = states[real], labels[real]
        if self.sampler is None:
            return fused_loss(states, weight, labels, self.smoothing)
        ids, offsets, labels = self.sampler.draw(labels)
        rows = F.embedding(ids, weight, sparse=self.model.decoder.embedding.sparse)  # (C, D)
        return fused_loss(states, rows, labels, self.smoothing, offsets)
