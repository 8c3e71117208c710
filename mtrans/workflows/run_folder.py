"""Claiming the folder that a run writes to: new, overwritten or resumed, and never shared.

A model that is already there stays whole until the new one has finished in a folder inside it.
"""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mtrans import files
from mtrans.config.schema import Config
from mtrans.data import held_out
from mtrans.data.prepared import TrainingData
from mtrans.errors import UserError
from mtrans.store import splits
from mtrans.store.folder import Manifest, ModelDir, manifest_entries
from mtrans.store.saved import SavedModel
from mtrans.tokenizers import vocabulary
from mtrans.training import checkpoint
from mtrans.workflows import prepare
from mtrans.workflows.resuming import require_same_run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunFolder:
    out: ModelDir
    folder: ModelDir  # where it writes until it has finished
    manifest: Manifest
    checkpoint: Path | None = None

    def begin(self, config: Config, data: TrainingData, made: dict[str, Any]) -> None:
        """`made` is what else its manifest says."""
        tokenizer, sets = vocabulary.contents(data.tokenizers), held_out.contents(data.splits)
        made = (
            made
            | manifest_entries(data.directions)
            | {
                "tokenizer_sha256": files.sha256_of_contents(tokenizer),
                "prepared": data.folder.name,
                "splits": {name: len(sources) for name, (sources, _) in data.splits.items()},
                "splits_sha256": files.sha256_of_contents(sets),
            }
        )
        if not (is_public := splits.are_public(config.data)):
            splits.remember(sets)
        prepare.note_user(data.folder, self.folder)
        if self.folder != self.out and not self.checkpoint:
            log.info("The old model stays until this one has finished in %s.", self.folder.path)
            self.folder.path.mkdir(exist_ok=True)
        # In this order, a folder that a kill leaves half made can be taken up again.
        if not self.checkpoint:
            self.folder.clear()
        self.folder.write_manifest(self.manifest.model_copy(update=made))
        if not self.checkpoint:
            files.write_contents(self.folder.tokenizer, tokenizer)
            if is_public:
                files.write_contents(self.folder.splits, sets)
        self.folder.write_config(config)  # whose budget may be new

    def finish(self) -> None:
        folder, out = self.folder, self.out
        manifest = folder.read_manifest().model_copy(update={"finished": True})
        folder.write_manifest(manifest)
        for weights in folder.helpers.glob(f"*/{folder.weights.name}"):
            files.remove(ModelDir(weights.parent).helpers_pairs())
        files.remove(folder.helpers)
        files.remove(folder.checkpoints)
        if folder != out:  # copied and not moved, so that after a kill it can be done again
            out.clear()
            own_files = shutil.ignore_patterns(folder.manifest_file.name, folder.config_file.name)
            shutil.copytree(folder.path, out.path, ignore=own_files, dirs_exist_ok=True)
            out.write_config(folder.read_config())
            out.write_manifest(manifest)
            folder.manifest_file.unlink()
            files.remove(folder.path)


@contextmanager
def claim(
    out: ModelDir,
    config: Config,
    wanted: Manifest,
    resume: bool,
    overwrite: bool,
    may_refit: bool = True,
) -> Iterator[RunFolder]:
    """An unfinished run that `may_refit` can resume with another budget."""
    if resume and overwrite:
        raise UserError("Give --resume or --overwrite, not both.")
    if out.manifest_file.exists():
        out.read_manifest()  # other programs have a manifest.json too
    elif out.path.is_file() or {*out.path.glob("[!.]*")} - {out.helpers}:
        raise UserError(f"{out.path} exists and is not a model folder. Choose another --out.")
    with _locked(out.path):
        if out.has_begun and not (resume or overwrite):
            raise UserError(
                f"{out.path} already holds a run. Use --resume to go on with it, --overwrite "
                "to replace it, or --out for another folder."
            )
        files.remove_temporaries(out.path)
        staged = ModelDir(out.replacement)
        if staged.manifest_file.exists() and staged.read_manifest().finished and not overwrite:
            RunFolder(out, staged, wanted).finish()  # a kill came as it took the old model's place
        if overwrite:
            files.remove(out.helpers)
            files.remove(staged.helpers)
        found = _resumed(out, config, wanted, may_refit) if resume else None
        yield found or RunFolder(out, staged if out.weights.exists() else out.latest_run, wanted)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system lets go of the lock when the process ends, however it ends."""
    new = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / ".lock", timeout=0).acquire()
    except Timeout:
        raise UserError(f"Another run is training in {path}. Choose another --out.") from None
    try:
        with lock:
            yield
    finally:
        if new and not any(path.glob("[!.]*")):  # the run failed before it wrote anything
            files.remove(path)
            with suppress(OSError):
                for parent in new[1:]:
                    parent.rmdir()


def _resumed(out: ModelDir, config: Config, wanted: Manifest, may_refit: bool) -> RunFolder | None:
    """None if there is nothing to resume."""
    folder = out.latest_run
    stored = folder.read_manifest() if folder.manifest_file.exists() else wanted
    if stored.finished:
        SavedModel.load(folder.path).network()  # which says so if a part is lost
    saved = None if stored.finished else checkpoint.newest_whole(folder.checkpoints)
    if saved or folder.config_file.exists():
        require_same_run(out, folder, config, wanted, may_refit)
    if saved or stored.finished:
        return RunFolder(out, folder, stored, saved)
    if not folder.helpers.exists():
        log.info("There is nothing to resume in %s, so training starts afresh.", folder.path)
    return None
