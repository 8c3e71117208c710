from collections.abc import Sequence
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
from mtrans.translation.engines.engine import Hypothesis, longest_translation
from mtrans.translation.search import beam_search, sample


def load_model(folder: ModelDir, config: ModelConfig, vocab_sizes: tuple[int, int]) -> Transformer:
    model = Transformer(config, *vocab_sizes)
    try:
        set_weights(model, load_tensors(folder.weights)[0])
    except Damaged as error:
        folder.damaged(str(error))
    return model


class TorchEngine:
    def __init__(self, model: Transformer) -> None:
        self._model = model
        self._device = model.output.weight.device

    @classmethod
    def load(
        cls, folder: ModelDir, config: ModelConfig, vocab_sizes: tuple[int, int], device: str
    ) -> Self:
        return cls(load_model(folder, config, vocab_sizes).to(pick_device(device)).eval())

    @torch.inference_mode()
    def search(
        self, sources: Sequence[list[int]], config: DecodingConfig, seeds: Sequence[Sequence[int]]
    ) -> list[list[Hypothesis]]:
        rows = lay_out(Sentences.of(sources), [[i] for i in range(len(sources))], length=None)
        cache = self._model.encode(Rows(*torch.from_numpy(rows).to(self._device)))
        longest = [longest_translation(len(source)) for source in sources]
        limits = torch.tensor(longest, device=self._device)
        if not config.sample:
            return beam_search(self._model, cache, limits, config.beam, config.length_penalty)
        draws = [np.random.default_rng(seed).random(max(longest), np.float32) for seed in seeds]
        uniform = torch.from_numpy(np.stack(draws)).to(self._device)
        return [[drawn] for drawn in sample(self._model, cache, limits, uniform, config)]
