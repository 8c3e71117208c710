"""One step of training. This is the code that runs, on every device."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.amp import GradScaler
from torch.nn.utils import clip_grads_with_norm_, get_total_norm
from torch.optim import Optimizer

from mtrans.model.masks import Rows


@dataclass
class Step:
    objective: nn.Module  # the model and its loss, as in loss.py
    optimizers: list[Optimizer]
    mixed_precision: torch.autocast
    scaler: GradScaler  # scales the loss up in fp16, where small gradients would round to zero
    clip_norm: float | None

    def __call__(
        self, batches: Iterable[tuple[Rows, Rows, Tensor]], tokens: float
    ) -> Tensor | None:
        """Returns the loss summed over the batches, or None if the step had to be skipped."""
        for optimizer in self.optimizers:
            optimizer.zero_grad()

        losses = []
        for source, target, labels in batches:
            with self.mixed_precision:
                loss = self.objective(source, target, labels)  # forward, and the loss
            self.scaler.scale(loss / tokens).backward()  # adds to each weight's .grad
            losses.append(loss.detach())

        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        weights = list(self.objective.parameters())
        norm = get_total_norm([weight.grad for weight in weights if weight.grad is not None])
        if self.clip_norm:
            clip_grads_with_norm_(weights, self.clip_norm, norm)

        if is_finite := bool(norm.isfinite()):
            for optimizer in self.optimizers:
                optimizer.step()
        self.scaler.update()
        return torch.stack(losses).sum() if is_finite else None
