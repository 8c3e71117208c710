"""Which number format a device multiplies matrices in."""

import json
import math
import platform
from time import perf_counter

import torch

from mtrans import files
from mtrans.errors import UserError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_BF16_MUST_GAIN = 1.5  # its casts cost time too


def choose_precision(asked: str, device: torch.device) -> str:
    native_bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    if asked == "bf16" and device.type == "cuda" and not native_bf16:
        raise UserError("This GPU has no bf16. Set training.precision to fp16 or auto.")
    if asked != "auto":
        return asked
    if device.type == "cuda":
        return "bf16" if native_bf16 else "fp16"
    return _fastest_on_this_cpu() if device.type == "cpu" else "fp32"


def _fastest_on_this_cpu() -> str:
    """Timed once and remembered, so that noise cannot make two runs with one seed differ."""
    record = files.cache_dir() / "precision.json"
    machine = f"{platform.node()} {torch.backends.cpu.get_cpu_capability()} {torch.__version__}"
    try:
        known = dict(json.loads(record.read_bytes()))
    except (OSError, ValueError, TypeError):
        known = {}
    if known.get(machine) not in DTYPES:
        gain = _product_seconds(torch.float32) / _product_seconds(torch.bfloat16)
        known[machine] = "bf16" if gain > _BF16_MUST_GAIN else "fp32"
        record.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(record, json.dumps(known))
    return known[machine]


def _product_seconds(dtype: torch.dtype) -> float:
    left, right = torch.ones(1024, 256, dtype=dtype), torch.ones(256, 256, dtype=dtype)
    best, deadline = math.inf, perf_counter() + 0.15
    while (start := perf_counter()) < deadline:
        torch.mm(left, right)
        best = min(best, perf_counter() - start)
    return best
