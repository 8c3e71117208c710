"""Averages of weights: over a run's last steps, and of a fine-tuned model with its parent."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from mtrans.data.arrays import Corpus
from mtrans.devices import is_small, on_one_core
from mtrans.model.transformer import Transformer
from mtrans.store.tensors import set_tensors, weights_of

_HALF_COUNT = 30  # a subword that occurs this often keeps half of what a common one would


class RunningMean:
    """The mean of the last weights lacks the noise of any one step.

    It leans on about the last `share` of the steps so far (Shamir and Zhang 2013). So it need not
    know when the run will end, and it depends on no clock.
    """

    def __init__(self, model: nn.Module, share: float) -> None:
        self._share = share
        trained = (each for each in model.named_parameters() if share and each[1].requires_grad)
        self._own: dict[str, Tensor] = {f"mean.{name}": weight for name, weight in trained}
        self.state = {name: weight.detach().clone() for name, weight in self._own.items()}
        self._is_small = is_small(self.state.values())

    @torch.no_grad()
    def add(self, step: int) -> None:
        with on_one_core(self._is_small):
            for name, mean in self.state.items():
                mean.lerp_(self._own[name], min(1.0, 1 / (self._share * step)))

    def put_in_model(self) -> None:
        set_tensors(self._own, self.state)


class ParentAverage:
    """It undoes forgetting (Wortsman et al. 2022).

    Most of the harm is in the embeddings of subwords that the new text lacks: each step only pushes
    them away from the output. So the rarer a subword is there, the more of its old one it keeps.
    """

    def __init__(
        self, model: Transformer, parent: dict[str, Tensor], corpus: Corpus, share: float
    ) -> None:
        """`share` is the parent's, in all but the embeddings."""
        source_table, target_table = model.encoder.embedding.weight, model.decoder.embedding.weight
        tables = ({source_table}, {target_table, model.output.weight})
        self._model, self._parent = model, parent
        self._shares: dict[str, Tensor] = {}
        for name, weight in weights_of(model).items():
            if sides := [side for side, own in zip(corpus, tables, strict=True) if weight in own]:
                counts = sum(np.bincount(side.ids, minlength=len(weight)) for side in sides)
                seen = torch.tensor(counts).float()[: len(parent[name]), None]  # (V, 1)
                self._shares[name] = 1 - (1 - share) * seen / (seen + _HALF_COUNT)
            elif weight.requires_grad:
                self._shares[name] = torch.tensor(share)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """The model has the average for a while, and then trains on from its own weights."""
        weights = weights_of(self._model)
        own = {name: weight.detach().to("cpu", copy=True) for name, weight in weights.items()}
        average = {name: weight.clone() for name, weight in own.items()}
        for name, share in self._shares.items():
            old = self._parent[name]
            average[name][tuple(map(slice, old.shape))].lerp_(old, share)  # new subwords have none
        set_tensors(weights, average)
        try:
            yield
        finally:
            set_tensors(weights, own)
