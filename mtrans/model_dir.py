"""A model folder: all that is needed to translate, wherever it is moved. See docs/formats.md."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from mtrans import __version__, files
from mtrans.config import strict_yaml
from mtrans.config.loading import load_config
from mtrans.config.schema import Config
from mtrans.errors import UserError

FORMAT = 1
_STAMP = "mtrans.json"


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)

    format: int = FORMAT
    mtrans: str = __version__
    tokenizer_sha256: str
    max_length: int  # of a source, in tokens; longer ones are translated in pieces
    data: str  # the key of the prepared data
    parent_sha256: str | None = None  # of the weights that training began from
    precision: str
    processes: int = 1
    finished: bool = False


@dataclass(frozen=True)
class ModelDir:
    path: Path

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """The folder of a trained model, checked."""
        folder = cls(Path(path))
        if not folder.path.is_dir():
            raise UserError(f"{path}: no such model folder. `mtrans train` makes one.")
        if not folder.manifest_file.is_file():
            raise UserError(f"{path}: not a model folder, for it has no manifest.json.")
        manifest = folder.read_manifest()
        if not folder.weights.is_file():
            if manifest.finished:
                folder.damaged("model.safetensors is missing")
            raise UserError(f"{path}: training has not saved a model yet.")
        if files.sha256_of_folder(folder.tokenizer) != manifest.tokenizer_sha256:
            folder.damaged("the files in tokenizer/ are missing or changed")
        return folder

    @property
    def manifest_file(self) -> Path:
        return self.path / "manifest.json"

    @property
    def config_file(self) -> Path:
        return self.path / "config.yaml"

    @property
    def tokenizer(self) -> Path:
        return self.path / "tokenizer"

    @property
    def weights(self) -> Path:
        return self.path / "model.safetensors"

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def events(self) -> Path:
        return self.path / "tensorboard"

    @property
    def splits(self) -> Path:
        return self.path / "splits"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def export(self) -> Path:
        return self.path / "ct2"

    def stamp_export(self, export: Path, weights_sha256: str) -> None:
        stamp = {"weights_sha256": weights_sha256, "sha256": files.sha256_of_folder(export)}
        files.write_atomically(export / _STAMP, json.dumps(stamp, indent=2) + "\n")

    def export_problem(self) -> str | None:
        """Why the export must not be used, and the fix."""
        try:
            stamp = json.loads((self.export / _STAMP).read_bytes())
            is_current = stamp["weights_sha256"] == files.sha256(self.weights)
            is_whole = stamp["sha256"] == files.sha256_of_folder(self.export, leave_out=_STAMP)
        except (OSError, ValueError, TypeError, KeyError):
            is_current, is_whole = True, False
        if is_current and is_whole:
            return None
        fault = "is damaged" if is_current else "was made from other weights"
        return (
            f"{self.export} {fault if self.export.exists() else 'does not exist'}. "
            f"Make it with `mtrans export {shlex.quote(str(self.path))}`."
        )

    def read_manifest(self) -> Manifest:
        try:
            content = json.loads(self.manifest_file.read_bytes())
            if content["format"] > FORMAT:
                raise UserError(f"{self.path}: made by a newer mtrans. Upgrade to open it.")
            return Manifest.model_validate(content)
        except (ValueError, TypeError, KeyError, ValidationError):
            self.damaged("manifest.json cannot be read")

    def write_manifest(self, manifest: Manifest) -> None:
        files.write_atomically(self.manifest_file, manifest.model_dump_json(indent=2) + "\n")

    def read_config(self) -> Config:
        if not self.config_file.is_file():
            self.damaged("config.yaml is missing")
        return load_config(self.config_file)

    def write_config(self, config: Config) -> None:
        files.write_atomically(self.config_file, strict_yaml.dump(config.model_dump()))

    def clear(self) -> None:
        """Remove what training wrote, but for the manifest, and nothing that the user put here."""
        written = (self.checkpoints, self.weights, self.metrics, self.splits, self.tokenizer)
        for path in (self.config_file, self.export, self.events, *written):
            files.remove(path)

    def damaged(self, problem: str) -> NoReturn:
        raise UserError(f"{self.path}: the model folder is damaged: {problem}.") from None


def open_together(paths: str | Path | Sequence[str | Path]) -> list[ModelDir]:
    """One model, or the members of an ensemble."""
    folders = [ModelDir.open(p) for p in ([paths] if isinstance(paths, str | Path) else paths)]
    if not folders:
        raise UserError("Name at least one model.")
    first, *others = folders
    for other in others:
        ways = [folder.read_config().data.direction for folder in (first, other)]
        if ways[0] != ways[1]:
            raise UserError(f"{first.path} translates {ways[0]}, but {other.path} {ways[1]}.")
        if other.read_manifest().tokenizer_sha256 != first.read_manifest().tokenizer_sha256:
            raise UserError(
                f"{first.path} and {other.path} have different vocabularies. Train an ensemble's "
                "models with the same data and tokenizer settings."
            )
    return folders
