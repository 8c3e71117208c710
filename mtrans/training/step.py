"""One step of training: batches in, gradients summed over all ranks, weights updated."""

import logging
import math

import numpy as np
import torch
from torch import Tensor

from mtrans.config.schema import Config
from mtrans.data.arrays import Corpus
from mtrans.data.batching import Plan, Planner, target_tokens
from mtrans.errors import UserError
from mtrans.model.transformer import Transformer
from mtrans.tensor_files import weights_of
from mtrans.training.backends import backend_for
from mtrans.training.loss import Objective
from mtrans.training.optim import Optimizer
from mtrans.training.runtime import Runtime
from mtrans.training.sampled_softmax import Sampler
from mtrans.training.schedule import dropout_factor

log = logging.getLogger(__name__)
_SNAPSHOT_STEPS = 10


class Stepper:
    def __init__(
        self,
        model: Transformer,
        corpus: Corpus,
        config: Config,
        runtime: Runtime,
        precision: str,
    ) -> None:
        self.model = model.to(runtime.device).train()
        self.planner = Planner(corpus, config.training)
        self.optimizer = Optimizer(model, config.training, precision)
        self._corpus, self._config, self._runtime = corpus, config.training, runtime
        samples = config.training.softmax_samples
        sampler = Sampler(corpus.target, model.output.out_features, samples) if samples else None
        objective = Objective(model, config.training.label_smoothing, sampler)
        self._backend = backend_for(objective, corpus, config, runtime, precision)
        self._dropout = config.model.dropout
        self.last_good_weights = {n: w.detach().clone() for n, w in weights_of(model).items()}
        self._parts = 1  # that each batch is split into, to fit in memory
        # Kept on the device, and read only now and then: loss, tokens, skips, skips running.
        self._tally = torch.zeros(4, device=runtime.device)

    def state(self) -> dict[str, Tensor]:
        return weights_of(self.model) | self.optimizer.state() | {"tally": self._tally}

    def warm_up(self) -> None:
        """The first pass compiles kernels, which must not count as time spent on the schedule."""
        weight = torch.zeros((), device=self._runtime.device)
        place = self.planner.place
        loss = self._gradients([self.planner.next()], weight, np.random.SeedSequence(0))
        self._remember_weights(loss.isfinite())
        self.planner.place = place

    def step(self, number: int, rate_factor: float) -> int:
        """Returns the number of target tokens that all ranks trained on."""
        runtime = self._runtime
        rate = self._dropout * dropout_factor(self._config, self.planner.epoch)
        # A second pass doubles the cost, so it waits until dropout has fully come in.
        self._backend.set_dropout(rate, self._config.agreement if 0 < rate == self._dropout else 0)
        # Every rank plans all batches, so each knows the total without asking the others.
        plans = [self.planner.next() for _ in range(runtime.world * self._config.accumulate)]
        tokens = sum(target_tokens(self._corpus, plan) for plan in plans)
        seed = np.random.SeedSequence([self._config.seed, number, runtime.rank])
        # The ranks' gradients are averaged, so each is scaled up by their number.
        weight = torch.full((), runtime.world / tokens, device=runtime.device)
        if scale := self.optimizer.loss_scale:
            weight *= scale.value
        loss = self._gradients(plans[runtime.rank :: runtime.world], weight, seed)

        if number % _SNAPSHOT_STEPS == 1:  # weights are known to be good only once they are tried
            self._remember_weights(loss.isfinite())

        self.optimizer.rate_factor.fill_(rate_factor)
        used = self.optimizer.step(self._backend.run)
        skipped = (~used).float()
        self._tally += torch.stack(
            [torch.where(used, loss, 0), used * float(tokens), skipped, skipped]
        )
        self._tally[3] *= skipped
        return tokens

    def read_tally(self) -> tuple[float, int, int]:
        """Since the last reading: the mean loss a token, skipped steps, and skips running."""
        _, tokens, skipped, running = self._tally.tolist()
        loss = self._runtime.total(self._tally[0])
        self._tally[:3] = 0
        return loss / tokens if tokens else math.nan, int(skipped), int(running)

    def _remember_weights(self, are_good: Tensor) -> None:
        for name, weight in weights_of(self.model).items():
            kept = self.last_good_weights[name]
            torch.where(are_good, weight.detach(), kept, out=kept)

    def _gradients(self, plans: list[Plan], weight: Tensor, seed: np.random.SeedSequence) -> Tensor:
        while True:
            parts = [p[i :: self._parts] for p in plans for i in range(min(self._parts, len(p)))]
            try:
                return self._backend.gradients(parts, weight, seed)
            except torch.OutOfMemoryError:
                if all(len(part) == 1 for part in parts):
                    raise UserError(
                        "The device has too little memory even for one row of a batch. Use a "
                        "smaller model or data.max_length."
                    ) from None
            self._parts *= 2
            log.warning("Out of memory: each batch is now taken in %d parts.", self._parts)
