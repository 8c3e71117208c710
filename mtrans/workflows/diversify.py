"""Data diversification (Nguyen et al. 2020): an ensemble's gain, in one model.

Short runs in both directions, the helpers, translate the training pairs. The model then learns
the real pairs together with each helper's version of them.
"""

import logging
from contextlib import ExitStack
from itertools import chain
from time import monotonic

from mtrans import files
from mtrans.config.loading import BUDGETS
from mtrans.config.schema import Config
from mtrans.conversion.fastest import fastest_engine
from mtrans.data.arrays import Corpus, IdPair
from mtrans.data.cleaning import length_fault
from mtrans.data.prepared import TrainingData
from mtrans.errors import UserError
from mtrans.languages import Direction
from mtrans.store.folder import ModelDir
from mtrans.store.saved import SavedModel
from mtrans.tokenizers.tokenizer import ids_of_placeholders
from mtrans.training.runtime import Runtime
from mtrans.training.schedule import Budget
from mtrans.training.task import Task
from mtrans.workflows.fit import fit, new_network, rehearsed
from mtrans.workflows.resuming import as_begun
from mtrans.workflows.run_folder import RunFolder, claim

log = logging.getLogger(__name__)
_SEED_STRIDE = 1000
_LINES_A_STEP = 20  # that a helper translates at most, or a large corpus would use up the time


def has_helpers(config: Config, parent: SavedModel | None) -> bool:
    """They start from nothing, so they have nothing to teach a run that has more to go on."""
    has_more = parent or config.data.mono or config.data.synthetic
    if config.training.helpers and has_more:
        log.info("training.helpers is for a run from scratch on pairs alone, and is left out.")
    return bool(config.training.helpers and not has_more)


def with_helpers_pairs(
    config: Config,
    data: TrainingData,
    budget: Budget,
    main: RunFolder,
    runtime: Runtime,
    precision: str,
) -> TrainingData:
    """Whatever an earlier command has done of the work is kept, and counts in the budget."""
    count, parts = 2 * config.training.helpers, [data.corpus]
    budget.start()
    share = budget.share_to_get_ready + count * config.training.helper_share
    budget.share_to_get_ready = min(0.9, share)
    for weights in main.folder.helpers.glob("*/model.safetensors"):
        history = SavedModel.load(weights.parent).history()
        budget.spent += history[-1]["seconds"] if history else 0
    if not main.checkpoint:  # so that a fault does not wait for the helpers
        with rehearsed(
            Task(new_network(config, data, True), config, data), main, runtime, precision
        ):
            pass
    for number in range(1, count + 1):
        own_data = data.turned() if (is_reverse := number % 2 == 0) else data
        folder = ModelDir(main.folder.helpers / str(number))
        own = _helper_config(config, number, own_data.direction, folder)
        log.info("Helper %d of %d: %s", number, count, own_data.direction)
        pairs = _pairs_of_helper(own, own_data, folder, main, runtime, precision)
        parts.append(pairs.turned() if is_reverse else pairs)
    log.info(f"The helpers add {sum(len(part.source) for part in parts[1:]):,} pairs.")
    return data._replace(corpus=Corpus.joined(parts))


def _helper_config(config: Config, number: int, direction: Direction, folder: ModelDir) -> Config:
    """The helpers' recipe, with the run's data and machine and a share of its budget."""
    training = config.training
    data = config.data.model_dump() | {"source": direction.source, "target": direction.target}
    share, seed = training.helper_share, (training.seed + _SEED_STRIDE * number) % 2**63
    own = training.model_dump(include={"device", "precision", "kernels", "checkpoint_steps"}) | {
        "minutes": training.minutes and share * training.minutes,
        "steps": training.steps and max(1, round(share * training.steps)),
        "seed": seed,
        "helpers": 0,
        "curve_share": 0.0,
    }
    if folder.config_file.exists():  # one that has begun keeps its budget
        own |= folder.read_config().training.model_dump(include=set(BUDGETS))
    sections = {"data": data, "tokenizer": config.tokenizer.model_dump(), "training": own}
    found = as_begun(
        training.helper_recipe, sections | {"model.tie": config.model.tie}, folder.path
    )
    if found.training.auto:
        raise UserError("training.helper_recipe must state its model's size. Use tiny, not auto.")
    return found


def _pairs_of_helper(
    config: Config,
    data: TrainingData,
    folder: ModelDir,
    main: RunFolder,
    runtime: Runtime,
    precision: str,
) -> Corpus:
    def claimed() -> RunFolder:
        wanted = main.manifest.model_copy(update={"finished": False, "recipe": None})
        return held.enter_context(claim(folder, config, wanted, folder.path.exists(), False))

    def translated() -> Corpus:
        if not (stored := folder.helpers_pairs()).exists():
            with files.atomic_folder(stored) as temporary:
                Corpus.of(_translate(config, folder, data.corpus)).append_to(temporary)
        return Corpus.joined([Corpus.load(stored)])  # in memory, to be removable

    with ExitStack() as held:
        started, run = monotonic(), runtime.on_main(claimed)
        if not run.manifest.finished:
            task = Task(new_network(config, data, bool(run.checkpoint)), config, data)
            fit(task, Budget(config.training, started), run, runtime, precision)
        return runtime.on_main(translated)


def _translate(config: Config, folder: ModelDir, corpus: Corpus) -> list[IdPair]:
    saved = SavedModel.load(folder.path)
    count = min(len(corpus.source), _LINES_A_STEP * saved.history()[-1]["step"])
    chosen = corpus.source.lengths[:count].argsort(kind="stable")
    sources, real = ([side[i].tolist() for i in chosen] for side in corpus)
    engine = fastest_engine(saved, config.training.device, shortlist=True)
    log.info(f"Translating {count:,} sentences ({engine.name})")
    found = engine.search(sources, config.decoding, [(i,) for i in range(count)])
    placeholders = set(chain(*ids_of_placeholders(saved.tokenizers.target)))
    return [
        (source, best.ids)
        for source, target, (best, *_) in zip(sources, real, found, strict=True)
        if placeholders & {*best.ids} == placeholders & {*target}
        and not length_fault((len(source), len(best.ids)), config.data)
    ]
