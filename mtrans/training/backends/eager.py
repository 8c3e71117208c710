"""Forward and backward, one batch after another, on any device."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from mtrans.config.schema import TrainingConfig
from mtrans.data.arrays import Corpus
from mtrans.data.batching import Batch, Plan, make_batch, row_length
from mtrans.training.dice import dice
from mtrans.training.loss import Objective
from mtrans.training.precision import DTYPES
from mtrans.training.runtime import Runtime, sharing_gradients

T = TypeVar("T")


class Eager:
    def __init__(
        self,
        objective: Objective,
        corpus: Corpus,
        config: TrainingConfig,
        runtime: Runtime,
        precision: str,
    ) -> None:
        self.objective, self.corpus, self.runtime = objective, corpus, runtime
        self.precision = precision
        self.row_length = row_length(corpus) if config.batching == "packed" else None
        self.dropouts = [m for m in objective.modules() if isinstance(m, torch.nn.Dropout)]
        self.replica = runtime.replicate(objective)

    def set_dropout(self, rate: float, agreement: float) -> None:
        self.objective.agreement = agreement
        for module in self.dropouts:
            module.p = rate

    def gradients(self, plans: list[Plan], weight: Tensor, seed: np.random.SeedSequence) -> Tensor:
        """Leaves the gradients of `weight` times the summed loss, and returns that loss."""
        self.reseed(seed)
        self.objective.zero_grad()
        losses = []
        for number, plan in enumerate(plans, 1):
            with sharing_gradients(self.replica, share=number == len(plans)):
                loss = self.loss(*map(self.runtime.send, self.batch(plan)))
                loss.backward(weight)
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    def run(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Jobs that do not depend on each other."""
        return [job() for job in jobs]

    def reseed(self, seed: np.random.SeedSequence) -> None:
        dice.random = np.random.default_rng(seed)
        torch.manual_seed(int(seed.generate_state(1)[0]))

    def batch(self, plan: Plan) -> Batch:
        return make_batch(self.corpus, plan, self.row_length)

    def loss(self, source: Tensor, target: Tensor, labels: Tensor) -> Tensor:
        mixed = self.precision not in ("fp32", "int16")
        dtype = DTYPES[self.precision] if mixed else None
        # Without the cache of cast weights, which a CUDA graph cannot hold.
        with torch.autocast(self.runtime.device.type, dtype, mixed, cache_enabled=False):
            return self.replica(source, target, labels)
