"""Train on plain text, for `train` to start from. It is `train` with another source of batches."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mtrans.config import kinds
from mtrans.config.loading import load_config
from mtrans.config.names import default_folder
from mtrans.config.schema import Config
from mtrans.errors import UserError
from mtrans.files import as_list
from mtrans.workflows.train import train


def pretrain(
    config: str | Path | Config,
    out: str | Path | None = None,
    *,
    mono: str | Path | Sequence[str | Path],
    objective: str,
    **training: Any,
) -> Path:
    """Returns the model folder. Other keywords are those of `train`."""
    if objective not in kinds.OBJECTIVES:
        raise UserError(f"Unknown objective {objective!r}. Use {', '.join(kinds.OBJECTIVES)}.")
    chosen = {"data.mono": list(map(str, as_list(mono))), "training.objective": objective}
    folder = out or pretraining_folder(config, objective)
    return train(load_config(config, chosen), folder, **training)


def pretraining_folder(config: str | Path | Config, objective: str) -> Path:
    return Path(f"{default_folder(config)}-{objective}")
