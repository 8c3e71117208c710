"""Print, as JSON, this machine's best GFLOP/s on large matrix products in each precision."""

import json
import time
from collections.abc import Callable
from functools import partial

import torch

SIZES = (512, 1024, 2048)
SECONDS_PER_SIZE = 0.5


def best_seconds(product: Callable[[], object]) -> float:
    timings: list[float] = []
    while len(timings) < 2 or sum(timings) < SECONDS_PER_SIZE:
        started = time.perf_counter()
        product()
        timings.append(time.perf_counter() - started)
    return min(timings)


def best_gigaflops(dtype: torch.dtype) -> float:
    best = 0.0
    for size in SIZES:
        left, right, out = torch.randn(3, size, size).to(dtype)
        products = [partial(torch.mm, left, right, out=out)]
        if dtype == torch.float32 and torch.backends.mkldnn.is_available():
            # On AMD processors oneDNN is far faster than the library torch picks for fp32.
            products.append(
                partial(torch.nn.functional.linear, left.to_mkldnn(), right.to_mkldnn())
            )
        seconds = min(map(best_seconds, products))
        best = max(best, 2 * size**3 / seconds / 1e9)
        if seconds > SECONDS_PER_SIZE:  # an emulated precision: larger sizes would take minutes
            break
    return best


if __name__ == "__main__":
    precisions = {"fp32": torch.float32, "bf16": torch.bfloat16}
    print(json.dumps({name: best_gigaflops(dtype) for name, dtype in precisions.items()}))
