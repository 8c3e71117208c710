"""The device and the other processes of a run."""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from mtrans.config.schema import ModelConfig
from mtrans.data.batching import Batch
from mtrans.devices import memory_of, pick_device
from mtrans.errors import UserError
from mtrans.model.masks import Rows
from mtrans.speed.edits import edits

T = TypeVar("T")
_BYTES_A_WEIGHT, _BYTES_A_LAYER = 16, 100_000  # with its gradient and Adam's two; Python's objects
_LONGEST_JOB = timedelta(days=7)  # such as preparing the data; a dead rank is still seen at once


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    rank: int = 0
    world: int = 1
    patient: Any = None  # a group that waits for as long as the first rank's jobs take

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def on_main(self, job: Callable[[], T]) -> T:
        """The first rank does the job. All get its result, or its complaint."""
        if self.world == 1:
            return job()
        outcome: list[Any] = [None]
        if self.is_main:
            try:
                outcome = [job()]
            except (UserError, OSError) as error:
                outcome = [error]
        dist.broadcast_object_list(outcome, group=self.patient, device=torch.device("cpu"))
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]

    def largest(self, *values: float) -> list[float]:
        """The largest of each value over the ranks. It goes by CPU, so waits for no GPU."""
        if self.world == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64)
        dist.all_reduce(shared, dist.ReduceOp.MAX)
        return shared.tolist()

    def total(self, value: Tensor) -> float:
        shared = value.to("cpu", copy=True)
        if self.world > 1:
            dist.all_reduce(shared)
        return shared.item()

    def replicate(self, module: nn.Module, original: nn.Module) -> nn.Module:
        if self.world == 1:
            return module
        devices = None if self.device.type == "cpu" else [self.device]
        known = inspect.signature(DistributedDataParallel).parameters  # torch 2.13 renamed it
        syncing = "forward_sync_buffers" if "forward_sync_buffers" in known else "broadcast_buffers"
        is_edited = bool(edits(original, constructors=True))  # so it may leave weights unused
        options: dict[str, Any] = {syncing: False, "find_unused_parameters": is_edited}
        return DistributedDataParallel(module, devices, **options)

    def send(self, batch: Batch) -> tuple[Rows, Rows, Tensor]:
        source, target, labels = (torch.from_numpy(array).to(self.device) for array in batch)
        return Rows(*source), Rows(*target), labels

    def require_memory(self, shape: ModelConfig) -> None:
        """By arithmetic: to build a model that is too large would get the process killed."""
        encoder, decoder, width = shape.encoder_layers, shape.decoder_layers, shape.width
        weights = (4 * encoder + 8 * decoder) * width**2
        weights += 2 * (encoder + decoder) * width * shape.feed_forward
        needed = _BYTES_A_WEIGHT * weights + _BYTES_A_LAYER * (encoder + decoder)
        if needed > (memory := memory_of(self.device)):
            raise UserError(
                f"Training about {weights:,} parameters needs {needed / 1e9:,.0f} GB, and "
                f"{self.device} has {memory / 1e9:,.0f}. Lower model.width, model.feed_forward or "
                "the number of layers."
            )

    def seed(self, seed: int) -> None:
        """Seeding every kind of device takes a hundredth of a small model's step on a CPU."""
        (torch.default_generator if self.device.type == "cpu" else torch).manual_seed(seed)


def sharing_gradients(module: nn.Module, share: bool) -> AbstractContextManager[Any]:
    """Ranks need to share only after the last of the batches that make up a step."""
    keep = isinstance(module, DistributedDataParallel) and not share
    return module.no_sync() if keep else nullcontext()  # type: ignore[operator]


@contextmanager
def start(device_name: str, suits_any_gpu: bool = False) -> Iterator[Runtime]:
    """Joins the other processes, if `torchrun` started several."""
    world = int(os.environ.get("WORLD_SIZE", 1))
    local_rank = int(os.environ.get("LOCAL_RANK", 0)) if world > 1 else None
    device = pick_device(device_name, suits_any_gpu and world == 1, local_rank)
    if device.index is not None:
        torch.accelerator.set_device_index(device.index)
    if world == 1:
        yield Runtime(device)
        return
    backends = {
        "cpu": "gloo",
        device.type: dist.Backend.default_device_backend_map.get(device.type),
    }
    if device.type != "cpu" and backends[device.type] in (None, "gloo"):
        raise UserError(f"Several processes cannot share {device.type}. Use one, or --device cpu.")
    dist.init_process_group(",".join(f"{kind}:{name}" for kind, name in backends.items()))
    try:
        patient = dist.new_group(backend="gloo", timeout=_LONGEST_JOB)
        yield Runtime(device, dist.get_rank(), world, patient)
    except RuntimeError as error:
        # gloo reports a lost peer as a plain RuntimeError that names its own source file.
        if not isinstance(error, dist.DistError) and "gloo" not in str(error):
            raise
        raise UserError(
            f"Another process of this run has failed; its own log has the cause. ({error})"
        ) from None
    dist.destroy_process_group()  # not after a failure, when it might wait for a dead rank
