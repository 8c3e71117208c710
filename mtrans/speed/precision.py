"""Which number format this processor's kernels multiply fastest in."""

import json
import math
import platform
from collections.abc import Callable
from time import perf_counter

import torch

from mtrans import files
from mtrans.config.schema import TrainingConfig
from mtrans.devices import choose_precision


def precision_for(config: TrainingConfig, device: torch.device) -> str:
    """Chosen afresh when a run resumes, for it may be on another device."""
    has_kernels = (config.precision, device.type, config.kernels) == ("auto", "cpu", True)
    return fastest_precision() if has_kernels else choose_precision(config.precision, device)


def fastest_precision() -> str:
    """Timed once and remembered, so that noise cannot make two runs with one seed differ."""
    from mtrans.speed.kernels import integers, lanes, matmul, tiles  # late: a GPU needs no Numba

    if tiles.HAS_TILES:
        return "bf16"
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return "fp32"
    record = files.cache_dir() / "precision.json"
    machine = f"{platform.node()} {torch.backends.cpu.get_cpu_capability()} {torch.__version__}"
    try:
        known = dict(json.loads(record.read_bytes()))
    except (OSError, ValueError, TypeError):
        known = {}
    if known.get(machine) not in ("fp32", "bf16", "int16"):
        x, weight, out = (torch.ones(rows, 256) for rows in (1024, 256, 1024))
        arrays = x.numpy(), weight.numpy(), out.numpy()
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # as a kernel has
        fp32 = _seconds(lambda: torch.mm(x, weight, out=out))
        torch.set_num_threads(threads)
        if lanes.HAS_BF16:
            narrow, seconds = "bf16", _seconds(lambda: matmul.linear(*arrays, False))
        else:
            narrow, seconds = "int16", _seconds(lambda: integers.linear(*arrays))
        known[machine] = narrow if seconds < fp32 else "fp32"
        record.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(record, json.dumps(known))
    return known[machine]


def _seconds(product: Callable[[], object]) -> float:
    product()  # which may compile it
    best, deadline = math.inf, perf_counter() + 0.15
    while (start := perf_counter()) < deadline:
        product()
        best = min(best, perf_counter() - start)
    return best
