"""All that a run needs to go on exactly where it was.

Random state is not stored because there is none: dropout and the order of the data are
functions of the seed and the step.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from torch import Tensor

from mtrans.errors import UserError
from mtrans.store.tensors import Damaged, load_tensors, save_tensors

log = logging.getLogger(__name__)
KEEP = 2
NAMES = "step-*.safetensors"


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    first_step_at: float = 0.0
    target_tokens: int = 0
    place: tuple[int, int] = (0, 0)  # in the data
    metrics_bytes: int = 0
    best_step: int = 0
    best_bleu: float = -1.0
    best_loss: float = 0.0
    best_is_mean: bool = False
    validations_since_best: int = 0
    validation_seconds: float | None = None
    curve_seconds: float = 0.0  # spent on the sample so far
    refit: tuple[int, float, float] = (0, 0.0, 0.0)  # step, seconds and share done, at a new budget


@contextmanager
def saving_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Could not save in {folder}: {error.strerror}. Make room, and go on from the last "
            "whole checkpoint with --resume."
        ) from None


def save(folder: Path, tensors: dict[str, Tensor], progress: Progress) -> None:
    folder.mkdir(exist_ok=True)
    save_tensors(folder / f"step-{progress.step:09}.safetensors", tensors, asdict(progress))
    for old in _newest_first(folder)[KEEP:]:
        old.unlink()


def newest_whole(folder: Path) -> Path | None:
    for path in _newest_first(folder):
        try:
            load_tensors(path)
            return path
        except Damaged as error:
            log.warning("The checkpoint %s, and is set aside.", error)
            path.replace(path.with_suffix(".damaged"))
    return None


def load(path: Path) -> tuple[dict[str, Tensor], Progress]:
    tensors, notes = load_tensors(path)
    return tensors, Progress(**notes)


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob(NAMES), reverse=True)
