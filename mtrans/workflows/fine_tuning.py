"""Starting from a trained model, whose tokenizer and shape a new run keeps."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mtrans import files
from mtrans.config import kinds
from mtrans.config.loading import load_config
from mtrans.config.schema import Config
from mtrans.data.arrays import Corpus
from mtrans.model.transformer import Transformer
from mtrans.model_dir import ModelDir
from mtrans.text import vocabulary
from mtrans.text.tokenizer import UNK, Tokenizers
from mtrans.translation.engines.pytorch import load_model

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Parent:
    config: Config  # the new run's, with the parent's tokenizer and shape
    tokenizers: Tokenizers
    model: Transformer
    sha256: str

    @classmethod
    def load(cls, path: str | Path, config: Config) -> Self:
        folder = ModelDir.open(path)
        own = folder.read_config()
        directions = own.data.direction, config.data.direction
        if directions[0] != directions[1]:
            log.warning("%s translates %s, but this run trains %s.", path, *directions)
        shape = own.model.model_copy(update={"dropout": config.model.dropout})
        config = config.model_copy(update={"tokenizer": own.tokenizer, "model": shape})
        if kinds.unable(shape, "packs"):
            padded = {"training.batching": "padded", "training.cuda_graph": False}
            config = load_config(config, padded)
        tokenizers = vocabulary.load(folder.tokenizer)
        model = load_model(folder, shape, tokenizers.sizes)
        return cls(config, tokenizers, model, files.sha256(folder.weights))

    def report_coverage(self, corpus: Corpus) -> None:
        languages = self.config.data.source, self.config.data.target
        for language, side in zip(languages, corpus, strict=True):
            known = 1 - (side.ids == UNK).mean()
            log.info(f"The parent's vocabulary covers {known:.2%} of the new {language} tokens.")
