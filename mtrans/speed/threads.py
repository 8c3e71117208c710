"""A share of the batch for each core.

A thread with its own sentences keeps its activations in its own cache and waits for the others
once a pass. Splitting every small product over the cores makes them wait a thousand times.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from mtrans.devices import is_small, on_one_core
from mtrans.model.masks import Rows
from mtrans.speed.memory import ask_for_huge_pages
from mtrans.training.generator import generator
from mtrans.training.step import Step

Share = tuple[Rows, Rows, Tensor]
_FEWEST_TOKENS = 256  # for a thread; with fewer, it mostly waits for Python's global lock
_MOST_THREADS = 4  # that run Python: each holds its lock for a sixth of the time


class Threads(nn.Module):
    """An objective with a thread for each core, or at `most` so many."""

    def __init__(self, objective: nn.Module, most: int) -> None:
        super().__init__()
        self.objective, self._weights = objective, tuple(objective.parameters())
        self._cores = torch.get_num_threads()
        self.count = max(1, min(self._cores, most))
        self.pool = ThreadPoolExecutor(self.count, "train", _set_up, (self._cores // self.count,))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown()
        torch.set_num_threads(self._cores)  # the threads' setting is also the default for new ones

    def parameters(self, recurse: bool = True) -> Iterator[nn.Parameter]:
        return iter(self._weights)  # with no walk through the tree at each step

    def take_over(self, step: Step) -> Step:
        if not is_small(self._weights):  # OpenMP then shares out the optimizers' work
            return replace(step, objective=self)
        together: Any = _Together(self.pool, step.optimizers)
        return _OnOneCore(self, [together], step.mixed_precision, step.scaler, step.clip_norm)


class Threaded(Threads):
    """Each thread runs the objective's own code, and autograd."""

    def __init__(self, objective: nn.Module, batch_tokens: int, in_one_row: bool) -> None:
        super().__init__(objective, min(_MOST_THREADS, batch_tokens // _FEWEST_TOKENS))
        self._split = as_long_rows if in_one_row else _by_rows

    def forward(self, source: Rows, target: Rows, labels: Tensor) -> Tensor:
        shares = list(self._split(source, target, labels, self.count))
        trained = [weight for weight in self._weights if weight.requires_grad]
        generators = generator.random.spawn(len(shares))
        results = self.pool.map(partial(self._forward_and_back, trained), shares, generators)
        return _Sum.apply(self.pool, *zip(*results, strict=True), *trained)

    def _forward_and_back(
        self, weights: Sequence[Tensor], share: Share, random: np.random.Generator
    ) -> Any:
        """The backward pass follows at once, while the activations are still in the cache."""
        generator.random = random
        loss = self.objective(*share)
        return loss.detach(), torch.autograd.grad(loss, weights, allow_unused=True)


class _OnOneCore(Step):
    def __call__(self, *arguments: Any, **named: Any) -> Tensor | None:
        with on_one_core():
            return super().__call__(*arguments, **named)


class _Together(NamedTuple):
    pool: ThreadPoolExecutor
    optimizers: list[torch.optim.Optimizer]

    def zero_grad(self) -> None:
        for optimizer in self.optimizers:
            optimizer.zero_grad()

    def step(self) -> None:
        list(self.pool.map(lambda optimizer: optimizer.step(), self.optimizers))


class _Sum(torch.autograd.Function):
    """Of the threads' losses. Its backward pass has only to add up their gradients."""

    @staticmethod
    def forward(context: Any, pool: Any, losses: Any, gradients: Any, *weights: Tensor) -> Tensor:
        context.work = pool, list(zip(*gradients, strict=True))
        return torch.stack(losses).sum()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        pool, parts = vars(context).pop("work")
        halves = parts[:1], parts[1:]  # the first weight is the large table
        first, others = pool.map(partial(_add_up, scale=outer[0].item()), halves)
        return None, None, None, *first, *others


def _add_up(parts: Sequence[tuple[Tensor, ...]], scale: float) -> list[Tensor | None]:
    """A weight that the model does not use has no gradient."""
    add = partial(Tensor.add_, alpha=scale)
    return [
        None if first is None else reduce(add, others, first.mul_(scale).to_dense().contiguous())
        for first, *others in parts
    ]


def _by_rows(source: Rows, target: Rows, labels: Tensor, count: int) -> Iterator[Share]:
    for i in range(min(count, len(labels))):
        own = Rows(*(x[i::count] for x in source)), Rows(*(x[i::count] for x in target))
        yield *own, labels[i::count]


def as_long_rows(source: Rows, target: Rows, labels: Tensor, count: int) -> Iterator[Share]:
    """Runs of sentences with about the same number of tokens, end to end with no padding."""
    sides = []
    for arrays in (np.stack(source), np.stack([*target, labels])):
        real = arrays[:, arrays[1] > 0]  # (3, B, T) -> (3, N)
        real[1] = np.cumsum(real[2] == 0)  # a sentence begins at position 0
        sides.append(real)
    work = np.cumsum(np.bincount(sides[0][1]) + np.bincount(sides[1][1]))[1:]
    cuts = np.searchsorted(work, work[-1] * np.arange(1, count) / count)
    parts = (np.split(side, np.searchsorted(side[1], cuts + 1), axis=1) for side in sides)
    for own in zip(*parts, strict=True):
        if own[0].size:
            sources, targets = (torch.from_numpy(np.ascontiguousarray(x[:, None])) for x in own)
            yield Rows(*sources), Rows(*targets[:3]), targets[3]


def _set_up(cores: int) -> None:
    ask_for_huge_pages()
    torch.get_num_threads()  # a thread's first use takes up the default, which must come before
    torch.set_num_threads(cores)
    torch.set_flush_denormal(True)  # tiny probabilities would make products many times slower
