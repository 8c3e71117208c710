"""Prepare the data if need be, claim a folder, and train a model in it."""

import logging
from contextlib import ExitStack
from pathlib import Path
from time import monotonic

import torch

from mtrans import files
from mtrans.config.loading import load_config
from mtrans.config.schema import Config
from mtrans.data import held_out, prepared
from mtrans.data.arrays import Corpus
from mtrans.data.batching import row_length
from mtrans.errors import UserError
from mtrans.model.transformer import Transformer
from mtrans.model_dir import Manifest, ModelDir
from mtrans.text import vocabulary
from mtrans.training import runtime as runtimes
from mtrans.training.head_start import give_head_start
from mtrans.training.loop import Loop
from mtrans.training.precision import choose_precision
from mtrans.training.runtime import Runtime
from mtrans.training.schedule import Budget
from mtrans.training.step import Stepper
from mtrans.training.validation import Validator
from mtrans.workflows import run_folder
from mtrans.workflows.fine_tuning import Parent
from mtrans.workflows.prepare import prepare_with

log = logging.getLogger(__name__)


def train(
    config: str | Path | Config,
    out: str | Path | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    init: str | Path | None = None,
    started: float | None = None,
) -> Path:
    """Returns the model folder. `started`, by time.monotonic, is when the minutes began."""
    started = monotonic() if started is None else started
    folder = ModelDir(Path(out) if out else default_folder(config))
    if resume and overwrite:
        raise UserError("Give --resume or --overwrite, not both.")
    if init and Path(init).resolve() == folder.path.resolve():
        raise UserError(f"{init} is both --init and --out. Fine-tune into a new folder.")
    config = load_config(config)
    if any(Path(given.model).resolve() == folder.path.resolve() for given in config.data.synthetic):
        raise UserError(f"{folder.path} makes this run's data, so it cannot be --out as well.")
    parent = Parent.load(init, config) if init else None
    config = parent.config if parent else config

    with runtimes.start(config.training.device) as runtime, ExitStack() as held:
        precision = runtime.on_main(
            lambda: choose_precision(config.training.precision, runtime.device)
        )
        runtime.on_main(lambda: run_folder.check_usable(folder, may_exist=resume or overwrite))
        data = _prepare(config, parent, runtime)
        if config.data.synthetic:  # translating may well take longer than the whole budget
            started = monotonic()
        corpus = Corpus.load(data / prepared.TRAIN)
        if parent:
            parent.report_coverage(corpus)
        manifest = Manifest(
            tokenizer_sha256=files.sha256_of_folder(data / prepared.TOKENIZER),
            max_length=row_length(corpus) - 1,
            data=data.name,
            parent_sha256=parent.sha256 if parent else None,
            precision=precision,
            processes=runtime.world,
        )

        def claim() -> tuple[Manifest, Path | None]:
            held.enter_context(run_folder.locked(folder))
            run_folder.check_usable(folder, may_exist=resume or overwrite)  # again, with the lock
            found = run_folder.take_up(folder, config, manifest) if resume else None
            return found or (run_folder.begin(folder, config, manifest, data), None)

        recorded, saved = runtime.on_main(claim)
        if recorded.finished:
            log.info("The run in %s has already finished.", folder.path)
            return folder.path
        loop = _assemble(config, parent, data, corpus, recorded, runtime, folder, started, saved)
        if saved:
            loop.resume(saved)
            log.info(f"Resuming at step {loop.progress.step:,}.")
        progress = loop.run()
        done = recorded.model_copy(update={"finished": True})
        runtime.on_main(lambda: folder.write_manifest(done))
    log.info(
        f"Trained for {progress.step:,} steps in {progress.seconds / 60:.1f} minutes. Kept the "
        f"model of step {progress.best_step:,} (greedy validation BLEU {progress.best_bleu:.2f})."
    )
    return folder.path


def default_folder(config: str | Path | Config) -> Path:
    return Path("runs") / ("model" if isinstance(config, Config) else Path(config).stem)


def _prepare(config: Config, parent: Parent | None, runtime: Runtime) -> Path:
    def prepare() -> Path:
        report = prepare_with(config, parent.tokenizers if parent else None)
        log.info("%s", report)
        return report.folder

    path = runtime.on_main(prepare)
    return path if path.is_dir() else prepare()  # a machine that does not share the cache


def _assemble(
    config: Config,
    parent: Parent | None,
    data: Path,
    corpus: Corpus,
    manifest: Manifest,
    runtime: Runtime,
    folder: ModelDir,
    started: float,
    saved: Path | None,
) -> Loop:
    tokenizers = vocabulary.load(data / prepared.TOKENIZER)
    torch.manual_seed(config.training.seed)
    model = parent.model if parent else Transformer(config.model, *tokenizers.sizes)
    if config.training.head_start and not parent and not saved:
        give_head_start(model, config.model, corpus)
    stepper = Stepper(model, corpus, config, runtime, manifest.precision)
    val = held_out.read_split(data / prepared.SPLITS, "val")
    validator = Validator(model, tokenizers, config, manifest.max_length, val)
    size = sum(parameter.numel() for parameter in model.parameters())
    ranks = f", in {runtime.world} processes" if runtime.world > 1 else ""
    log.info(f"Training {size:,} parameters on {runtime.device} in {manifest.precision}{ranks}.")
    return Loop(
        config.training, runtime, stepper, validator, Budget(config.training, started), folder
    )
