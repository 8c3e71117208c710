"""What training minimises: label-smoothed cross-entropy, summed over the target tokens."""

import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.data.batching import IGNORED
from mtrans.model.masks import Rows
from mtrans.training.sampled_softmax import Sampler


class Objective(nn.Module):
    """The model and its loss as one module, which is what DistributedDataParallel must wrap."""

    def __init__(self, model: nn.Module, smoothing: float, sampler: Sampler | None = None) -> None:
        super().__init__()
        self.model, self.smoothing, self.sampler = model, smoothing, sampler
        self.r_drop = 0.0  # its weight, which the run sets

    def forward(self, source: Rows, target: Rows, labels: Tensor) -> Tensor:
        logits = self.model(*self.passes(source, target))  # (B, T, V), or (2B, T, V) with R-Drop
        if self.sampler:
            subwords, offsets, labels = self.sampler.draw(labels)
            logits = logits[..., subwords] + offsets  # fewer than V
        if self.r_drop:
            first, second = logits.chunk(2)
            return r_drop_loss(first, second, labels, self.smoothing, self.r_drop)
        return cross_entropy(logits, labels, self.smoothing)

    def passes(self, *sides: Rows) -> list[Rows]:
        """With R-Drop each row comes twice, and gets other dropout the second time."""
        return [Rows(*(x.repeat(2, 1) for x in rows)) if self.r_drop else rows for rows in sides]


def cross_entropy(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    return F.cross_entropy(
        logits.flatten(0, 1).float(),  # (B, T, V) -> (B*T, V)
        labels.flatten(),
        ignore_index=IGNORED,
        label_smoothing=smoothing,
        reduction="sum",
    )


def r_drop_loss(
    first: Tensor, second: Tensor, labels: Tensor, smoothing: float, weight: float
) -> Tensor:
    """Two passes under different dropout also learn each other's guesses (Liang et al. 2021)."""

    def loss(own: Tensor, other: Tensor) -> Tensor:
        guesses = other.detach().float().softmax(-1) * (labels != IGNORED)[..., None]
        pull = -weight * (guesses * own.float().log_softmax(-1)).sum()
        # The pull adds to the gradients, but not to the loss that is reported.
        return cross_entropy(own, labels, smoothing) + (pull - pull.detach())

    return (loss(first, second) + loss(second, first)) / 2
