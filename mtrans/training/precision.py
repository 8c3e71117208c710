"""Which number format a device multiplies matrices in."""

import logging

import torch

from mtrans.devices import DTYPES, has_precision, traits_of
from mtrans.errors import UserError

log = logging.getLogger(__name__)


def choose_precision(asked: str, device: torch.device) -> str:
    if asked == "auto":
        worth_trying = DTYPES if traits_of(device).mixes_precision else {}
        return next((name for name in worth_trying if has_precision(device, name)), "fp32")
    if device.type == "cpu":
        if asked == "fp16":
            log.warning("fp16 is very slow on a CPU. Set training.precision to auto.")
    elif asked == "int16" or (asked in DTYPES and not has_precision(device, asked)):
        raise UserError(f"The device {device} has no {asked}. Set training.precision to auto.")
    return asked


def autocast_for(precision: str, device: torch.device) -> torch.autocast:
    # Without the cache of cast weights, which a CUDA graph cannot hold.
    mixed = precision in DTYPES
    return torch.autocast(device.type, DTYPES.get(precision), mixed, cache_enabled=False)
