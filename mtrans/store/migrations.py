"""What folders of earlier releases hold otherwise. They are read as they are, and not changed."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from safetensors import safe_open


def manifest(content: dict[str, Any], tokenizer: Path) -> dict[str, Any]:
    """Format 2 has the direction's prefix in its vocabulary, whose checksum is tested later."""
    if content["format"] == 2 and "source_prefix" not in content:
        with suppress(OSError, ValueError, KeyError):
            vocabulary = json.loads((tokenizer / "source-vocabulary.json").read_bytes())
            return content | {"source_prefix": vocabulary["prompt"]}
    return content


def config(values: dict[str, Any]) -> dict[str, Any]:
    if "agreement" in (training := values.get("training") or {}):
        training["r_drop"] = training.pop("agreement")
    return values


def shares_spelling(checkpoint: Path) -> bool:
    """It was left out for words, whatever the config said."""
    with safe_open(checkpoint, "numpy") as file:  # which reads only the header
        return any(name.startswith("spelling.") for name in file.keys())  # noqa: SIM118
