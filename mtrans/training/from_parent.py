"""A run from a parent never ends below it: the folder holds the parent until it is beaten."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from time import monotonic

from mtrans import files, metrics
from mtrans.config.schema import Config
from mtrans.data.prepared import TrainingData
from mtrans.languages import Direction
from mtrans.model.transformer import Transformer
from mtrans.store.folder import ModelDir
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import load_tensors
from mtrans.tokenizers.habits import Habits
from mtrans.training.averaging import ParentAverage
from mtrans.training.checkpoint import Progress
from mtrans.training.runtime import Runtime
from mtrans.training.task import Task
from mtrans.translation.scoring import GREEDY, scored
from mtrans.translation.translator import Translator

log = logging.getLogger(__name__)
_MOST_GENERAL = 250  # lines, spread evenly: they are translated twice within the run's minutes
_FORGETS = 1.0  # BLEU


def is_rival(parent: SavedModel, config: Config, directions: Sequence[Direction]) -> bool:
    """Whether it already does what the run is to learn."""
    both_translate = parent.objective == config.training.objective == "translation"
    return both_translate and all(map(parent.nearest, directions))


class FromParent(Task):
    can_turn = False  # it would unlearn the parent's own direction

    def __init__(
        self, network: Transformer, config: Config, data: TrainingData, parent: SavedModel
    ):
        super().__init__(network, config, data, parent.manifest.max_length)
        self._parent, self._average = parent, None
        if share := config.training.parent_share:
            old, _ = load_tensors(parent.folder.weights)
            self._average = ParentAverage(network, old, data.corpus, share)

    def get_ready(self, runtime: Runtime) -> None:
        super().get_ready(runtime)
        directions = self.data.directions
        if is_rival(self._parent, self.config, directions) and all(
            map(self._is_asked_alike, directions)
        ):
            path = self._parent.path
            self.to_beat = runtime.on_main(lambda: self._bleu(path, "val"))
            log.info(f"The parent: greedy validation BLEU {self.to_beat:.2f}")
            began = monotonic()
            self._general = runtime.on_main(lambda: self._general_bleu(path))
            self.seconds_to_close = monotonic() - began

    def _is_asked_alike(self, direction: Direction) -> bool:
        """Or the parent's weights could not stand in this folder."""
        own = _towards(self._parent, direction).direction
        return list(own.source_prefix) == list(direction.source_prefix)

    def begin(self, folder: ModelDir, progress: Progress) -> None:
        if self.to_beat is not None and progress.best_bleu < self.to_beat:
            parent = self._parent
            views = {each.name: _towards(parent, each) for each in self.data.directions}
            tables = self.tables | {n: v.lexical_table for n, v in views.items() if v.lexical_table}
            habits = {name: view.tokenizers.habits for name, view in views.items()}
            tokenizers = replace(parent.tokenizers, habits=Habits.for_each(habits))
            folder.put_vocabulary(tokenizers, tables, parent.manifest.max_length)
            files.write_atomically(folder.weights, parent.folder.weights.read_bytes())

    def as_kept(self) -> AbstractContextManager[None]:
        return self._average.in_place() if self._average else nullcontext()

    def close(self, folder: ModelDir, progress: Progress) -> str:
        if self.to_beat is None:
            return super().close(folder, progress)
        parent, bleu = self._parent.path, progress.best_bleu
        log.info(f"Greedy validation BLEU: {self.to_beat:.2f} before, {bleu:.2f} after.")
        if bleu < self.to_beat:
            log.warning(
                f"Training brought no gain, so the model that is kept is a copy of {parent}. "
                "It may need more pairs, more minutes or lower rates."
            )
            return "the parent"
        if (after := self._general_bleu(folder.path)) is not None and self._general is not None:
            log.info(f"On general text: {self._general:.2f} before, {after:.2f} after.")
            if (lost := self._general - after) > _FORGETS:
                log.warning(
                    f"The model has forgotten {lost:.1f} BLEU of general text. Use {parent} for "
                    "that, or add general pairs to --data."
                )
        return super().close(folder, progress)

    def _general_bleu(self, model: Path) -> float | None:
        has_general = any(self.data.split("general", each) for each in self.data.directions)
        return self._bleu(model, "general", _MOST_GENERAL) if has_general else None

    def _bleu(self, model: Path, name: str, most_lines: int | None = None) -> float:
        """The mean over the directions that have that set."""
        saved, bleus = SavedModel.load(model), []
        rules = self.config.decoding.model_dump(include={"mend", "raw"})
        for direction in self.data.directions:
            if split := self.data.split(name, direction):
                stride = -(-len(split[0]) // most_lines) if most_lines else 1
                source, target, _ = _towards(saved, direction).direction
                device = self.config.training.device
                translator = Translator.load(
                    model, source=source, target=target, device=device, engine="torch"
                )
                sources, references = (side[::stride] for side in split)
                _, counts = scored(translator, sources, references, **rules, **GREEDY)
                bleus.append(metrics.bleu_of_counts(counts))
        return fmean(bleus)


def _towards(saved: SavedModel, direction: Direction) -> SavedModel:
    return saved.nearest(direction) or saved
