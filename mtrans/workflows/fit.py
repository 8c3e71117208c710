"""Build a model for prepared data, and train it in a folder that has been claimed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

import torch
from torch import Tensor

from mtrans import files
from mtrans.config.schema import Config, TrainingConfig
from mtrans.data import prepared
from mtrans.data.arrays import Corpus
from mtrans.data.links import Links
from mtrans.data.planning import row_length
from mtrans.model.transformer import Transformer
from mtrans.speed.twins import twin_of
from mtrans.store import own_code, splits
from mtrans.store.saved import SavedModel
from mtrans.store.tensors import load_tensors, save_tensors
from mtrans.tokenizers import vocabulary
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.tokenizers.words import Words
from mtrans.training.averaging import ParentAverage
from mtrans.training.checkpoint import shares_spelling
from mtrans.training.head_start import give_head_start
from mtrans.training.loop import Loop
from mtrans.training.loss import Objective
from mtrans.training.precision import choose_precision
from mtrans.training.rehearsal import rehearse
from mtrans.training.runtime import Runtime
from mtrans.training.sampled_softmax import Sampler
from mtrans.training.schedule import Budget
from mtrans.training.step import Step
from mtrans.training.trainer import Trainer
from mtrans.workflows import fine_tuning, tasks
from mtrans.workflows.before_and_after import Before, Vocabulary, is_rival
from mtrans.workflows.run_folder import Run

log = logging.getLogger(__name__)


def fit(
    config: Config,
    run: Run,
    data: Path,
    runtime: Runtime,
    precision: str,
    started: float | None,
    parent: SavedModel | None = None,
) -> None:
    """With no time at which it `started`, the clock starts at the first step."""
    training, corpus = config.training, Corpus.load(data / prepared.TRAIN)
    tokenizers = vocabulary.load(data / prepared.TOKENIZER)
    torch.manual_seed(training.seed)
    if parent:
        model = fine_tuning.network_for(parent, config, tokenizers, corpus)
    else:
        model = Transformer(config.model, *tokenizers.sizes)
        if training.head_start and not run.checkpoint:
            text = Corpus.load(data / prepared.TEXT) if config.data.mono else None
            give_head_start(model, config.model, corpus, text)
    if run.checkpoint:
        own_code.require_to_resume(run.folder.path, run.manifest.edits, model, config.model)
    edits = own_code.edits_of_model(model, config.model)
    training_edits = sorted({*run.manifest.training_edits, *own_code.edits_of(Objective, Step)})
    max_length = max(row_length(corpus) - 1, parent.manifest.max_length if parent else 0)
    task = tasks.task_for(model, tokenizers, config, data, max_length)
    with _trainer(task, tokenizers, config, run, runtime, precision) as trainer:
        size = sum(weight.numel() for weight in task.model.parameters() if weight.requires_grad)
        ranks = f", in {runtime.world} processes" if runtime.world > 1 else ""
        log.info(f"Training {size:,} parameters on {runtime.device} in {precision}{ranks}.")
        log.info("%s", rehearse(trainer, task.validators.glimpse, runtime, run.out.path))

        described = splits.described(data / prepared.SPLITS) | {
            "tokenizer_sha256": files.sha256_of_folder(data / prepared.TOKENIZER),
            "max_length": max_length,
            "prepared": data.name,
            "precision": precision,
            "edits": edits,
            "training_edits": training_edits,
        }
        budget, before = Budget(training, monotonic() if started is None else started), None
        if training.max_epochs:
            budget.most_tokens = training.max_epochs * int((corpus.target.lengths + 1).sum())
        if parent and is_rival(parent, config):
            before = runtime.on_main(lambda: Before.measure(parent, config, data / prepared.SPLITS))
            budget.kept_back = before.general_seconds
        own = Vocabulary(data / prepared.TOKENIZER, _links(config, corpus, tokenizers), max_length)

        def keep(weights: dict[str, Tensor], notes: object) -> None:
            own.put_in(run.folder)
            save_tensors(run.folder.weights, weights, notes)

        to_beat = before.val if before else None
        loop = Loop(training, runtime, trainer, task.validators, budget, run.folder, keep, to_beat)
        if parent and training.parent_share:
            old, _ = load_tensors(parent.folder.weights)
            loop.as_kept = ParentAverage(task.model, old, corpus, training.parent_share).in_place
        if run.checkpoint:
            loop.resume(run.checkpoint, runtime.on_main(run.folder.read_config).training)
        runtime.on_main(lambda: run.begin(config, run.manifest.model_copy(update=described), data))
        if before and loop.progress.best_bleu < before.val:
            runtime.on_main(lambda: before.put_parent_in(run.folder, own.links))
        progress = loop.run()
        if before:
            runtime.on_main(lambda: before.tell_the_change(run.folder, progress.best_bleu))
        runtime.on_main(run.finish)
    bleu, loss = f"{progress.best_bleu:.2f}", f"{progress.best_loss:.3f}"
    score = f"validation loss {loss}" if config.data.mono else f"greedy validation BLEU {bleu}"
    kept = f"model of step {progress.best_step:,} ({score})"
    log.info(
        f"Trained for {progress.step:,} steps in {progress.seconds / 60:.1f} minutes. Kept the "
        f"{'parent' if before and progress.best_bleu < before.val else kept}."
    )


def _links(config: Config, corpus: Corpus, tokenizers: Tokenizers) -> Links | None:
    return Links.learn(corpus, tokenizers.sizes[1]) if config.decoding.coverage else None


def try_out(config: Config, run: Run, data: Path, runtime: Runtime, precision: str) -> None:
    """The rehearsal alone, for a run that has long work to do before it fits its model."""
    tokenizers = vocabulary.load(data / prepared.TOKENIZER)
    model = Transformer(config.model, *tokenizers.sizes)
    task = tasks.task_for(model, tokenizers, config, data, config.data.max_length)
    with _trainer(task, tokenizers, config, run, runtime, precision) as trainer:
        log.info("%s", rehearse(trainer, task.validators.glimpse, runtime, run.out.path))


@contextmanager
def _trainer(
    task: tasks.Task,
    tokenizers: Tokenizers,
    config: Config,
    run: Run,
    runtime: Runtime,
    precision: str,
) -> Iterator[Trainer]:
    training = config.training
    samples = training.softmax_samples if runtime.device.type == "cpu" else None
    sampler = Sampler(task.targets, tokenizers.sizes[1], samples) if samples else None
    objective = Objective(task.model, training.label_smoothing, sampler).to(runtime.device)
    spellings = [
        side.as_subwords() if isinstance(side, Words) else side.pieces
        for side in (tokenizers.source, tokenizers.target)
    ]
    is_without = training.share_spelling and run.checkpoint and not shares_spelling(run.checkpoint)
    if is_without or config.tokenizer.kind == "imported":
        spellings = []
    with twin_of(objective, training, runtime, precision) as twin:
        yield Trainer(objective, task.batches, training, runtime, precision, twin, spellings)


def precision_for(config: TrainingConfig, device: torch.device) -> str:
    """Chosen afresh when a run resumes, for it may be on another device."""
    if (config.precision, device.type, config.kernels) != ("auto", "cpu", True):
        return choose_precision(config.precision, device)
    from mtrans.speed.precision import fastest_precision  # late: a GPU has no use for Numba

    return fastest_precision()
