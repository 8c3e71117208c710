"""The CPU's fast path: no padding, fused kernels, and a share of the batch for each core.

A thread with its own sentences keeps its activations in its own cache and waits for the others
once a step. Splitting every small product over the cores makes them wait a thousand times.
"""

import copy
import logging
import operator
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from mtrans.config.schema import TrainingConfig
from mtrans.data.arrays import Corpus
from mtrans.data.batching import Batch, Plan, make_batch
from mtrans.model.attention import Attention
from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.text.tokenizer import PAD
from mtrans.training.backends.eager import Eager, T
from mtrans.training.dice import dice
from mtrans.training.kernels.lanes import LANES
from mtrans.training.kernels.modules import use_kernels, use_products
from mtrans.training.loss import Objective
from mtrans.training.memory import ask_for_huge_pages
from mtrans.training.runtime import Runtime

log = logging.getLogger(__name__)

_FEWEST_TOKENS = 256  # for a thread; with fewer, it mostly waits for Python's global lock
_MOST_THREADS = 4


class Kernels(Eager):
    def __init__(
        self,
        objective: Objective,
        corpus: Corpus,
        config: TrainingConfig,
        runtime: Runtime,
        precision: str,
    ) -> None:
        use_kernels(objective)
        if precision in ("bf16", "int16"):
            use_products(objective, precision)
            precision = "fp32"  # for all that lies between the products
        super().__init__(objective, corpus, config, runtime, precision)
        cores = torch.get_num_threads()
        wanted = min(cores, _MOST_THREADS, config.batch_tokens // _FEWEST_TOKENS)
        # DistributedDataParallel must see the gradients arrive, so there the ranks are the threads.
        self._threads = max(1, wanted) if runtime.world == 1 else 1
        self._pool = ThreadPoolExecutor(
            self._threads, initializer=_set_up, initargs=(cores // self._threads,)
        )
        self._parameters = list(objective.parameters())
        for stack in (objective.model.encoder, objective.model.decoder):
            stack.embedding.sparse = runtime.world == 1  # a batch touches few of the rows

    def reseed(self, seed: np.random.SeedSequence) -> None:
        dice.random = np.random.default_rng(seed)  # the kernels do not use torch's generator

    def batch(self, plan: Plan) -> Batch:
        return make_batch(self.corpus, [list(chain.from_iterable(plan))])  # one long row

    def gradients(self, plans: list[Plan], weight: Tensor, seed: np.random.SeedSequence) -> Tensor:
        if self.runtime.world > 1:
            return super().gradients(plans, weight, seed)
        shares = [share for plan in plans for share in self._split(plan)]
        weights, seeds = [weight] * len(shares), seed.spawn(len(shares))
        self.objective.zero_grad()
        results = self._pool.map(self._share_gradients, shares, weights, seeds)
        losses, gradients = zip(*results, strict=True)
        parts = list(zip(self._parameters, zip(*gradients, strict=True), strict=True))
        self.run([partial(_add_up, parts[:1]), partial(_add_up, parts[1:])])  # the first is large
        return torch.stack(losses).sum()

    def run(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """On the same threads: OpenMP's own would go on spinning, and take the cores from them."""
        return list(self._pool.map(operator.call, jobs))

    def _split(self, plan: Plan) -> list[list[int]]:
        """Into runs of pairs with about the same number of tokens."""
        pairs = np.fromiter(chain.from_iterable(plan), np.int64)
        work = np.cumsum(self.corpus.source.lengths[pairs] + self.corpus.target.lengths[pairs])
        cuts = np.searchsorted(work, work[-1] * np.arange(1, self._threads) / self._threads)
        return [share.tolist() for share in np.split(pairs, cuts) if len(share)]

    def _share_gradients(
        self, pairs: list[int], weight: Tensor, seed: np.random.SeedSequence
    ) -> tuple[Tensor, tuple[Tensor, ...]]:
        self.reseed(seed)
        loss = self.loss(*map(torch.from_numpy, self.batch([pairs])))
        return loss.detach(), torch.autograd.grad(loss, self._parameters, weight)


@torch.no_grad()
def kernels_fit(model: Transformer, corpus: Corpus) -> bool:
    """Whoever edits the model's attention must not have the edit replaced in silence."""
    attentions = (module for module in model.modules() if isinstance(module, Attention))
    if any(each.query.out_features // each.heads.count % LANES for each in attentions):
        return False
    trial = copy.deepcopy(model).train()
    for module in trial.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0

    def states(plan: Plan) -> Tensor:
        source, target, labels = map(torch.from_numpy, make_batch(corpus, plan))
        return trial.states(Rows(*source), Rows(*target))[labels != PAD]

    pairs = list(range(len(corpus.source))[:4])
    expected = states([[pair] for pair in pairs])
    use_kernels(trial)
    if (states([pairs]) - expected).norm() <= 1e-3 * expected.norm():
        return True
    log.warning("The CPU kernels do not compute what this model does, so it trains without them.")
    return False


def _add_up(parts: list[tuple[nn.Parameter, tuple[Tensor, ...]]]) -> None:
    for parameter, (first, *others) in parts:
        parameter.grad = total = first.to_dense().contiguous()
        for gradient in others:
            total += gradient


def _set_up(cores: int) -> None:
    ask_for_huge_pages()
    torch.set_num_threads(cores)
    torch.set_flush_denormal(True)  # tiny probabilities would make products many times slower
