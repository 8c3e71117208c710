"""Is a fine-tuned model better than its parent, and what has it forgotten?"""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Self

from mtrans import files, metrics
from mtrans.config.schema import Config
from mtrans.data import held_out
from mtrans.store.folder import ModelDir
from mtrans.store.saved import SavedModel
from mtrans.translation.translator import Translator

log = logging.getLogger(__name__)
_MOST_GENERAL = 250  # lines, spread evenly: they are translated twice within the run's minutes
_FORGETS = 1.0  # BLEU


@dataclass(frozen=True)
class Before:
    """The parent's scores, from a greedy search as in validation."""

    parent: SavedModel
    config: Config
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
        return cls(parent, config, val, general, monotonic() - began)

    def keep_the_better(self, folder: ModelDir, val: float) -> None:
        log.info(f"Greedy validation BLEU: {self.val:.2f} before, {val:.2f} after.")
        if val <= self.val:
            log.warning(
                f"Fine-tuning brought no gain, so the model that is kept is a copy of "
                f"{self.parent.path}. It may need more pairs, or more minutes."
            )
            self._put_parent_in(folder)
        elif self.general is not None:
            device = self.config.training.device
            translator = Translator.load(folder.path, device=device, engine="torch")
            after = _general_bleu(translator, self.config, folder.splits)
            log.info(f"On general text: {self.general:.2f} before, {after:.2f} after.")
            if self.general - after > _FORGETS:
                log.warning(
                    f"The model has forgotten {self.general - after:.1f} BLEU of general text. Use "
                    f"{self.parent.path} for that, or add general pairs to --data."
                )

    def _put_parent_in(self, folder: ModelDir) -> None:
        """With its own tokenizer, for it has not learnt any new letters."""
        parent = self.parent
        for path in (folder.checkpoints, folder.weights, folder.tokenizer):
            files.remove(path)  # in this order, a kill leaves a run that starts afresh
        shutil.copytree(parent.folder.tokenizer, folder.tokenizer)
        if parent.links:
            parent.links.save(folder.links)
        own = parent.manifest.model_dump(include={"tokenizer_sha256", "max_length"})
        folder.write_manifest(folder.read_manifest().model_copy(update=own))
        files.write_atomically(folder.weights, parent.folder.weights.read_bytes())


def _general_bleu(translator: Translator, config: Config, splits: Path) -> float:
    sources, references = held_out.read_split(splits, "general")
    stride = -(-len(sources) // _MOST_GENERAL)
    return _bleu(translator, config, sources[::stride], references[::stride])


def _bleu(translator: Translator, config: Config, sources: list[str], refs: list[str]) -> float:
    mend = config.decoding.mend
    (found,) = translator.stream([sources], warn=False, beam=1, sample=False, mend=mend)
    return metrics.bleu([best.text for (best,) in found], refs, config.data.target)
