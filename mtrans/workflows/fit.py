"""Train a task's model, within a budget, in a folder that has been claimed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from mtrans.config.schema import Config, TrainingConfig
from mtrans.data import prepared
from mtrans.data.arrays import Corpus, Sentences
from mtrans.data.planning import Pairs
from mtrans.data.prepared import TrainingData
from mtrans.model.transformer import Transformer
from mtrans.speed.twins import twin_of
from mtrans.store import migrations, own_code
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.training.head_start import give_head_start
from mtrans.training.loop import Loop
from mtrans.training.loss import Objective
from mtrans.training.rehearsal import rehearse
from mtrans.training.runtime import Runtime
from mtrans.training.sampled_softmax import Sampler
from mtrans.training.schedule import Budget
from mtrans.training.step import Step
from mtrans.training.task import Task
from mtrans.training.trainer import Trainer
from mtrans.workflows.run_folder import RunFolder

log = logging.getLogger(__name__)


def fit(task: Task, budget: Budget, run: RunFolder, runtime: Runtime, precision: str) -> None:
    config, folder = task.config, run.folder
    if run.checkpoint:
        own_code.require_to_resume(folder.path, run.manifest.edits, task.network, config.model)
    made = {
        "max_length": task.max_length,
        "precision": precision,
        "edits": own_code.edits_of_model(task.network, config.model),
        "training_edits": sorted(
            {*run.manifest.training_edits, *own_code.edits_of(Objective, Step)}
        ),
    }
    epoch_tokens = task.epoch_tokens
    if earlier := run.manifest.earlier_tokens:
        log.info(f"Going on from the {earlier / epoch_tokens:.1f} epochs that --init has had.")
        budget.earlier_tokens = earlier
        task.batches.skip_to(earlier / epoch_tokens)
    with rehearsed(task, run, runtime, precision) as trainer:
        budget.start()
        if epochs := config.training.max_epochs:
            budget.most_tokens = epochs * epoch_tokens
        task.get_ready(runtime)
        loop = Loop(task, trainer, budget, runtime, folder)
        if run.checkpoint:
            loop.resume(run.checkpoint, runtime.on_main(folder.read_config).training)
        runtime.on_main(lambda: run.begin(config, task.data, made))
        runtime.on_main(lambda: task.begin(folder, loop.progress))
        progress = loop.run()
        kept = runtime.on_main(lambda: task.close(folder, progress))
        runtime.on_main(run.finish)
    minutes = progress.seconds / 60
    log.info(f"Trained for {progress.step:,} steps in {minutes:.1f} minutes. Kept {kept}.")


@contextmanager
def rehearsed(task: Task, run: RunFolder, runtime: Runtime, precision: str) -> Iterator[Trainer]:
    training = task.config.training
    if run.checkpoint and not migrations.shares_spelling(run.checkpoint):
        training = training.model_copy(update={"share_spelling": False})
    given = task.model, task.targets, task.batches, task.data.tokenizers, training
    with trainer_of(*given, runtime, precision) as trainer:
        size = sum(weight.numel() for weight in task.model.parameters() if weight.requires_grad)
        ranks = f", in {runtime.world} processes" if runtime.world > 1 else ""
        log.info(f"Training {size:,} parameters on {runtime.device} in {precision}{ranks}.")
        log.info("%s", rehearse(trainer, task.validators.glimpse, runtime, run.out.path))
        yield trainer


@contextmanager
def trainer_of(
    model: Transformer,
    targets: Sentences,
    batches: Pairs,
    tokenizers: Tokenizers,
    training: TrainingConfig,
    runtime: Runtime,
    precision: str,
) -> Iterator[Trainer]:
    samples = training.softmax_samples if runtime.device.type == "cpu" else None
    sampler = Sampler(targets, tokenizers.sizes[1], samples) if samples else None
    objective = Objective(model, training.label_smoothing, sampler).to(runtime.device)
    spellings = [tokenizers.source.spellings, tokenizers.target.spellings]
    spellings = spellings if all(spellings) else []
    with twin_of(objective, training, runtime, precision) as twin:
        yield Trainer(objective, batches, training, runtime, precision, twin, spellings)


def new_network(config: Config, data: TrainingData, is_resumed: bool) -> Transformer:
    torch.manual_seed(config.training.seed)
    network = Transformer(config.model, *data.tokenizers.sizes)
    if config.training.head_start and not is_resumed:
        text = Corpus.load(data.folder / prepared.TEXT) if config.data.mono else None
        give_head_start(network, config.model, data.corpus, text)
    return network
