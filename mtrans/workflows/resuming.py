"""Going on with a run: resuming it with its own settings, or making a finished one longer."""

import logging
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mtrans.config.loading import BUDGETS, load_config
from mtrans.config.names import recipe_name
from mtrans.config.schema import Config, DataConfig
from mtrans.config.showing import shown
from mtrans.errors import UserError
from mtrans.store.folder import Manifest, ModelDir
from mtrans.store.saved import SavedModel
from mtrans.workflows.auto import as_before

log = logging.getLogger(__name__)

# These do not change what is learnt. The data's files are compared by content, not by place.
_FREE_TO_CHANGE = (
    *(f"data.{key}" for key in DataConfig.FILE_KEYS),
    *(f"training.{key}" for key in ("checkpoint_steps", "device", "precision", "cuda_graph")),
    "training.curve_share",
    "decoding.",
)
_BUDGET_KEYS = [f"training.{key}" for key in BUDGETS]
_WAY_OF_LEARNING = {
    f"training.{key}" for key in ("objective", "optimizer", "lr", "embedding_lr", "muon_lr")
}
# What a command must say afresh: its corpus and task, and the machine that it is on.
_NOT_INHERITED = {
    "data": {"corpus", "source", "target", *DataConfig.FILE_KEYS},
    "training": {"objective", "device", "precision", "cuda_graph"},
}


def as_begun(name: str | Path, overrides: Mapping[str, Any], out: Path | None) -> Config:
    """With the settings of any run in `out` in the place of a bundled recipe's, which change."""
    its = ModelDir(Path(name).parent)
    if Path(name) == its.config_file and its.manifest_file.exists():  # perhaps an earlier release's
        return load_config(its.read_config(), overrides)
    config = load_config(name, overrides)
    if not out or not (stored := begun_in(ModelDir(out), recipe_name(name))):
        return config
    config = as_before(config, stored)
    own = load_config(name, overrides, stored.model_dump(exclude=_NOT_INHERITED))
    own = as_before(own, stored)
    has_parent = ModelDir(out).latest_run.read_manifest().parent_sha256
    keys = [key for key in _changed(own, config) if not (has_parent and is_the_parents(key))]
    if unlike := ", ".join(f"{key}={shown(own.flat()[key])}" for key in keys):
        log.warning("%s keeps its own settings, and not those of %s: %s.", out, name, unlike)
    return own


def is_the_parents(key: str) -> bool:
    return key.startswith(("model.", "tokenizer.")) and "dropout" not in key


def begun_in(out: ModelDir, recipe: str | None) -> Config | None:
    """The config of any run there, unless another recipe made it."""
    folder = out.latest_run
    if not (folder.manifest_file.exists() and folder.config_file.exists()):
        return None
    return folder.read_config() if folder.read_manifest().recipe in (None, recipe) else None


def require_same_run(
    out: ModelDir, folder: ModelDir, config: Config, wanted: Manifest, may_refit: bool
) -> None:
    begun, stored = folder.read_config(), folder.read_manifest()
    free = _BUDGET_KEYS if may_refit and not stored.finished else []
    keys = [key for key in _changed(begun, config) if key not in free]
    before, now = begun.flat(), config.flat()
    changes = [f"{key} was {before[key]}, now {now[key]}" for key in keys]
    if stored.parent_sha256 != wanted.parent_sha256:
        changes.append("--init is not the same model")
    if stored.processes != wanted.processes:
        changes.append(f"the number of processes was {stored.processes}, now {wanted.processes}")
    if not changes and stored.data != wanted.data:
        changes.append("the data files have changed, or --data names others")
    if stored.finished and keys and set(keys) <= set(_BUDGET_KEYS):
        raise UserError(
            f"{out.path} has finished, so its budget is spent: {'; '.join(changes)}. "
            "To start again, give --overwrite in the place of --resume. "
            + how_to_train_longer(out, config)
        )
    if changes:
        config_file, path = (shlex.quote(str(path)) for path in (folder.config_file, out.path))
        own = f" (or {config_file} as CONFIG, with --out {path})" if keys else ""
        raise UserError(
            f"Cannot resume {out.path}: {'; '.join(changes)}. Give the same command as "
            f"before{own}, or start again with --overwrite in the place of --resume."
        )


def how_to_train_longer(run: ModelDir, wanted: Config | None = None) -> str:
    training = (wanted or run.read_config()).training
    budget = f"--steps {training.steps}" if training.steps else f"--minutes {training.minutes:g}"
    out = (
        f"{run.path}-longer" if run.path.name not in ("", "..") else f"{run.path.resolve()}-longer"
    )
    command = ["mtrans", "train", str(run.config_file), "--init", str(run.path), "--out", out]
    return f"To train it for longer: {shlex.join(command)} {budget}"


def earlier_tokens(parent: SavedModel, config: Config, corpus: str | None) -> int:
    """How many the parent has trained on, if this run goes on with its corpus, task and rates."""
    if corpus != (parent.manifest.corpus or parent.manifest.data):
        return 0
    if set(_changed(parent.folder.read_config(), config)) & _WAY_OF_LEARNING:
        return 0
    own = max((line.get("target_tokens", 0) for line in parent.history()), default=0)
    return parent.manifest.earlier_tokens + own


def _changed(first: Config, second: Config) -> list[str]:
    before, now = first.flat(), second.flat()
    return [key for key in now if before[key] != now[key] and not key.startswith(_FREE_TO_CHANGE)]
