"""Searching with the PyTorch model itself, or with an ensemble of them, on any device."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
import torch

from mtrans.config.schema import DecodingConfig
from mtrans.data.arrays import Sentences
from mtrans.data.batching import lay_out
from mtrans.devices import pick_device
from mtrans.model.masks import Rows
from mtrans.model.protocols import Searchable
from mtrans.model.transformer import Transformer
from mtrans.store.saved import SavedModel
from mtrans.tokenizers.tokenizer import Specials
from mtrans.translation.engines.engine import (
    Hypothesis,
    batches,
    longest_completion,
    longest_translation,
)
from mtrans.translation.engines.matmul import pack_weights, packing_pays
from mtrans.translation.ensemble import Ensemble
from mtrans.translation.search import beam_search, complete, sample

_MOST_THREADS = 4  # more would mostly wait for Python's global lock
_MOST_COMPLETED = 64


def source_rows(sources: Sequence[list[int]], specials: Specials, device: torch.device) -> Rows:
    """One sentence in each row."""
    rows = lay_out(Sentences.of(sources), [[i] for i in range(len(sources))], specials)
    return Rows(*torch.from_numpy(rows).to(device))


class TorchEngine:
    name = "torch float32"

    def __init__(self, specials: Specials, *networks: Transformer) -> None:
        self._specials = specials
        self._model: Searchable = networks[0] if len(networks) == 1 else Ensemble(networks)
        self._networks = networks

    @property
    def _device(self) -> torch.device:
        """Asked each time, for a model that is being trained may have moved."""
        return next(self._networks[0].parameters()).device

    @classmethod
    def load(cls, models: Sequence[SavedModel], device: str) -> Self:
        chosen = pick_device(device)
        networks = [model.network().to(chosen) for model in models]
        if packing_pays(chosen):
            for network in networks:
                pack_weights(network)
        return cls(models[0].tokenizers.specials, *networks)

    def search(
        self, sources: Sequence[list[int]], config: DecodingConfig, seeds: Sequence[Sequence[int]]
    ) -> list[list[Hypothesis]]:
        def search_batch(batch: slice) -> list[list[Hypothesis]]:
            return self._search_batch(sources[batch], config, seeds[batch])

        parts = batches(len(sources), config.batch_size)
        cores = torch.get_num_threads() if self._device.type == "cpu" else 1
        if (threads := min(cores, len(parts), _MOST_THREADS)) <= 1:
            return [found for part in parts for found in search_batch(part)]
        # As in training, a batch for each core beats all cores on each small product.
        pool = ThreadPoolExecutor(threads, "search", torch.set_num_threads, (cores // threads,))
        try:
            return [found for part in pool.map(search_batch, parts) for found in part]
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(cores)  # the threads' setting is also the default for new ones

    def complete(
        self, sources: Sequence[list[int]], starts: Sequence[list[int]]
    ) -> list[list[int]]:
        return [ids for ids, _ in self._completed(sources, starts)]

    def score(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[list[float]]:
        whole = [[*ids, self._specials.end] for ids in targets]
        return [log_probs for _, log_probs in self._completed(sources, whole)]

    @torch.inference_mode()
    def _completed(
        self, sources: Sequence[list[int]], starts: Sequence[list[int]]
    ) -> Iterator[tuple[list[int], list[float]]]:
        for part in batches(len(sources), _MOST_COMPLETED):
            cache = self._model.encode(source_rows(sources[part], self._specials, self._device))
            longest = list(map(longest_completion, sources[part], starts[part]))
            padded = [ids + [-1] * (max(longest) - len(ids)) for ids in starts[part]]
            limits, given = (torch.tensor(x, device=self._device) for x in (longest, padded))
            tokens, log_probs = complete(self._model, self._specials, cache, limits, given)
            for ids, own in zip(tokens.tolist(), log_probs.tolist(), strict=True):
                end = ids.index(self._specials.end)
                yield ids[:end], own[: end + 1]

    @torch.inference_mode()
    def _search_batch(
        self, sources: Sequence[list[int]], config: DecodingConfig, seeds: Sequence[Sequence[int]]
    ) -> list[list[Hypothesis]]:
        cache = self._model.encode(source_rows(sources, self._specials, self._device))
        longest = [longest_translation(len(source)) for source in sources]
        limits = torch.tensor(longest, device=self._device)
        common = self._model, self._specials, cache, limits
        if not config.sample:
            return beam_search(*common, config.beam, config.length_penalty)
        draws = [np.random.default_rng(seed).random(max(longest), np.float32) for seed in seeds]
        uniform = torch.from_numpy(np.stack(draws)).to(self._device)
        return [[drawn] for drawn in sample(*common, uniform, config)]
