"""The device and the other processes of a run. Nothing else in training knows of ranks."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from mtrans.devices import pick_device
from mtrans.errors import UserError

T = TypeVar("T")


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    rank: int = 0
    world: int = 1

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
        dist.broadcast_object_list(outcome, device=torch.device("cpu"))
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

    def replicate(self, module: nn.Module) -> nn.Module:
        if self.world == 1:
            return module
        devices = [self.device] if self.device.type == "cuda" else None
        return DistributedDataParallel(module, devices, broadcast_buffers=False)

    def send(self, array: np.ndarray) -> Tensor:
        """From pinned memory, the next batch is copied while a GPU still works on this one."""
        tensor = torch.from_numpy(array)
        if self.device.type == "cuda":
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)


def sharing_gradients(module: nn.Module, share: bool) -> AbstractContextManager[Any]:
    """Ranks need to share only after the last of the batches that make up a step."""
    keep = isinstance(module, DistributedDataParallel) and not share
    return module.no_sync() if keep else nullcontext()  # type: ignore[operator]


@contextmanager
def start(device_name: str) -> Iterator[Runtime]:
    """Joins the other processes, if `torchrun` started several."""
    device = pick_device(device_name)
    world = int(os.environ.get("WORLD_SIZE", 1))
    if world > 1 and device.type == "mps":
        raise UserError("Several processes cannot share MPS. Use one, or --device cpu.")
    if device.type == "cuda":
        index = os.environ.get("LOCAL_RANK", 0) if world > 1 else device.index or 0
        torch.cuda.set_device(device := pick_device(f"cuda:{index}"))
    if world == 1:
        yield Runtime(device)
        return
    dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield Runtime(device, dist.get_rank(), world)
    except RuntimeError as error:
        # gloo reports a lost peer as a plain RuntimeError that names its own source file.
        if not isinstance(error, dist.DistError) and "gloo" not in str(error):
            raise
        raise UserError(
            f"Another process of this run has failed; its own log has the cause. ({error})"
        ) from None
    dist.destroy_process_group()  # not after a failure, when it might wait for a dead rank
