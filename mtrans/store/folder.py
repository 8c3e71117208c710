"""A model folder: all that is needed to translate, wherever it is moved. See docs/formats.md."""

import hashlib
import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from pydantic import BaseModel, ConfigDict, ValidationError

from mtrans import __version__, files
from mtrans.config import places, strict_yaml
from mtrans.config.checking import checked
from mtrans.config.loading import checked_config, read_values
from mtrans.config.schema import Config, Description, Languages
from mtrans.data.lexical_table import LexicalTable
from mtrans.errors import UserError
from mtrans.languages import Direction
from mtrans.store import migrations
from mtrans.tokenizers import vocabulary
from mtrans.tokenizers.tokenizer import Tokenizers

FORMAT = 3  # the newest
_STAMP = "mtrans.json"


class Origin(BaseModel):
    """The pretrained model that this one is, or descends from."""

    model_config = ConfigDict(frozen=True)

    name: str
    revision: str | None = None
    licence: str | None = None

    def __str__(self) -> str:
        revision = f"revision {self.revision[:12]}, " if self.revision else ""
        return f"{self.name} ({revision}licence: {self.licence or 'not stated'})"


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)

    format: int = 1
    mtrans: str = __version__
    tokenizer_sha256: str = ""
    max_length: int = 0  # of a source, in tokens; longer ones are translated in parts
    source_prefix: list[int] = []  # of its direction, whose languages are in the config
    directions: dict[str, dict[str, list[int]]] = {}  # if it has several: by source and target
    data: str  # stands for the corpus and its settings
    prepared: str | None = None  # its folder in the cache, if that is not named as `data`
    splits: dict[str, int] = {}  # the held-out sets' sizes
    splits_sha256: str | None = None  # which finds them in the cache, if they are private
    parent_sha256: str | None = None  # of the weights that training began from
    corpus: str | None = None  # as `data`, without the parent's vocabulary, if there is a parent
    earlier_tokens: int = 0  # trained on by the runs that this one makes longer
    origin: Origin | None = None
    recipe: str | None = None  # the name of the CONFIG that the run began with
    precision: str = "fp32"
    processes: int = 1
    edits: list[str] = []  # the parts of the model that were not stock; see own_code.py
    training_edits: list[str] = []  # likewise of the loss and the step
    finished: bool = False


def manifest_entries(directions: Sequence[Direction]) -> dict[str, Any]:
    """How a manifest holds them."""
    if len(directions) == 1:
        return {"source_prefix": list(directions[0].source_prefix), "directions": {}}
    prefixes: dict[str, dict[str, list[int]]] = {}
    for source, target, prefix in directions:
        prefixes.setdefault(source, {})[target] = list(prefix)
    return {"source_prefix": [], "directions": prefixes}


def directions_of(manifest: Manifest, languages: Languages) -> list[Direction]:
    if not (prefixes := manifest.directions):
        return [Direction(*languages.as_asked, manifest.source_prefix)]
    return [
        Direction(source, target, prefixes[source][target])
        for source, target, _ in languages.directions
        if target in prefixes.get(source, ())
    ]


@dataclass
class _Part:
    name: str

    def __get__(self, folder: "ModelDir", _: type) -> Path:
        return folder.path / self.name


@dataclass(frozen=True)
class ModelDir:
    path: Path

    manifest_file, config_file = _Part("manifest.json"), _Part("config.yaml")
    tokenizer, weights = _Part("tokenizer"), _Part("model.safetensors")
    lexical_table = _Part("links.npz")
    metrics, events = _Part("metrics.jsonl"), _Part("tensorboard")
    splits, export = _Part("splits"), _Part("ct2")
    checkpoints, helpers = _Part("checkpoints"), _Part("helper-runs")
    replacement = _Part("replacement")

    @property
    def has_begun(self) -> bool:
        """Helpers run before there is a manifest."""
        return self.manifest_file.exists() or self.helpers.exists()

    def lexical_table_of(self, direction: str | None) -> Path:
        """A direction is named only where there are several."""
        return self.path / f"links.{direction}.npz" if direction else self.lexical_table

    def helpers_pairs(self) -> Path:
        """This helper's. They hold the corpus, so only earlier releases kept them here."""
        name = hashlib.sha256(bytes(self.path.resolve()) + self.weights.read_bytes()).hexdigest()
        own = self.path / "pairs"
        return own if own.exists() else files.cache_dir() / "helper-pairs" / name[:16]

    @property
    def latest_run(self) -> "ModelDir":
        """Its replacement, if one has begun."""
        return staged if (staged := ModelDir(self.replacement)).has_begun else self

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
            if not (content["tokenizer_sha256"] and content["max_length"]):
                raise ValueError
            return Manifest.model_validate(migrations.manifest(content, self.tokenizer))
        except (ValueError, TypeError, KeyError, ValidationError):
            self.damaged("manifest.json cannot be read")

    def write_manifest(self, manifest: Manifest) -> None:
        files.write_atomically(self.manifest_file, manifest.model_dump_json(indent=2) + "\n")

    def put_vocabulary(
        self, tokenizers: Tokenizers, tables: Mapping[str, LexicalTable], longest: int
    ) -> None:
        """What goes with the weights. A child's vocabulary may have more than its parent's."""
        sha256 = files.sha256_of_contents(contents := vocabulary.contents(tokenizers))
        if files.sha256_of_folder(self.tokenizer) != sha256:
            files.remove(self.weights)  # so that a kill leaves no mixture
            files.remove(self.tokenizer)  # the other may have had more files
            files.write_contents(self.tokenizer, contents)
        manifest = self.read_manifest()
        for name, table in tables.items():
            table.save(self.lexical_table_of(name if manifest.directions else None))
        own = {"tokenizer_sha256": sha256, "max_length": longest}
        self.write_manifest(manifest.model_copy(update=own))

    def read_description(self) -> Description:
        return checked(Description, self.read_settings(), str(self.config_file))

    def read_config(self) -> Config:
        """The run's whole config, with its data and its recipe."""
        return checked_config(self.read_settings(), str(self.config_file))

    def write_config(self, config: Description) -> None:
        values = places.portable(config.model_dump(), self.path)
        files.write_atomically(self.config_file, strict_yaml.dump(values))

    def read_settings(self) -> dict[str, Any]:
        if not self.config_file.is_file():
            self.damaged("config.yaml is missing")
        return migrations.config(read_values(self.config_file))

    def clear(self) -> None:
        """Remove what training wrote, but for the manifest, and nothing that the user put here."""
        written = (self.checkpoints, self.weights, self.metrics, self.splits, self.tokenizer)
        tables = self.lexical_table, *self.path.glob(self.lexical_table_of("*-*").name)
        for path in (self.config_file, self.export, self.events, *tables, *written):
            files.remove(path)

    def damaged(self, problem: str) -> NoReturn:
        raise UserError(f"{self.path}: the model folder is damaged: {problem}.") from None
