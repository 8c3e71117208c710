"""Which device does the work."""

import logging
import math
import os
import re
import warnings
from functools import cache

import torch

from mtrans.errors import UserError

log = logging.getLogger(__name__)


def pick_device(name: str, mps_pays: bool = False) -> torch.device:
    """`auto` takes a CUDA device that works, then MPS if the work suits it, then the CPU."""
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.mps.is_available()), "cpu": 1}
    if name == "auto":
        if present["cuda"] and (fault := _cuda_fault("cuda")):
            log.warning("The GPU cannot be used, so the CPU does the work. %s", fault)
        elif present["cuda"]:
            return torch.device("cuda")
        return torch.device("mps" if present["mps"] and mps_pays else "cpu")
    match = re.fullmatch(r"(cpu|cuda|mps)(?::(0|[1-9]\d?))?", name)
    if not match:
        raise UserError(f"Unknown device {name!r}. Use auto, cpu, cuda, cuda:N or mps.")
    if int(match[2] or 0) >= present[match[1]]:
        raise UserError(f"This machine has no device {name}. Use --device auto or --device cpu.")
    if match[1] == "cuda" and (fault := _cuda_fault(name)):
        raise UserError(f"The device {name} cannot be used. {fault} Or use --device cpu.")
    return torch.device(name)


@cache
def _cuda_fault(name: str) -> str | None:
    """A card is counted even if its driver is too old, or this torch has no code for it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            (torch.ones(1, device=name) + 1).item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return f"PyTorch says: {cause}. Update the driver, or install a PyTorch that suits it."
    return None


def memory_of(device: torch.device) -> float:
    """In bytes. Windows does not say how much its CPU has."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    has_size = hasattr(os, "sysconf")
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if has_size else math.inf


def is_out_of_memory(error: RuntimeError) -> bool:
    """MPS has no class of error for it."""
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)
