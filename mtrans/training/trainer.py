"""What surrounds a step: its batches, rates and random numbers, and the state that it leaves."""

import logging
import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.amp import GradScaler

from mtrans.config.schema import TrainingConfig
from mtrans.data.batching import Plan
from mtrans.data.planning import Pairs
from mtrans.devices import autocast_for, is_out_of_memory, on_one_core
from mtrans.errors import UserError
from mtrans.model.dropout import Dropout
from mtrans.model.masks import Rows
from mtrans.store.tensors import set_tensors, weights_of
from mtrans.training.averaging import RunningMean
from mtrans.training.generator import generator
from mtrans.training.loss import Objective
from mtrans.training.optim import Optimizers
from mtrans.training.runtime import Runtime, sharing_gradients
from mtrans.training.schedule import dropout_factor
from mtrans.training.spelling import Spellings
from mtrans.training.step import Step

log = logging.getLogger(__name__)
_SNAPSHOT_STEPS = 10
_SCALE = {"scale.0": "scale", "scale.1": "_growth_tracker"}  # in a checkpoint, and in GradScaler


class Trainer:
    def __init__(
        self,
        objective: Objective,
        batches: Pairs,
        config: TrainingConfig,
        runtime: Runtime,
        precision: str,
        twin: Callable[[Step], Step] | None = None,
        spellings: Spellings = (),
    ) -> None:
        self.model, self.batches = objective.model.train(), batches
        self._objective, self._config, self._runtime = objective, config, runtime
        self._dropouts = [each for each in objective.modules() if isinstance(each, Dropout)]
        self.has_dropout = any(isinstance(m, nn.Dropout) and m.p for m in objective.modules())
        self._optimizers = Optimizers(objective, config, precision, spellings)
        self.scaler = GradScaler(runtime.device.type, enabled=precision == "fp16")
        mixed = autocast_for(precision, runtime.device)
        step = Step(objective, self._optimizers.each, mixed, self.scaler, config.clip_norm)
        self._step = twin(step) if twin else step
        self._step.objective = runtime.replicate(self._step.objective, original=objective)
        self.last_good_weights = self._snapshot()
        self.mean = RunningMean(self.model, config.average_share)
        self._parts = 1  # that each batch is split into, to fit in memory
        self._tally = torch.zeros(4)  # loss, tokens, skips, skips running

    def rehearse(self) -> None:
        """A step with all that comes in later, which leaves no trace. It compiles the kernels."""
        place, scale = self.batches.place, self.scaler.state_dict()
        self._take_step(0, rate_factor=0.0, share=1.0)
        self.batches.place = place
        self.scaler.load_state_dict(scale)
        for tensor in (*self._optimizers.state.values(), self._tally):
            tensor.zero_()

    def step(self, number: int, rate_factor: float) -> int:
        """Returns the number of target tokens that all ranks trained on."""
        share = dropout_factor(self._config, self.batches.epoch * self.batches.passes)
        tokens = self._take_step(number, rate_factor, share)
        self.mean.add(number)
        return tokens

    def _take_step(self, number: int, rate_factor: float, share: float) -> int:
        """With a `share` of the full dropout."""
        runtime = self._runtime
        self._optimizers.set_rates(rate_factor)
        for dropout in self._dropouts:
            dropout.p = share * dropout.full_rate
        # R-Drop doubles the cost, so it waits until dropout has fully come in.
        self._objective.r_drop = self._config.r_drop if share == 1 and self.has_dropout else 0.0
        plans = [self.batches.next() for _ in range(runtime.world * self._config.accumulate)]
        tokens = sum(plan.target_tokens for plan in plans)
        before = self._snapshot() if number % _SNAPSHOT_STEPS == 1 else None
        # The ranks' gradients are averaged, so each divides by its share of the tokens.
        loss = self._fit(plans[runtime.rank :: runtime.world], tokens / runtime.world, number)
        if loss is None:
            self._tally[2:] += 1
        else:
            self._tally += torch.tensor([loss.item(), tokens, 0, -self._tally[3].item()])
            self.last_good_weights = before or self.last_good_weights  # known good once tried
        return tokens

    def read_tally(self) -> tuple[float, int, int]:
        """Since the last reading: the mean loss a token, skipped steps, and skips running."""
        _, tokens, skipped, running = self._tally.tolist()
        loss = self._runtime.total(self._tally[0])
        self._tally[:3] = 0
        return loss / tokens if tokens else math.nan, int(skipped), int(running)

    def state(self) -> dict[str, Tensor]:
        scaler = self.scaler.state_dict()  # empty unless it is in use
        scale = {name: torch.tensor(float(scaler[key])) for name, key in _SCALE.items() if scaler}
        own = self._optimizers.state | self.mean.state | {"tally": self._tally}
        return weights_of(self.model) | own | scale

    def restore(self, saved: dict[str, Tensor]) -> None:
        """The run may have had another precision, so either side may lack the loss scale."""
        # An earlier release kept no mean, which then begins here.
        saved = {f"mean.{k}": saved[k] for k in saved if f"mean.{k}" in self.mean.state} | saved
        own, given = ({k: each[k] for k in each.keys() - _SCALE} for each in (self.state(), saved))
        set_tensors(own, given)
        scale = {key: saved[name].item() for name, key in _SCALE.items() if name in saved}
        self.scaler.load_state_dict(self.scaler.state_dict() | scale)
        self.last_good_weights = self._snapshot()

    @on_one_core()
    def _snapshot(self) -> dict[str, Tensor]:
        return {name: weight.detach().clone() for name, weight in weights_of(self.model).items()}

    def _fit(self, plans: list[Plan], tokens: float, number: int) -> Tensor | None:
        while True:
            # No random state is kept, so that a resumed run takes the very same steps.
            seed = np.random.SeedSequence([self._config.seed, number, self._runtime.rank])
            generator.random = np.random.default_rng(seed)
            self._runtime.seed(int(seed.generate_state(1)[0]))
            parts = [part for plan in plans for part in plan.parts(self._parts)]
            try:
                return self._step(self._sent(parts), tokens)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            if all(len(part.rows) == 1 for part in parts):
                raise UserError(
                    "The device has too little memory even for one row of a batch. Use --device "
                    "cpu, or start again with a smaller model or data.max_length."
                )
            self._parts *= 2
            log.warning("Out of memory: each batch is now taken in %d parts.", self._parts)

    def _sent(self, plans: list[Plan]) -> Iterator[tuple[Rows, Rows, Tensor]]:
        for plan in plans:
            with sharing_gradients(self._step.objective, share=plan is plans[-1]):
                yield self._runtime.send(plan.batch())
