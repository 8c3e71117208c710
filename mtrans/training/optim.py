"""From gradients to new weights: unscale, clip, and update unless a gradient is not finite."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from mtrans.config.schema import TrainingConfig
from mtrans.training.muon import Muon

BETAS = (0.9, 0.98)
EPSILON = 1e-9
Runner = Callable[[Sequence[Callable[[], Any]]], list[Any]]  # does jobs, perhaps side by side


def in_turn(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    return [job() for job in jobs]


class LossScale:
    """fp16 gradients underflow unless the loss is scaled up, as far as it goes without overflow."""

    GROWTH_STEPS = 2000

    def __init__(self, device: torch.device) -> None:
        self.value = torch.tensor(2.0**16, device=device)
        self.good_steps = torch.zeros((), device=device)

    def update(self, finite: Tensor) -> None:
        self.good_steps.add_(1).mul_(finite)
        grow = self.good_steps >= self.GROWTH_STEPS
        self.value.mul_(torch.where(finite, 1.0 + grow, 0.5))
        self.good_steps.mul_(~grow)


class Optimizer:
    """Adam, with Muon for the layers' matrices if the config asks. It never waits for a GPU."""

    def __init__(self, model: nn.Module, config: TrainingConfig, precision: str) -> None:
        self._config = config
        named = dict(model.named_parameters())
        self._parameters = list(named.values())
        self._device = device = self._parameters[0].device
        maps = {f"{name}.weight" for name, m in model.named_modules() if isinstance(m, nn.Linear)}
        in_layers = {name: p for name, p in named.items() if ".layers." in name and name in maps}
        for_muon = in_layers if config.optimizer == "muon" else {}
        dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        self._muon = Muon(list(for_muon.values()), config.weight_decay, dtype)

        self._for_adam = [p for name, p in named.items() if name not in for_muon]
        self._adam_steps = [torch.zeros((), device=device) for _ in self._for_adam]
        self._means = [torch.zeros_like(p) for p in self._for_adam]
        self._squares = [torch.zeros_like(p) for p in self._for_adam]
        tables = {m.weight for m in model.modules() if isinstance(m, nn.Embedding)}
        self._settings = [
            (
                (p in tables and config.embedding_lr) or config.lr,
                config.weight_decay * (p.dim() > 1),
            )
            for p in self._for_adam
        ]

        self.rate_factor = torch.zeros((), device=device)
        self.loss_scale = LossScale(device) if precision == "fp16" else None

    def step(self, run: Runner = in_turn) -> Tensor:
        """Returns whether the gradients were finite, and so were used."""
        (finite,) = run([self._tame_gradients])
        if self._device.type != "mps" or finite:  # fused Adam cannot skip by itself on MPS
            muon_jobs = self._muon.jobs(self._config.muon_lr * self.rate_factor, finite)
            run([*muon_jobs, partial(self._adam_step, finite)])
        return finite

    def _tame_gradients(self) -> Tensor:
        gradients = [p.grad for p in self._parameters if p.grad is not None]
        if self.loss_scale:
            torch._foreach_div_(gradients, self.loss_scale.value)
        norm = torch.nn.utils.get_total_norm(gradients)
        finite = norm.isfinite()
        if self._config.clip_norm:
            torch.nn.utils.clip_grads_with_norm_(self._parameters, self._config.clip_norm, norm)
        if self.loss_scale:
            self.loss_scale.update(finite)
        return finite

    @torch.no_grad()
    def _adam_step(self, finite: Tensor) -> None:
        # The function that torch.optim.AdamW calls. The class would import the compiler stack,
        # which takes seconds.
        for lr, decay in dict.fromkeys(self._settings):
            chosen = [i for i, own in enumerate(self._settings) if own == (lr, decay)]
            adamw(
                [self._for_adam[i] for i in chosen],
                [cast(Tensor, self._for_adam[i].grad) for i in chosen],
                [self._means[i] for i in chosen],
                [self._squares[i] for i in chosen],
                [],
                [self._adam_steps[i] for i in chosen],
                fused=True,
                found_inf=None if self._device.type == "mps" else (~finite).float(),
                amsgrad=False,
                beta1=BETAS[0],
                beta2=BETAS[1],
                lr=lr * self.rate_factor,
                weight_decay=decay,
                eps=EPSILON,
                maximize=False,
            )

    def state(self) -> dict[str, Tensor]:
        """The live tensors, by name: read them to save, and copy into them to resume."""
        lists = {
            "adam.step": self._adam_steps,
            "adam.mean": self._means,
            "adam.square": self._squares,
            "muon.momentum": self._muon.momenta,
            "scale": [self.loss_scale.value, self.loss_scale.good_steps] if self.loss_scale else [],
        }
        return {f"{name}.{i}": t for name, tensors in lists.items() for i, t in enumerate(tensors)}
