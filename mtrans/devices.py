"""Which device does the work, and all that is particular to a kind of device."""

import logging
import math
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import torch

from mtrans.errors import UserError

log = logging.getLogger(__name__)
DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
_FEW_WEIGHTS = 10_000_000


class Traits(NamedTuple):
    """The defaults suit any accelerator that torch knows."""

    mixes_precision: bool = True  # autocast is worth having unasked
    emulates_bf16: bool = False  # an old card accepts it, but slowly
    fuses_attention: bool = True
    replays_graphs: bool = False
    keeps_shapes: bool = False  # it compiles for each shape that it meets, and keeps the result


_TRAITS = {
    "cpu": Traits(mixes_precision=False),  # it has its own kernels
    "cuda": Traits(emulates_bf16=True, replays_graphs=True),
    "xpu": Traits(emulates_bf16=True),
    "mps": Traits(mixes_precision=False, fuses_attention=False, keeps_shapes=True),
}


def traits_of(device: torch.device) -> Traits:
    return _TRAITS.get(device.type, Traits())


def pick_device(name: str, suits_any_gpu: bool = False, rank: int | None = None) -> torch.device:
    """`auto` takes the machine's accelerator, if that works and suits the work.

    Only large work of one shape `suits_any_gpu`, even one that keeps shapes.
    `rank` numbers a process among several on this machine. Each tries its own card and no other.
    """
    if name != "auto":
        return _named(name, rank)
    found = torch.accelerator.current_accelerator(check_available=True)
    if found and (suits_any_gpu or not traits_of(found).keeps_shapes):
        if rank is not None:  # the ranks must agree, so none may fall back alone
            return _named(found.type, rank)
        if not (fault := _fault(found)):
            return found
        log.warning("The GPU cannot be used, so the CPU does the work. %s", fault)
    return torch.device("cpu")


def _named(name: str, rank: int | None) -> torch.device:
    try:
        device = torch.device(name)
    except RuntimeError:
        raise UserError(
            f"Unknown device {name!r}. Use auto, cpu, or PyTorch's name for an accelerator, such "
            "as cuda, cuda:1, mps or xpu."
        ) from None
    if device.type == "cpu":
        return torch.device("cpu")
    count = 0
    with suppress(RuntimeError):  # torch has names for devices that it cannot run
        count = torch.get_device_module(device).device_count()
    if not count or (device.index or 0) >= count:
        raise UserError(f"This machine has no device {name}. Use --device auto or --device cpu.")
    if rank is not None:
        if rank >= count:
            raise UserError(
                f"Each process needs its own {device.type} device, and this machine has {count}. "
                f"Start {count}, or use --device cpu."
            )
        device = torch.device(device.type, rank)
    if fault := _fault(device):
        raise UserError(f"The device {device} cannot be used. {fault} Or use --device cpu.")
    return device


def _fault(device: torch.device) -> str | None:
    """A card is counted even if its driver is too old, or this torch has no code for it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            (torch.ones(1, device=device) + 1).item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return f"PyTorch says: {cause}. Update the driver, or install a PyTorch that suits it."
    return None


def choose_precision(asked: str, device: torch.device) -> str:
    if asked == "auto":
        worth_trying = DTYPES if traits_of(device).mixes_precision else {}
        return next((name for name in worth_trying if has_precision(device, name)), "fp32")
    if device.type == "cpu":
        if asked == "fp16":
            log.warning("fp16 is very slow on a CPU. Set training.precision to auto.")
    elif asked.startswith("int") or (asked in DTYPES and not has_precision(device, asked)):
        raise UserError(f"The device {device} has no {asked}. Set training.precision to auto.")
    return asked


def autocast_for(precision: str, device: torch.device) -> torch.autocast:
    # Without the cache of cast weights, which a CUDA graph cannot hold.
    mixed = precision in DTYPES
    return torch.autocast(device.type, DTYPES.get(precision), mixed, cache_enabled=False)


def has_precision(device: torch.device, precision: str) -> bool:
    """Whether autocast multiplies in it there. Not every backend says so, so it is tried."""
    is_doubtful = precision == "bf16" and traits_of(device).emulates_bf16
    module = torch.get_device_module(device)
    if is_doubtful and not module.is_bf16_supported(including_emulation=False):
        return False
    x, dtype = torch.ones(8, 8, device=device), DTYPES[precision]
    try:
        with warnings.catch_warnings(action="ignore"), torch.autocast(device.type, dtype):
            return (x @ x).dtype == dtype
    except RuntimeError:
        return False


def forget_shapes(device: torch.device) -> None:
    """After a search, which has many."""
    if traits_of(device).keeps_shapes:
        torch.get_device_module(device).empty_cache()


def memory_of(device: torch.device) -> float:
    """In bytes. Windows does not say, and nor does every accelerator."""
    with suppress(AttributeError, RuntimeError):
        if device.type == "cpu":
            return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        return torch.accelerator.get_memory_info(device)[1]
    return math.inf


def peak_memory(device: torch.device) -> int | None:
    """The most bytes that this process has held there, if the system says."""
    with suppress(ImportError, RuntimeError):
        if device.type != "cpu":
            return torch.accelerator.max_memory_reserved(device)
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return None


def is_out_of_memory(error: RuntimeError) -> bool:
    """MPS has no class of error for it."""
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)


def is_small(weights: Iterable[torch.Tensor]) -> bool:
    """Whether a pass over them is over before OpenMP's threads would have stopped spinning."""
    return sum(weight.numel() for weight in weights) < _FEW_WEIGHTS


@contextmanager
def on_one_core(wanted: bool = True) -> Iterator[None]:
    """After an operation, OpenMP's threads spin for a while, and take the cores from ours."""
    cores = torch.get_num_threads()
    torch.set_num_threads(1 if wanted else cores)
    try:
        yield
    finally:
        torch.set_num_threads(cores)
