"""Which number format a device multiplies matrices in."""

import logging

import torch

from mtrans.errors import UserError

log = logging.getLogger(__name__)
_DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


def choose_precision(asked: str, device: torch.device) -> str:
    native_bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    if asked == "bf16" and device.type == "cuda" and not native_bf16:
        raise UserError("This GPU has no bf16. Set training.precision to fp16 or auto.")
    if asked == "int16" and device.type != "cpu":
        raise UserError("int16 is for a CPU. Set training.precision to auto.")
    if asked == "fp16" and device.type == "cpu":
        log.warning("fp16 is very slow on a CPU. Set training.precision to auto.")
    if asked != "auto":
        return asked
    return "fp32" if device.type != "cuda" else "bf16" if native_bf16 else "fp16"


def autocast_for(precision: str, device: torch.device) -> torch.autocast:
    # Without the cache of cast weights, which a CUDA graph cannot hold.
    mixed = precision in _DTYPES
    return torch.autocast(device.type, _DTYPES.get(precision), mixed, cache_enabled=False)
