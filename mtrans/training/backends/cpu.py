"""The CPU's fast path: no padding, fused kernels, and a share of the batch for each core.

A thread with its own sentences keeps its activations in its own cache and waits for the others
once a step. Splitting every small product over the cores makes them wait a thousand times.
"""

import copy
import logging
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from mtrans.config.schema import TrainingConfig
from mtrans.data.arrays import Corpus
from mtrans.data.batching import Batch, Plan, make_batch
from mtrans.model.attention import Heads
from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.training.backends.eager import Eager
from mtrans.training.dice import dice
from mtrans.training.kernels.lanes import LANES
from mtrans.training.kernels.modules import use_kernels
from mtrans.training.loss import Objective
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
        loss, first = next(results)
        sums = [gradient.to_dense().contiguous() for gradient in first]
        for more_loss, more in results:
            loss += more_loss
            for total, gradient in zip(sums, more, strict=True):
                total += gradient
        for parameter, gradient in zip(self._parameters, sums, strict=True):
            parameter.grad = gradient
        return loss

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
    heads = [module.count for module in model.modules() if isinstance(module, Heads)]
    if any(model.output.in_features // count % LANES for count in heads):
        return False
    trial = copy.deepcopy(model).train()
    for module in trial.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0
    batch = make_batch(corpus, [list(range(len(corpus.source))[:4])])
    inputs = Rows(*torch.from_numpy(batch.source)), Rows(*torch.from_numpy(batch.target))
    expected = trial.states(*inputs)
    use_kernels(trial)
    if (trial.states(*inputs) - expected).norm() <= 1e-3 * expected.norm():
        return True
    log.warning("The CPU kernels do not compute what this model does, so it trains without them.")
    return False


def _set_up(cores: int) -> None:
    torch.set_num_threads(cores)
    torch.set_flush_denormal(True)  # tiny probabilities would make products many times slower
