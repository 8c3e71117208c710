"""Before its first step, a run tries all that it will do, so that a fault costs only seconds."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from torch import Tensor

from mtrans.devices import peak_memory
from mtrans.errors import UserError
from mtrans.store.tensors import weights_of
from mtrans.training import checkpoint
from mtrans.training.runtime import Runtime
from mtrans.training.trainer import Trainer
from mtrans.training.validation import LossValidator


def rehearse(trainer: Trainer, validator: LossValidator, runtime: Runtime, folder: Path) -> str:
    """Takes a step, validates and saves, and leaves no trace. Returns what the run will need."""
    trainer.rehearse()
    runtime.on_main(validator)
    model, state = _size(weights_of(trainer.model).values()), _size(trainer.state().values())
    disk = model + (checkpoint.KEEP + 1) * state  # one more while the newest is written
    runtime.on_main(lambda: _try_saving(trainer, folder, disk))
    memory = peak_memory(runtime.device)
    needs = f"{_shown(memory)} of memory and " if memory else ""
    return f"The run needs about {needs}{_shown(disk)} of disk. The model will be {_shown(model)}."


def _try_saving(trainer: Trainer, folder: Path, needed: int) -> None:
    taken = sum(path.stat().st_size for path in folder.rglob(checkpoint.NAMES))
    if (room := shutil.disk_usage(folder).free + taken) < needed:
        raise UserError(
            f"The run needs {_shown(needed)} of disk for its checkpoints, and {folder} has room "
            f"for {_shown(room)}. Make room, or choose another --out."
        )
    with checkpoint.saving_in(folder), TemporaryDirectory(".draft", ".", folder) as scratch:
        checkpoint.save(Path(scratch), trainer.state(), checkpoint.Progress())


def _size(tensors: Iterable[Tensor]) -> int:
    return sum(tensor.nbytes for tensor in tensors)


def _shown(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(1, size / 1e6):.0f} MB"
