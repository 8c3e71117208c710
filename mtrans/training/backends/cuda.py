"""The GPU's fast path: PyTorch's fused attention, and the whole pass as one CUDA graph."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans.data.batching import Plan
from mtrans.model.attention import Heads
from mtrans.model.masks import Mask
from mtrans.training.backends.eager import Eager

_WARM_UP_PASSES = 3  # libraries set themselves up on first use, which a graph cannot record


class FusedHeads(Heads):
    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Mask | None) -> Tensor:
        return F.scaled_dot_product_attention(queries, keys, values, mask.allowed if mask else None)


def use_fused_attention(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is Heads:
            module.__class__ = FusedHeads


class Graphed(Eager):
    """Packed batches all have one shape, so their kernels are recorded once and then replayed."""

    _graph: torch.cuda.CUDAGraph | None = None

    def set_dropout(self, rate: float, agreement: float) -> None:
        if (rate, agreement) != (self.dropouts[0].p, self.objective.agreement):  # they are recorded
            self._graph = None
        super().set_dropout(rate, agreement)

    def gradients(self, plans: list[Plan], weight: Tensor, seed: np.random.SeedSequence) -> Tensor:
        if len(plans) > 1:  # accumulated, or split to fit in memory
            self._graph = None
            return super().gradients(plans, weight, seed)
        inputs = [*map(self.runtime.send, self.batch(plans[0])), weight]
        if self._graph is None:
            self._graph = self._record(inputs)
        for fixed, new in zip(self._inputs, inputs, strict=True):
            fixed.copy_(new)
        self.reseed(seed)
        self._graph.replay()  # it overwrites the gradients, which stay where it put them
        return self._loss

    def _record(self, inputs: list[Tensor]) -> torch.cuda.CUDAGraph:
        self._inputs = [tensor.clone() for tensor in inputs]
        *batch, weight = self._inputs
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(_WARM_UP_PASSES):
                self.loss(*batch).backward(weight)
        torch.cuda.current_stream().wait_stream(side)
        self.objective.zero_grad()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            loss = self.loss(*batch)
            loss.backward(weight)
        self._loss = loss.detach()
        return graph
