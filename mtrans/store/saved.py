"""A saved model: an architecture, its weights and its tokenizer."""

import json
import logging
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from zipfile import BadZipFile

from mtrans import files
from mtrans.config.schema import Description
from mtrans.data.held_out import read_splits
from mtrans.data.lexical_table import LexicalTable
from mtrans.data.prepared import split_name
from mtrans.errors import UserError
from mtrans.languages import Direction, fitting, listed
from mtrans.lines import read_lines
from mtrans.store import splits
from mtrans.store.folder import Manifest, ModelDir, directions_of
from mtrans.tokenizers import vocabulary
from mtrans.tokenizers.tokenizer import Tokenizers

if TYPE_CHECKING:
    from mtrans.model.transformer import Transformer

log = logging.getLogger(__name__)
_FLAGS = (0, "--from"), (1, "--to")


@dataclass(frozen=True)
class SavedModel:
    folder: ModelDir
    manifest: Manifest
    config: Description

    @classmethod
    def load(cls, path: str | Path) -> Self:
        folder = ModelDir(Path(path))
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
        return cls(folder, manifest, folder.read_description())

    @property
    def path(self) -> Path:
        return self.folder.path

    @cached_property
    def directions(self) -> list[Direction]:
        if not (found := directions_of(self.manifest, self.config.data)):
            self.folder.damaged("config.yaml and manifest.json have different languages")
        return found

    @property
    def direction(self) -> Direction:
        return self._the_only(self.directions)

    def _the_only(self, found: list[Direction]) -> Direction:
        if found[1:]:
            flags = (flag for side, flag in _FLAGS if len({each[side] for each in found}) > 1)
            advice = f"Choose one with {' and '.join(flags)}."
            raise UserError(f"{self.path} translates {listed(found)}. {advice}")
        return found[0]

    def each(self, source: str | None = None, target: str | None = None) -> list[Self]:
        """For each direction with these languages, the model as if that were its only one."""
        if not (found := fitting(self.directions, source, target)):
            asked = " ".join(
                f"{w} {code}" for w, code in (("from", source), ("to", target)) if code
            )
            raise UserError(f"{self.path} translates {listed(self.directions)}, and not {asked}.")
        return list(map(self._towards, found))

    def one(self, source: str | None = None, target: str | None = None) -> Self:
        """As `each`, but more than one is an error."""
        return self._towards(self._the_only([view.direction for view in self.each(source, target)]))

    def nearest(self, direction: Direction) -> Self | None:
        """Towards that direction, or one that differs only in its regions."""
        same = [own for own in self.directions if own.is_same(direction)]
        found = fitting(same, direction.source, direction.target) or same
        return self._towards(found[0]) if found else None

    def _towards(self, direction: Direction) -> Self:
        if len(self.directions) == 1:
            return self
        data = self.config.data.towards(direction)
        view = replace(self, config=self.config.model_copy(update={"data": data}))
        vars(view)["tokenizers"] = vocabulary.towards(self.tokenizers, direction)  # read once
        return view

    @property
    def split_sizes(self) -> dict[str, int]:
        """Of its one direction's held-out sets."""
        sizes = {n: len(s[0]) for n, s in read_splits(self.splits).items()} | self.manifest.splits
        suffix = self.split_name("")
        return {name.removesuffix(suffix): n for name, n in sizes.items() if name.endswith(suffix)}

    def split_name(self, name: str) -> str:
        return split_name(name, self.direction, bool(self.manifest.directions))

    @property
    def splits(self) -> Path:
        """The folder of its held-out sets. Private ones are only on its maker's machine."""
        sha256, own = self.manifest.splits_sha256, self.folder.splits
        return splits.in_cache(sha256) if sha256 and not own.exists() else own

    @cached_property
    def tokenizers(self) -> Tokenizers:
        return vocabulary.load(self.folder.tokenizer)

    @cached_property
    def lexical_table(self) -> LexicalTable | None:
        path = self.folder.lexical_table_of(
            self.direction.name if self.manifest.directions else None
        )
        try:
            return LexicalTable.load(path) if path.exists() else None
        except (BadZipFile, zlib.error, EOFError, KeyError, ValueError):
            self.folder.damaged(f"{path.name} cannot be read")

    @property
    def objective(self) -> str:
        return dict(self.config.training or {}).get("objective", "translation")

    def require_translation(self) -> Self:
        if self.objective != "translation":
            raise UserError(
                f"{self.path} is only pre-trained ({self.objective}), and cannot translate yet. "
                f"Go on with: mtrans train CONFIG --init {self.path}"
            )
        return self

    def require_one_direction(self, job: str) -> Self:
        if self.directions[1:]:
            raise UserError(
                f"{job} takes a model of one direction, and {self.path} translates "
                f"{listed(self.directions)}."
            )
        return self

    def history(self) -> list[dict[str, Any]]:
        """The lines of metrics.jsonl, which a model that was not trained here lacks."""
        try:
            return [json.loads(line) for line in read_lines(self.folder.metrics) if line]
        except (UserError, ValueError):
            if self.config.training:
                log.warning("%s is missing or damaged, so it has no curves.", self.folder.metrics)
            return []

    @cached_property
    def code_difference(self) -> str | None:
        """How the code at hand differs from the model's own, if it does."""
        return self._untrained()[1]

    def require_own_code(self) -> str | None:
        """Or else the user's word. Returns any notice that a result must carry."""
        from mtrans.store.own_code import notice_or_refusal

        return notice_or_refusal(self.path, self.manifest.edits, self.code_difference)

    def network(self) -> "Transformer":
        """On the CPU, in eval mode."""
        from mtrans.store.own_code import notice_or_refusal
        from mtrans.store.tensors import Damaged, load_tensors, set_tensors, weights_of

        network, difference = self._untrained()
        if notice := notice_or_refusal(self.path, self.manifest.edits, difference):
            log.warning("%s %s.", self.path, notice)
        try:
            set_tensors(weights_of(network), load_tensors(self.folder.weights)[0])
        except Damaged as error:
            if difference:
                raise UserError(f"{self.path} needs its own code: {error}.") from None
            self.folder.damaged(str(error))
        return network.eval()

    def _untrained(self) -> tuple["Transformer", str | None]:
        from mtrans.model.transformer import Transformer  # late: CTranslate2 needs no torch
        from mtrans.store.own_code import difference

        network = Transformer(self.config.model, *self.tokenizers.sizes)
        return network, difference(self.manifest.edits, network, self.config.model)


def load_all(paths: files.Paths) -> list[SavedModel]:
    if not (models := [SavedModel.load(path) for path in files.as_list(paths)]):
        raise UserError("Name at least one model.")
    return [model.require_translation() for model in models]


def load_together(
    paths: files.Paths, source: str | None = None, target: str | None = None
) -> list[SavedModel]:
    """One model, or the members of an ensemble."""
    first, *others = models = [model.one(source, target) for model in load_all(paths)]
    for other in others:
        ways = first.direction, other.direction
        if ways[0].name != ways[1].name:
            raise UserError(f"{first.path} translates {ways[0]}, but {other.path} {ways[1]}.")
        if not vocabulary.are_same(other.tokenizers, first.tokenizers) or ways[0] != ways[1]:
            raise UserError(
                f"{first.path} and {other.path} have different vocabularies. Train an ensemble's "
                "models with the same data and tokenizer settings, and the same --init or none."
            )
    return models
