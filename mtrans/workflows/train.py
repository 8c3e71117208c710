"""Claim a folder, prepare the data if need be, and train a model in it."""

import logging
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import monotonic

import torch

from mtrans import files
from mtrans.config.loading import load_config
from mtrans.config.schema import Config, TrainingConfig
from mtrans.data import prepared
from mtrans.data.arrays import Corpus
from mtrans.data.planning import row_length
from mtrans.edits import edits
from mtrans.errors import UserError
from mtrans.model.transformer import Transformer
from mtrans.speed.twins import twin_of
from mtrans.store.folder import Manifest, ModelDir, format_for
from mtrans.store.saved import SavedModel
from mtrans.text import vocabulary
from mtrans.training import runtime as runtimes
from mtrans.training.head_start import give_head_start
from mtrans.training.loop import Loop
from mtrans.training.loss import Objective
from mtrans.training.precision import choose_precision
from mtrans.training.runtime import Runtime
from mtrans.training.sampled_softmax import Sampler
from mtrans.training.schedule import Budget
from mtrans.training.trainer import Trainer
from mtrans.workflows import fine_tuning, prepare, tasks
from mtrans.workflows.before_and_after import Before
from mtrans.workflows.run_folder import Run, claim

log = logging.getLogger(__name__)
_MPS_WIDTH = 512  # a narrower model is faster with the CPU's kernels


def train(
    config: str | Path | Config,
    out: str | Path | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    init: str | Path | None = None,
    started: float | None = None,
    count_setup: bool = True,
) -> Path:
    """Returns the model folder. `started`, by time.monotonic, is when the minutes began.

    Without `count_setup`, they begin at the first step.
    """
    started = monotonic() if started is None else started
    folder = ModelDir(Path(out) if out else default_folder(config))
    if init and Path(init).resolve() == folder.path.resolve():
        raise UserError(f"{init} is both --init and --out. Fine-tune into a new folder.")
    config = load_config(config)
    if any(Path(given.model).resolve() == folder.path.resolve() for given in config.data.synthetic):
        raise UserError(f"{folder.path} makes this run's data, so it cannot be --out as well.")
    parent = SavedModel.load(init) if init else None
    config = fine_tuning.config_for(parent, config) if parent else config
    training = config.training
    if training.beat_parent and not parent:
        raise UserError("This config fine-tunes a model. Name one with --init.")
    suits_mps = config.model.width >= _MPS_WIDTH and training.batching == "packed"

    with runtimes.start(training.device, suits_mps) as runtime, ExitStack() as held:
        runtime.require_memory(config.model)
        precision = runtime.on_main(lambda: _precision(training, runtime.device))
        wanted = runtime.on_main(lambda: _origins(config, parent, runtime))
        run = runtime.on_main(
            lambda: held.enter_context(claim(folder, config, wanted, resume, overwrite))
        )
        if run.manifest.finished:
            log.info("The run in %s has already finished.", folder.path)
            return folder.path

        data = runtime.on_main(lambda: _data(config, parent, run))
        data = data if data.is_dir() else _data(config, parent, run)  # a cache that is not shared
        if config.data.synthetic:  # translating may well take longer than the whole budget
            started = monotonic()
        corpus, tokenizers = (
            Corpus.load(data / prepared.TRAIN),
            vocabulary.load(data / prepared.TOKENIZER),
        )

        torch.manual_seed(training.seed)
        if parent:
            model = fine_tuning.network_for(parent, config, tokenizers, corpus)
        else:
            model = Transformer(config.model, *tokenizers.sizes)
            if training.head_start and not run.checkpoint:
                text = Corpus.load(data / prepared.TEXT) if config.data.mono else None
                give_head_start(model, config.model, corpus, text)
        max_length = max(row_length(corpus) - 1, parent.manifest.max_length if parent else 0)
        task = (
            tasks.pretraining
            if config.data.mono
            else partial(tasks.translation, max_length=max_length)
        )
        model, batches, targets, validator, sample = task(model, tokenizers, config, data)
        samples = training.softmax_samples if runtime.device.type == "cpu" else None
        sampler = Sampler(targets, tokenizers.sizes[1], samples) if samples else None
        objective = Objective(model, training.label_smoothing, sampler).to(runtime.device)
        twin = held.enter_context(twin_of(objective, training, runtime, precision))
        trainer = Trainer(objective, batches, training, runtime, precision, twin)
        trainer.warm_up()  # a model that cannot run fails here, before anything is written

        manifest = run.manifest.model_copy(
            update={
                "tokenizer_sha256": files.sha256_of_folder(data / prepared.TOKENIZER),
                "max_length": max_length,
                "prepared": data.name,
                "precision": precision,
                "edits": sorted(set(edits(model).values())),
            }
        )
        budget, before = Budget(training, started if count_setup else monotonic()), None
        if training.max_epochs:
            budget.most_tokens = training.max_epochs * int((corpus.target.lengths + 1).sum())
        if parent and training.beat_parent:
            before = runtime.on_main(lambda: Before.measure(parent, config, data / prepared.SPLITS))
            budget.kept_back = before.general_seconds
        loop = Loop(training, runtime, trainer, validator, sample, budget, run.folder)
        size = sum(weight.numel() for weight in model.parameters() if weight.requires_grad)
        ranks = f", in {runtime.world} processes" if runtime.world > 1 else ""
        log.info(f"Training {size:,} parameters on {runtime.device} in {precision}{ranks}.")
        if run.checkpoint:
            loop.resume(run.checkpoint)
        runtime.on_main(lambda: run.begin(config, manifest, data))
        progress = loop.run()
        if before:
            runtime.on_main(lambda: before.keep_the_better(run.folder, progress.best_bleu))
        runtime.on_main(run.finish)
    bleu, loss = f"{progress.best_bleu:.2f}", f"{progress.best_loss:.3f}"
    score = f"validation loss {loss}" if config.data.mono else f"greedy validation BLEU {bleu}"
    kept = f"model of step {progress.best_step:,} ({score})"
    log.info(
        f"Trained for {progress.step:,} steps in {progress.seconds / 60:.1f} minutes. Kept the "
        f"{'parent' if before and progress.best_bleu <= before.val else kept}."
    )
    return folder.path


def default_folder(config: str | Path | Config) -> Path:
    return Path("runs") / ("model" if isinstance(config, Config) else Path(config).stem)


def _precision(config: TrainingConfig, device: torch.device) -> str:
    """Chosen afresh when a run resumes, for it may be on another device."""
    if (config.precision, device.type, config.kernels) != ("auto", "cpu", True):
        return choose_precision(config.precision, device)
    from mtrans.speed.precision import fastest_precision  # late: a GPU has no use for Numba

    return fastest_precision()


def _origins(config: Config, parent: SavedModel | None, runtime: Runtime) -> Manifest:
    """What a run must have in common with the one that it resumes."""
    return Manifest(
        format=format_for(config),
        origin=parent.manifest.origin if parent else None,
        data=prepare.key_of_inputs(config, parent.tokenizers if parent else None),
        parent_sha256=files.sha256(parent.folder.weights) if parent else None,
        processes=runtime.world,
    )


def _data(config: Config, parent: SavedModel | None, run: Run) -> Path:
    if not run.checkpoint:
        report = prepare.prepare_with(config, parent.tokenizers if parent else None, grow=True)
    else:  # a newer mtrans might prepare it otherwise
        report = prepare.as_prepared_for(run.folder, config)
    log.info("%s", report)
    return report.folder
