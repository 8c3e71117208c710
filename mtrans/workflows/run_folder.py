"""Claiming the folder that a run writes to: new, overwritten or resumed, and never shared."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mtrans import files
from mtrans.config.schema import Config, DataConfig
from mtrans.data import prepared
from mtrans.errors import UserError
from mtrans.model_dir import Manifest, ModelDir
from mtrans.training import checkpoint

log = logging.getLogger(__name__)

# These change nothing in the weights. The data's files are compared by content, not by place.
_FREE_TO_CHANGE = (
    *(f"data.{key}" for key in DataConfig.FILE_KEYS),
    "decoding.",
    "training.checkpoint_steps",
    "training.device",
    "training.cuda_graph",
)


def check_usable(folder: ModelDir, may_exist: bool) -> None:
    if folder.manifest_file.exists():
        folder.read_manifest()  # other programs have a manifest.json too
        if not may_exist:
            _refuse_if_running(folder)
            raise UserError(
                f"{folder.path} already holds a run. Use --resume to go on with it, --overwrite "
                "to replace it, or --out for another folder."
            )
    elif folder.path.is_file() or any(folder.path.glob("[!.]*")):
        raise UserError(f"{folder.path} exists and is not a model folder. Choose another --out.")


@contextmanager
def locked(folder: ModelDir) -> Iterator[None]:
    """The system lets go of the lock when the process ends, however it ends."""
    folder.path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.path / ".lock", timeout=0).acquire()
    except Timeout:
        raise UserError(
            f"Another run is training in {folder.path}. Choose another --out."
        ) from None
    with lock:
        yield


def _refuse_if_running(folder: ModelDir) -> None:
    with locked(folder):
        pass


def begin(folder: ModelDir, config: Config, manifest: Manifest, data: Path) -> Manifest:
    # In this order, a folder that a kill leaves half made can be taken up again.
    folder.clear()
    files.remove_drafts(folder.path)
    folder.write_manifest(manifest)
    shutil.copytree(data / prepared.TOKENIZER, folder.tokenizer)
    shutil.copytree(data / prepared.SPLITS, folder.splits)
    folder.write_config(config)
    return manifest


def take_up(
    folder: ModelDir, config: Config, manifest: Manifest
) -> tuple[Manifest, Path | None] | None:
    """The run's own manifest and its checkpoint, unless there is nothing to resume."""
    if folder.config_file.exists():
        _require_same_run(folder, config, manifest)
        files.remove_drafts(folder.path)
        stored, saved = folder.read_manifest(), checkpoint.newest_whole(folder.checkpoints)
        if saved or stored.finished:
            return stored, saved
    log.info("There is nothing to resume in %s, so training starts afresh.", folder.path)
    return None


def _require_same_run(folder: ModelDir, config: Config, manifest: Manifest) -> None:
    before, now = _settings(folder.read_config()), _settings(config)
    changes = [f"{key} was {before[key]}, now {now[key]}" for key in now if before[key] != now[key]]
    stored = folder.read_manifest()
    if stored.parent_sha256 != manifest.parent_sha256:
        changes.append("--init is not the same model")
    if stored.processes != manifest.processes:
        changes.append(f"the number of processes was {stored.processes}, now {manifest.processes}")
    if not changes and stored.data != manifest.data:
        changes.append("the data files have changed")
    if changes:
        raise UserError(
            f"Cannot resume {folder.path}: {'; '.join(changes)}. Give the same command as "
            "before, or start again with --overwrite."
        )


def _settings(config: Config) -> dict[str, Any]:
    return {
        key: value for key, value in config.flat().items() if not key.startswith(_FREE_TO_CHANGE)
    }
