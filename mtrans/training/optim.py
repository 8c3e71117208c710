"""Which optimizer takes which weights, and at what rate."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import mode
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW

from mtrans.config.schema import TrainingConfig
from mtrans.model.transformer import Stack
from mtrans.training.muon import Muon
from mtrans.training.spelling import SpellingAdam, Spellings

_ADAM: dict[str, Any] = {"betas": (0.9, 0.98), "eps": 1e-9, "fused": True}
_USUAL_WIDTH = 512  # relative rates are given for this, and a narrower model takes higher ones


class Optimizers:
    """Adam, with Muon for the layers' matrices if the config asks. Frozen weights are left out."""

    def __init__(
        self, model: nn.Module, config: TrainingConfig, precision: str, spellings: Spellings = ()
    ) -> None:
        stacks = [module for module in model.modules() if isinstance(module, Stack)]
        in_layers = [module for stack in stacks for module in stack.layers.modules()]
        matrices = {module.weight for module in in_layers if isinstance(module, nn.Linear)}
        tables = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
        sides = zip(stacks, spellings if config.share_spelling else (), strict=False)
        spelt = {stack.embedding.weight: spelling for stack, spelling in sides}

        roles: dict[str, list[Tensor]] = defaultdict(list)
        for weight in filter(lambda weight: weight.requires_grad, model.parameters()):
            role = "tables" if weight in tables else "matrices" if weight.dim() > 1 else "vectors"
            role = "spelt" if weight in spelt else role
            roles["muon" if config.optimizer == "muon" and weight in matrices else role] += [weight]

        groups: list[dict[str, Any]] = [
            {"params": roles["tables"], "lr": config.embedding_lr or config.lr},
            {"params": roles["matrices"]},
            {"params": roles["vectors"], "weight_decay": 0.0},  # biases and gains
        ]
        if config.relative_rates:  # as in Adafactor (Shazeer and Stern 2018)
            maps = (module for module in model.modules() if isinstance(module, nn.Linear))
            scale = _USUAL_WIDTH / mode(each.in_features for each in maps)
            groups = [
                group
                | {"params": [weight], "lr": group.get("lr", config.lr) * scale * _size(weight)}
                for group in groups
                for weight in group["params"]
            ]
        adam = AdamW(groups, config.lr, weight_decay=config.weight_decay, **_ADAM)
        self.each: list[torch.optim.Optimizer] = [adam]
        self.state: dict[str, Tensor] = {}  # live: read it to save, and copy into it to resume
        with_adam = {weight for group in adam.param_groups for weight in group["params"]}
        self._begin("adam", adam, filter(with_adam.__contains__, model.parameters()))
        for i, table in enumerate(roles["spelt"]):
            lr = config.embedding_lr or config.lr
            own = SpellingAdam(table, spelt[table], lr, config.weight_decay, **_ADAM)
            self.each.append(own)
            self._begin(f"spelling.{i}", own, (group["params"][0] for group in own.param_groups))
        dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        for i, shape in enumerate(dict.fromkeys(matrix.shape for matrix in roles["muon"])):
            alike = [matrix for matrix in roles["muon"] if matrix.shape == shape]
            self.each.append(muon := Muon(alike, config.muon_lr, config.weight_decay, dtype))
            self.state[f"muon.momentum.{i}"] = muon.momentum
        self._peaks = [(group, group["lr"]) for each in self.each for group in each.param_groups]

    def _begin(self, name: str, adam: AdamW, weights: Iterable[Tensor]) -> None:
        """Adam would make its state at the first step, too late for a resumed run to fill it."""
        for i, weight in enumerate(weights):
            step, mean = weight.new_zeros(()), torch.zeros_like(weight)
            adam.state[weight] = {"step": step, "exp_avg": mean, "exp_avg_sq": mean.clone()}
            names = f"{name}.step.{i}", f"{name}.mean.{i}", f"{name}.square.{i}"
            self.state |= zip(names, adam.state[weight].values(), strict=True)

    def set_rates(self, share_of_peak: float) -> None:
        for group, peak in self._peaks:
            group["lr"] = peak * share_of_peak


def _size(weight: Tensor) -> float:
    """Its root mean square, with a floor so that a bias of zeros can move."""
    return max(0.01, weight.detach().square().mean().sqrt().item())
