"""Read a corpus, learn its vocabulary and store it as id arrays, unless that is already done."""

import hashlib
import json
import logging
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from filelock import FileLock

from mtrans import files
from mtrans.config.loading import load_config
from mtrans.config.schema import Config, DataConfig, Files
from mtrans.data import corpus, held_out, mixture, multi30k, prepared
from mtrans.data.directions import by_direction
from mtrans.data.prepared import Prepared
from mtrans.errors import UserError
from mtrans.languages import Direction
from mtrans.source_code import bare
from mtrans.store import splits
from mtrans.store.folder import ModelDir, directions_of
from mtrans.store.saved import SavedModel
from mtrans.tokenizers import labels, vocabulary
from mtrans.tokenizers.habits import Habits
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.workflows.auto import with_vocabulary
from mtrans.workflows.synthetic import describe_models, translations, with_own_models

log = logging.getLogger(__name__)
_CHECKSUM = "sha256"
_OF_MIXTURES = {"languages", "weight", "back_translated"}
_CODE = (
    "identification.py",
    "languages.py",
    "lines.py",
    "alignment/*.py",
    "data/*.py",
    "formats/*.py",
    "segments/*.py",
    "tokenizers/*.py",
)


def prepare(config: str | Path | Config) -> Prepared:
    """Returns the report that `mtrans prepare` prints."""
    return prepare_with(with_vocabulary(load_config(config)), tokenizers=None)


def prepare_with(
    config: Config,
    tokenizers: Tokenizers | None,
    known: Sequence[Direction] = (),
    grow: bool = False,
) -> Prepared:
    """With `tokenizers`, no vocabulary is learnt, but it may `grow` by what the text needs.

    The `known` directions are those of the model that they come from.
    """
    prefix = labels.lone_prefix(config.data.directions[0], known)
    inputs, code = key_of_inputs(config, tokenizers), _key_of_code(bool(config.data.synthetic))
    way = "-grown" * bool(tokenizers and grow) + f"-{_digest(str(list(prefix)))}" * bool(prefix)
    way += f"-{_digest(json.dumps(known))}" * bool(known and config.data.is_mixture)
    folder = files.cache_dir() / "prepared" / f"{inputs}-{code}{way}"
    config = config.model_copy(update={"data": multi30k.with_files(config.data)})
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):  # another process may be at the same work
        if not _is_whole(folder):
            log.info("Preparing the data")
            older = (old for old in folder.parent.glob(f"{inputs}-{'?' * 8}{way}") if _is_idle(old))
            for stale in (folder, *folder.parent.glob(f".{folder.name}.*"), *older):
                files.remove(stale)
            with files.atomic_folder(folder) as new:
                _build(config, known, tokenizers, grow, new).save(new)
                files.write_atomically(new / _CHECKSUM, _checksum(new))
    result = Prepared.load(folder)
    for warning in result.warnings:
        log.warning("%s", warning)
    return result


def _build(
    config: Config, known: Sequence[Direction], tokenizers: Tokenizers | None, grow: bool, to: Path
) -> Prepared:
    each = with_own_models(by_direction(config.data))
    translate = partial(translations, each=each, device=config.training.device)
    if config.data.is_mixture:
        return mixture.build(config, each, known, tokenizers, grow, translate, to)
    config, direction = config.model_copy(update={"data": each[0]}), each[0].direction
    direction = direction._replace(source_prefix=labels.lone_prefix(direction, known))
    tokenizers = tokenizers and vocabulary.towards(tokenizers, direction)
    return corpus.build(config, direction, tokenizers, grow, translate, to)


def note_user(data: Path, run: ModelDir) -> None:
    """So that other code does not remove the data while the run may yet resume with it."""
    with data.with_suffix(".users").open("ab") as users:
        users.write(bytes(run.path.resolve()) + b"\0")


def _is_idle(data: Path) -> bool:
    users = data.with_suffix(".users")
    paths = users.read_bytes().split(b"\0")[:-1] if users.exists() else []
    return not any(ModelDir(Path(os.fsdecode(path))).checkpoints.exists() for path in paths)


def as_prepared_for(run: ModelDir, config: Config | None = None) -> Prepared:
    """The very data that a model trained on, or else its files in its own vocabulary."""
    manifest = run.read_manifest()
    if _is_whole(folder := files.cache_dir() / "prepared" / (manifest.prepared or manifest.data)):
        return Prepared.load(folder)
    is_parent = run.weights.exists() and files.sha256(run.weights) == manifest.parent_sha256
    config = config or run.read_config()
    own = vocabulary.load(run.tokenizer), directions_of(manifest, config.data)
    return prepare_with(config, *own, grow=is_parent)


def held_out_sets(saved: SavedModel) -> Path:
    """Their folder. If the cache has lost them, they are taken from the corpus again."""
    wanted = saved.manifest.splits_sha256
    if saved.folder.splits.exists() or files.sha256_of_folder(saved.splits) == wanted:
        return saved.splits
    config = load_config(
        saved.folder.read_config(), {"data.teacher": None, "data.back_translation": None}
    )
    try:
        found = as_prepared_for(saved.folder, config).folder / prepared.SPLITS
        problem = "" if files.sha256_of_folder(found) == wanted else "It has changed since."
    except UserError as error:
        problem = str(error)
    if problem:
        raise UserError(
            f"{saved.path} holds none of its corpus, so its held-out sets must come from the "
            f"corpus itself. {problem} `mtrans evaluate` scores your own pairs with --data."
        )
    splits.remember(held_out.contents(held_out.read_splits(found)))
    return saved.splits


def _key_of_code(translates: bool) -> str:
    """Of all the code that has a hand in the result."""
    places = [*_CODE, *["translation/**/*.py"] * translates]
    paths = sorted(path for place in places for path in Path(__file__).parents[1].glob(place))
    return _digest("".join(bare(path.read_text("utf-8")) for path in paths))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def key_of_inputs(config: Config, tokenizers: Tokenizers | None) -> str:
    """Stands for the settings and the files, which count by name and content, not place."""

    def described(given: Files | None) -> object:
        paths = [files.require_file(Path(path)) for path in given.paths] if given else []
        found = given and [given.columns, [(path.name, files.sha256(path)) for path in paths]]
        more = given and given.model_dump(include=_OF_MIXTURES, exclude_none=True)
        return [found, more] if more else found

    def all_described(corpora: list[Files]) -> object:
        return (
            list(map(described, corpora)) if corpora[1:] else described(next(iter(corpora), None))
        )

    data = multi30k.with_files(config.data)
    inputs = {
        "format": prepared.FORMAT,
        # Without defaults, so that a key added by a later version does not stop a run resuming.
        "data": data.model_dump(exclude=set(DataConfig.FILE_KEYS), exclude_defaults=True),
        "tokenizer": config.tokenizer.model_dump(exclude_defaults=True),
        "models": describe_models(data),
        "files": [*map(described, data.train), all_described(data.val)],
        "tests": {name: all_described(given) for name, given in data.tests.items()},
    }
    if data.mono:
        inputs["mono"] = [files.sha256(files.require_file(Path(path))) for path in data.mono]
    if data.general:
        inputs["general"] = described(data.general)
    digest = hashlib.sha256(json.dumps(inputs).encode())
    if tokenizers:
        digest.update(tokenizers.source.to_bytes() + tokenizers.target.to_bytes())
        digest.update(tokenizers.habits.to_bytes() if tokenizers.habits != Habits() else b"")
    return digest.hexdigest()[:16]


def _is_whole(folder: Path) -> bool:
    stamp = folder / _CHECKSUM
    return stamp.is_file() and stamp.read_bytes() == _checksum(folder).encode()


def _checksum(folder: Path) -> str:
    return files.sha256_of_folder(folder, leave_out=_CHECKSUM)
