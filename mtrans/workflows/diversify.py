"""Data diversification (Nguyen et al. 2020): an ensemble's gain, in one model.

Short runs in both directions, the helpers, translate the training pairs. The model then learns
the real pairs together with each helper's version of them.
"""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from mtrans import files
from mtrans.config.loading import BUDGETS
from mtrans.config.schema import Config
from mtrans.conversion.fastest import fastest_engine
from mtrans.data import held_out, prepared
from mtrans.data.arrays import Corpus, IdPair
from mtrans.data.cleaning import length_fault
from mtrans.store.folder import ModelDir
from mtrans.store.saved import SavedModel
from mtrans.tokenizers import vocabulary
from mtrans.tokenizers.tokenizer import Tokenizers, ids_of_placeholders
from mtrans.training.runtime import Runtime
from mtrans.workflows.fit import fit
from mtrans.workflows.resuming import as_begun
from mtrans.workflows.run_folder import Run, claim

log = logging.getLogger(__name__)
_SEED_STRIDE = 1000
_LINES_A_STEP = (
    20  # that a helper translates at most, so that a large corpus cannot use up the time
)


def has_helpers(config: Config, parent: SavedModel | None) -> bool:
    """They start from nothing, so they have nothing to teach a run that has more to go on."""
    has_more = parent or config.data.mono or config.data.synthetic
    if config.training.helpers and has_more:
        log.info("training.helpers is for a run from scratch on pairs alone, and is left out.")
    return bool(config.training.helpers and not has_more)


def seconds_spent(run: Run) -> float:
    """On helpers, by earlier commands. A checkpoint's own clock has already counted them."""
    saved = (path.parent for path in run.folder.helpers.glob("*/model.safetensors"))
    lines = (line for path in saved for line in SavedModel.load(path).history()[-1:])
    return 0.0 if run.checkpoint else sum(line["seconds"] for line in lines)


@contextmanager
def diversified(
    config: Config, run: Run, data: Path, runtime: Runtime, precision: str
) -> Iterator[Path]:
    """A copy of the prepared data, with the helpers' pairs added."""
    count, parts = 2 * config.training.helpers, [Corpus.load(data / prepared.TRAIN)]
    stored = []
    with TemporaryDirectory() as scratch:
        backwards = _turned_round(data, Path(scratch, "backwards", data.name))
        for number in range(1, count + 1):
            is_reverse = number % 2 == 0
            own_data = backwards if is_reverse else data
            folder = ModelDir(run.folder.helpers / str(number))
            own = _helper_config(config, number, is_reverse, folder)
            log.info("Helper %d of %d: %s", number, count, own.data.direction)
            pairs = _pairs_of_helper(own, folder, run, own_data, runtime, precision)
            parts.append(pairs.turned() if is_reverse else pairs)
            stored += [_place_of_pairs(folder)] if runtime.is_main else []
        mixed = shutil.copytree(data, Path(scratch, data.name))
        Corpus.joined(parts).save(mixed / prepared.TRAIN)
        log.info(f"The helpers add {sum(len(part.source) for part in parts[1:]):,} pairs.")
        yield mixed
    for path in stored:
        files.remove(path)


def _helper_config(config: Config, number: int, is_reverse: bool, folder: ModelDir) -> Config:
    """The helpers' recipe, with the run's data and machine and a share of its budget."""
    training, data = config.training, config.data.model_dump()
    if is_reverse:
        data |= {"source": data["target"], "target": data["source"]}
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
    return as_begun(training.helper_recipe, sections | {"model.tie": config.model.tie}, folder)


def _pairs_of_helper(
    config: Config, folder: ModelDir, main: Run, data: Path, runtime: Runtime, precision: str
) -> Corpus:
    """Whatever an earlier command has done of the work is kept."""

    def claimed() -> Run:
        wanted = main.manifest.model_copy(update={"finished": False, "recipe": None})
        return held.enter_context(claim(folder, config, wanted, folder.path.exists(), False))

    def translated() -> Corpus:
        if not (stored := _place_of_pairs(folder)).exists():
            pairs = _translate(config, folder, Corpus.load(data / prepared.TRAIN))
            with files.atomic_folder(stored) as draft:
                Corpus.of(pairs).save(draft)
        return Corpus.joined([Corpus.load(stored)])  # in memory, to be removable

    with ExitStack() as held:
        started, run = monotonic(), runtime.on_main(claimed)
        if not run.manifest.finished:
            fit(config, run, data, runtime, precision, started)
        return runtime.on_main(translated)


def _place_of_pairs(helper: ModelDir) -> Path:
    """They hold the corpus, so they stay out of the model's folder."""
    if (own := helper.path / "pairs").exists():  # where earlier releases stored them
        return own
    name = hashlib.sha256(bytes(helper.path.resolve()) + helper.weights.read_bytes()).hexdigest()
    return files.cache_dir() / "helper-pairs" / name[:16]


def _translate(config: Config, folder: ModelDir, corpus: Corpus) -> list[IdPair]:
    saved = SavedModel.load(folder.path)
    count = min(len(corpus.source), _LINES_A_STEP * saved.history()[-1]["step"])
    chosen = corpus.source.lengths[:count].argsort(kind="stable")
    sources, real = ([side[i].tolist() for i in chosen] for side in corpus)
    engine = fastest_engine(saved, config.training.device, shortlist=True)
    log.info(f"Translating {count:,} sentences ({engine.name})")
    found = engine.search(sources, config.decoding, [(i,) for i in range(count)])
    slots = set(chain(*ids_of_placeholders(saved.tokenizers.target)))
    return [
        (source, best.ids)
        for source, target, (best, *_) in zip(sources, real, found, strict=True)
        if slots & {*best.ids} == slots & {*target}
        and not length_fault(len(source), len(best.ids), config.data)
    ]


def _turned_round(data: Path, folder: Path) -> Path:
    """The same pairs, vocabulary and validation set, so that nothing held out can leak."""
    folder.mkdir(parents=True)
    Corpus.load(data / prepared.TRAIN).turned().save(folder / prepared.TRAIN)
    tokenizers = vocabulary.load(data / prepared.TOKENIZER)
    vocabulary.save(Tokenizers(tokenizers.target, tokenizers.source), folder / prepared.TOKENIZER)
    texts = held_out.read_split(data / prepared.SPLITS, "val")
    held_out.write_split(folder / prepared.SPLITS, "val", *reversed(texts))
    return folder
