"""Searching with the PyTorch model itself, or with an ensemble of them, on any device."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
import torch

from mtrans.config.schema import DecodingConfig, ModelConfig
from mtrans.data.arrays import Sentences
from mtrans.data.batching import lay_out
from mtrans.devices import pick_device
from mtrans.model.masks import Rows
from mtrans.model.transformer import Transformer
from mtrans.model_dir import ModelDir
from mtrans.tensor_files import Damaged, load_tensors, set_weights
from mtrans.translation.engines.engine import Hypothesis, batches, longest_translation
from mtrans.translation.engines.products import pack_weights, packing_pays
from mtrans.translation.ensemble import Ensemble
from mtrans.translation.search import beam_search, sample

_MOST_THREADS = 4  # more would mostly wait for Python's global lock


def load_model(folder: ModelDir, config: ModelConfig, vocab_sizes: tuple[int, int]) -> Transformer:
    model = Transformer(config, *vocab_sizes)
    try:
        set_weights(model, load_tensors(folder.weights)[0])
    except Damaged as error:
        folder.damaged(str(error))
    return model


def source_rows(sources: Sequence[list[int]], device: torch.device) -> Rows:
    """One sentence in each row."""
    rows = lay_out(Sentences.of(sources), [[i] for i in range(len(sources))], length=None)
    return Rows(*torch.from_numpy(rows).to(device))


class TorchEngine:
    def __init__(self, *models: Transformer) -> None:
        self._model = models[0] if len(models) == 1 else Ensemble(models)
        self._device = models[0].output.weight.device

    @classmethod
    def load(cls, folders: Sequence[ModelDir], vocab_sizes: tuple[int, int], device: str) -> Self:
        models = [load_model(folder, folder.read_config().model, vocab_sizes) for folder in folders]
        chosen = pick_device(device)
        for model in models:
            model.to(chosen).eval()
            if packing_pays(chosen):
                pack_weights(model)
        return cls(*models)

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

    @torch.inference_mode()
    def _search_batch(
        self, sources: Sequence[list[int]], config: DecodingConfig, seeds: Sequence[Sequence[int]]
    ) -> list[list[Hypothesis]]:
        cache = self._model.encode(source_rows(sources, self._device))
        longest = [longest_translation(len(source)) for source in sources]
        limits = torch.tensor(longest, device=self._device)
        if not config.sample:
            return beam_search(self._model, cache, limits, config.beam, config.length_penalty)
        draws = [np.random.default_rng(seed).random(max(longest), np.float32) for seed in seeds]
        uniform = torch.from_numpy(np.stack(draws)).to(self._device)
        return [[drawn] for drawn in sample(self._model, cache, limits, uniform, config)]
