"""Claim a folder, prepare the data if need be, and train a model in it."""

import logging
from contextlib import ExitStack
from pathlib import Path
from time import monotonic
from typing import Any

from mtrans import files
from mtrans.config import kinds
from mtrans.config.loading import load_config
from mtrans.config.names import default_folder, recipe_name
from mtrans.config.schema import Config
from mtrans.data.prepared import TrainingData
from mtrans.errors import UserError
from mtrans.speed.precision import precision_for
from mtrans.store.folder import FORMAT, Manifest, ModelDir
from mtrans.store.saved import SavedModel
from mtrans.tokenizers.labels import lone_prefix
from mtrans.training import runtime as runtimes
from mtrans.training.from_parent import FromParent, is_rival
from mtrans.training.runtime import Runtime
from mtrans.training.schedule import Budget
from mtrans.training.task import Pretraining, Task
from mtrans.workflows import auto, diversify, fine_tuning, prepare
from mtrans.workflows.fit import fit, new_network
from mtrans.workflows.resuming import as_begun, begun_in, earlier_tokens, how_to_train_longer
from mtrans.workflows.run_folder import RunFolder, claim
from mtrans.workflows.timing import tokens_per_second

log = logging.getLogger(__name__)
_WIDE = 512  # a narrower model gains more from the CPU's kernels than from a laptop's own GPU


def train(
    config: str | Path | Config,
    out: str | Path | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    init: str | Path | None = None,
    started: float | None = None,
    count_setup: bool = True,
    recipe: str | None = None,
    may_refit: bool = True,
) -> Path:
    """Returns the model folder. `started`, by time.monotonic, is when the minutes began.

    Without `count_setup`, they begin at the first step. `recipe` names a config that is already
    loaded, and a run that `may_refit` can resume with another budget.
    """
    started = monotonic() if started is None else started
    folder = ModelDir(Path(out) if out else default_folder(config))
    if init and Path(init).resolve() == folder.path.resolve():
        raise UserError(f"{init} is both --init and --out. Give --out a new folder.")
    if not isinstance(config, Config):
        recipe = recipe_name(config)
        config = as_begun(config, {}, folder.path if resume else None)
    config = load_config(config)
    if config.training.auto and (init or config.training.objective != "translation"):
        raise UserError(
            "auto chooses a new model for translation. With --init, use the recipe finetune, "
            "and to pre-train, use tiny."
        )
    if resume and (begun := begun_in(folder, recipe)):
        config = auto.as_before(config, begun)
    config = auto.with_vocabulary(config)
    if any(Path(given.model).resolve() == folder.path.resolve() for given in config.data.synthetic):
        raise UserError(f"{folder.path} makes this run's data, so it cannot be --out as well.")
    parent = SavedModel.load(init) if init else None
    if parent:
        parent.require_own_code()
    config = fine_tuning.config_for(parent, config) if parent else config
    training = config.training
    if training.beat_parent and not parent:
        raise UserError("This config fine-tunes a model. Name one with --init.")
    if config.data.general and not (parent and _may_forget(parent, config)):
        raise UserError("data.general shows what a model from --init forgets. Use data.tests.")
    if training.helpers and config.data.is_mixture and not (parent or config.data.synthetic):
        raise UserError(
            "Helpers need one direction and no `weight`. Give --set training.helpers=0."
        )
    suits_any_gpu = config.model.width >= _WIDE and training.batching == "packed"
    suits_any_gpu &= not training.auto  # its width is not chosen yet

    with runtimes.start(training.device, suits_any_gpu) as runtime, ExitStack() as held:
        if not training.auto:
            runtime.require_memory(config.model)
        precision = runtime.on_main(lambda: precision_for(training, runtime.device))
        wanted = runtime.on_main(lambda: _origins(config, parent, runtime, recipe))
        run = runtime.on_main(
            lambda: held.enter_context(claim(folder, config, wanted, resume, overwrite, may_refit))
        )
        if run.manifest.finished:
            log.info(
                f"The run in {folder.path} has already finished. {how_to_train_longer(folder)}"
            )
            return folder.path

        place = runtime.on_main(lambda: _prepared(config, parent, run))
        place = place if place.is_dir() else _prepared(config, parent, run)  # an unshared cache
        direction = config.data.directions[0]._replace(source_prefix=wanted.source_prefix)
        data = TrainingData.load(place, direction)
        if config.data.synthetic:  # translating may well take longer than the whole budget
            started = monotonic()
        settled = runtime.on_main(lambda: _settled(config, data, runtime, precision))
        budget = Budget(settled.training, started if count_setup else None)
        if diversify.has_helpers(settled, parent):
            data = diversify.with_helpers_pairs(settled, data, budget, run, runtime, precision)
        fit(_task(settled, data, parent, run), budget, run, runtime, precision)
    return folder.path


def pretrain(
    config: str | Path | Config,
    out: str | Path | None = None,
    *,
    mono: files.Paths,
    objective: str,
    **training: Any,
) -> Path:
    """On plain text, for `train` to start from. Other keywords are those of `train`."""
    if objective not in kinds.OBJECTIVES:
        raise UserError(f"Unknown objective {objective!r}. Use {', '.join(kinds.OBJECTIVES)}.")
    chosen = {"data.mono": list(map(str, files.as_list(mono))), "training.objective": objective}
    return train(load_config(config, chosen), out or default_folder(config, objective), **training)


def _settled(config: Config, data: TrainingData, runtime: Runtime, precision: str) -> Config:
    if not config.training.auto:
        return config
    return auto.chosen(config, data, lambda own: tokens_per_second(own, data, runtime, precision))


def _may_forget(parent: SavedModel, config: Config) -> bool:
    return any(is_rival(parent, config, [each]) for each in config.data.directions)


def _task(config: Config, data: TrainingData, parent: SavedModel | None, run: RunFolder) -> Task:
    if parent:
        network = fine_tuning.network_for(parent, config, data)
    else:
        network = new_network(config, data, is_resumed=bool(run.checkpoint))
    if config.training.objective != "translation":
        return Pretraining(network, config, data, parent.manifest.max_length if parent else 0)
    return FromParent(network, config, data, parent) if parent else Task(network, config, data)


def _origins(
    config: Config, parent: SavedModel | None, runtime: Runtime, recipe: str | None
) -> Manifest:
    """What a run must have in common with the one that it resumes."""
    corpus = prepare.key_of_inputs(config, None) if parent else None
    return Manifest(
        format=FORMAT,
        origin=parent.manifest.origin if parent else None,
        source_prefix=list(
            lone_prefix(config.data.directions[0], parent.directions if parent else [])
        ),
        data=prepare.key_of_inputs(config, parent.tokenizers if parent else None),
        parent_sha256=files.sha256(parent.folder.weights) if parent else None,
        corpus=corpus,
        earlier_tokens=earlier_tokens(parent, config, corpus) if parent else 0,
        processes=runtime.world,
        recipe=recipe,
    )


def _prepared(config: Config, parent: SavedModel | None, run: RunFolder) -> Path:
    if run.checkpoint:  # a newer mtrans might prepare it otherwise
        report = prepare.as_prepared_for(run.folder, config)
    else:
        tokenizers, known = (parent.tokenizers, parent.directions) if parent else (None, [])
        report = prepare.prepare_with(config, tokenizers, known, grow=True)
    log.info("%s", report)
    return report.folder
