"""A run from a parent never ends below it: the folder holds the parent until it is beaten."""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import NamedTuple, Self

from mtrans import files, metrics
from mtrans.config.schema import Config
from mtrans.data import held_out
from mtrans.data.links import Links
from mtrans.store.folder import ModelDir
from mtrans.store.saved import SavedModel
from mtrans.translation.translator import Translator

log = logging.getLogger(__name__)
_MOST_GENERAL = 250  # lines, spread evenly: they are translated twice within the run's minutes
_FORGETS = 1.0  # BLEU


class Vocabulary(NamedTuple):
    """What goes with a model's weights. A child's may have letters that its parent's lacks."""

    tokenizer: Path
    links: Links | None
    max_length: int

    def put_in(self, folder: ModelDir) -> None:
        sha256 = files.sha256_of_folder(self.tokenizer)
        if files.sha256_of_folder(folder.tokenizer) != sha256:
            for path in (folder.weights, folder.tokenizer):  # so that a kill leaves no mixture
                files.remove(path)
            shutil.copytree(self.tokenizer, folder.tokenizer)
        if self.links:
            self.links.save(folder.links)
        own = {"tokenizer_sha256": sha256, "max_length": self.max_length}
        folder.write_manifest(folder.read_manifest().model_copy(update=own))


def is_rival(parent: SavedModel, config: Config) -> bool:
    """Whether it already does what the run is to learn."""
    is_same = parent.config.data.direction.is_same(config.data.direction)
    return is_same and parent.objective == config.training.objective == "translation"


@dataclass(frozen=True)
class Before:
    """The parent's scores, from a greedy search as in validation."""

    parent: SavedModel
    config: Config
    splits: Path
    val: float
    general: float | None
    general_seconds: float

    @classmethod
    def measure(cls, parent: SavedModel, config: Config, splits: Path) -> Self:
        translator = Translator.load(parent.path, device=config.training.device, engine="torch")
        val = _bleu(translator, config, *held_out.read_split(splits, "val"))
        log.info(f"The parent: greedy validation BLEU {val:.2f}")
        began = monotonic()
        general = _general_bleu(translator, config, splits) if config.data.general else None
        return cls(parent, config, splits, val, general, monotonic() - began)

    def put_parent_in(self, folder: ModelDir, spare: Links | None) -> None:
        parent = self.parent
        own = Vocabulary(parent.folder.tokenizer, parent.links or spare, parent.manifest.max_length)
        own.put_in(folder)
        files.write_atomically(folder.weights, parent.folder.weights.read_bytes())

    def tell_the_change(self, folder: ModelDir, val: float) -> None:
        log.info(f"Greedy validation BLEU: {self.val:.2f} before, {val:.2f} after.")
        if val < self.val:
            log.warning(
                f"Training brought no gain, so the model that is kept is a copy of "
                f"{self.parent.path}. It may need more pairs, more minutes or lower rates."
            )
        elif self.general is not None:
            device = self.config.training.device
            translator = Translator.load(folder.path, device=device, engine="torch")
            after = _general_bleu(translator, self.config, self.splits)
            log.info(f"On general text: {self.general:.2f} before, {after:.2f} after.")
            if self.general - after > _FORGETS:
                log.warning(
                    f"The model has forgotten {self.general - after:.1f} BLEU of general text. Use "
                    f"{self.parent.path} for that, or add general pairs to --data."
                )


def _general_bleu(translator: Translator, config: Config, splits: Path) -> float:
    sources, references = held_out.read_split(splits, "general")
    stride = -(-len(sources) // _MOST_GENERAL)
    return _bleu(translator, config, sources[::stride], references[::stride])


def _bleu(translator: Translator, config: Config, sources: list[str], refs: list[str]) -> float:
    mend = config.decoding.mend
    found = translator.results(sources, beam=1, sample=False, mend=mend)
    return metrics.bleu([result.text for result in found], refs, config.data.target)
