"""Claim a folder, prepare the data if need be, and train a model in it."""

import logging
from contextlib import ExitStack
from pathlib import Path
from time import monotonic

from mtrans import files
from mtrans.config.loading import load_config
from mtrans.config.names import default_folder, recipe_name
from mtrans.config.schema import Config
from mtrans.errors import UserError
from mtrans.store.folder import Manifest, ModelDir, format_for
from mtrans.store.saved import SavedModel
from mtrans.training import runtime as runtimes
from mtrans.training.runtime import Runtime
from mtrans.workflows import diversify, fine_tuning, prepare
from mtrans.workflows.fit import fit, precision_for, try_out
from mtrans.workflows.resuming import as_begun
from mtrans.workflows.run_folder import Run, claim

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
        raise UserError(f"{init} is both --init and --out. Fine-tune into a new folder.")
    if not isinstance(config, Config):
        recipe = recipe_name(config)
        config = as_begun(config, {}, folder) if resume else config
    config = load_config(config)
    if any(Path(given.model).resolve() == folder.path.resolve() for given in config.data.synthetic):
        raise UserError(f"{folder.path} makes this run's data, so it cannot be --out as well.")
    parent = SavedModel.load(init) if init else None
    if parent:
        parent.require_own_code()
    config = fine_tuning.config_for(parent, config) if parent else config
    training = config.training
    if training.beat_parent and not parent:
        raise UserError("This config fine-tunes a model. Name one with --init.")
    suits_any_gpu = config.model.width >= _WIDE and training.batching == "packed"

    with runtimes.start(training.device, suits_any_gpu) as runtime, ExitStack() as held:
        runtime.require_memory(config.model)
        precision = runtime.on_main(lambda: precision_for(training, runtime.device))
        wanted = runtime.on_main(lambda: _origins(config, parent, runtime, recipe))
        run = runtime.on_main(
            lambda: held.enter_context(claim(folder, config, wanted, resume, overwrite, may_refit))
        )
        if run.manifest.finished:
            log.info("The run in %s has already finished.", folder.path)
            return folder.path

        data = runtime.on_main(lambda: _data(config, parent, run))
        data = data if data.is_dir() else _data(config, parent, run)  # a cache that is not shared
        if config.data.synthetic:  # translating may well take longer than the whole budget
            started = monotonic()
        if diversify.has_helpers(config, parent):
            started = (started if count_setup else monotonic()) - diversify.seconds_spent(run)
            count_setup = True
            if not run.checkpoint:
                try_out(config, run, data, runtime, precision)
            data = held.enter_context(diversify.diversified(config, run, data, runtime, precision))
        fit(config, run, data, runtime, precision, started if count_setup else None, parent)
    return folder.path


def _origins(
    config: Config, parent: SavedModel | None, runtime: Runtime, recipe: str | None
) -> Manifest:
    """What a run must have in common with the one that it resumes."""
    return Manifest(
        format=format_for(config),
        origin=parent.manifest.origin if parent else None,
        data=prepare.key_of_inputs(config, parent.tokenizers if parent else None),
        parent_sha256=files.sha256(parent.folder.weights) if parent else None,
        processes=runtime.world,
        recipe=recipe,
    )


def _data(config: Config, parent: SavedModel | None, run: Run) -> Path:
    if not run.checkpoint:
        report = prepare.prepare_with(config, parent.tokenizers if parent else None, grow=True)
    else:  # a newer mtrans might prepare it otherwise
        report = prepare.as_prepared_for(run.folder, config)
    log.info("%s", report)
    return report.folder
