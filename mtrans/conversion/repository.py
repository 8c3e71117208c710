"""A pretrained model's files, in a folder or on the Hugging Face Hub. They are only ever data."""

import json
import pickle
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import safetensors.torch
import torch
import yaml
from torch import Tensor

from mtrans.errors import UserError

_SMALL_FILES = ["config.json", "tokenizer_config.json", "*vocab.json", "*.spm", "spiece.model"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]  # the first is preferred
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_CARD = re.compile(r"---\s*\n(.*?)\n---", re.DOTALL)


@dataclass(frozen=True)
class Repository:
    name: str
    folder: Path
    revision: str | None = None  # on the Hub

    @classmethod
    def open(cls, name: str | Path) -> Self:
        """From the Hub, all but the weights, which wait until the model is known to suit."""
        if (path := Path(name)).is_dir():
            return cls(str(name), path)
        if path.exists() or not _HUB_NAME.fullmatch(str(name)):
            raise UserError(f"{name}: neither a folder nor a name such as google-t5/t5-small.")
        folder = _download(str(name), None, [*_SMALL_FILES, "README.md"])
        return cls(str(name), folder, folder.name)

    def has(self, file: str) -> bool:
        return (self.folder / file).is_file()

    def read(self, file: str) -> bytes:
        if not self.has(file):
            raise UserError(f"{self.name} has no {file}: it is not a whole Marian or T5 model.")
        return (self.folder / file).read_bytes()

    def json(self, file: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self.read(file)))
        except (ValueError, TypeError):
            raise self.damaged(file) from None

    def sentencepiece(self, file: str) -> bytes:
        from sentencepiece import SentencePieceProcessor

        try:
            SentencePieceProcessor().load_from_serialized_proto(self.read(file))
        except (RuntimeError, OSError, ValueError):
            raise self.damaged(file) from None
        return self.read(file)

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.json("config.json")

    @cached_property
    def card(self) -> dict[str, Any]:
        """What the README's front matter says, such as the licence."""
        text = self.read("README.md").decode(errors="replace") if self.has("README.md") else ""
        try:
            return (
                dict(yaml.load(found[1], yaml.BaseLoader)) if (found := _CARD.match(text)) else {}
            )
        except (yaml.YAMLError, ValueError, TypeError):
            return {}

    def weights(self) -> dict[str, Tensor]:
        for pattern in _WEIGHTS:
            if self.revision:
                _download(self.name, self.revision, [pattern, "config.json"])
            if paths := sorted(self.folder.glob(pattern)):
                return {name: t.float() for path in paths for name, t in self._load(path).items()}
        raise UserError(f"{self.name} has no model.safetensors or pytorch_model.bin.")

    def _load(self, path: Path) -> dict[str, Tensor]:
        try:
            if path.suffix == ".safetensors":
                return safetensors.torch.load_file(path)
            return torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            raise UserError(
                f"{self.name}: {path.name} holds something other than weights."
            ) from None
        except (safetensors.SafetensorError, RuntimeError, EOFError, OSError):
            raise self.damaged(path.name) from None

    def damaged(self, file: str) -> UserError:
        fix = f"Remove {(self.folder / file).resolve()} and" if self.revision else "Please"
        return UserError(f"{self.name}: {file} is cut short or damaged. {fix} download it again.")

    def unsupported(self, what: str) -> UserError:
        return UserError(f"{self.name} has {what}, which mtrans cannot import.")


def _download(name: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import errors, snapshot_download

    try:
        return Path(str(snapshot_download(name, revision=revision, allow_patterns=patterns)))
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise UserError(
            f"{name}: no such folder, and the Hugging Face Hub has no public model of that name."
        ) from None
    except Exception as error:  # the client passes on those of its own libraries
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise UserError(
            f"Could not download {name} ({cause}). Try again, or fetch its files some other way "
            "and give their folder."
        ) from None
