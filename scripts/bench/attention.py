"""Time and memory of one encoder self-attention, forward and backward, as the input grows.

It has width 128, 4 heads and the default settings of each kind. Memory is the peak of the tensors
that the pass allocates, by PyTorch's profiler.
"""

import argparse
import time
from functools import partial
from itertools import accumulate, pairwise

import torch
from torch.profiler import ProfilerActivity, profile

from mtrans.config.kinds import KINDS
from mtrans.config.schema import ModelConfig
from mtrans.model.layers import self_attention
from mtrans.model.masks import Mask
from mtrans.speed.memory import keep_freed_memory
from scripts.measure import note, report

LENGTHS = (256, 1024, 4096, 16384)
SHAPE = ModelConfig(width=128, heads=4)
SECONDS = 1.5  # that a measurement is repeated for; the best pass counts


def one_pass(attention: torch.nn.Module, length: int) -> None:
    segments = torch.ones(1, length, dtype=torch.long)
    x = torch.ones(1, length, SHAPE.width).cumsum(1).mul_(torch.arange(SHAPE.width)).sin_()
    attention(x.requires_grad_(), Mask(segments, segments), None).sum().backward()


def measure(kind: str, length: int) -> tuple[float, float]:
    """Milliseconds and megabytes."""
    torch.manual_seed(0)
    work = partial(one_pass, self_attention(SHAPE, kind), length)
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiled:
        work()
    changes = [e for e in profiled.profiler.kineto_results.events() if e.name() == "[memory]"]
    peak = max(accumulate(e.nbytes() for e in sorted(changes, key=lambda e: e.start_ns())))
    timings: list[float] = []
    while sum(timings) < SECONDS:
        started = time.perf_counter()
        work()
        timings.append(time.perf_counter() - started)
    return 1e3 * min(timings), peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--longest-full", type=int, default=LENGTHS[-1], help="full attention needs 14 GB at 16384"
    )
    longest_full = parser.parse_args().longest_full
    keep_freed_memory()  # as in training
    growth = {}
    print(f"| Kind | {' | '.join(f'{n:,} tokens' for n in LENGTHS)} | Most growth for 4× |")
    print(f"|---|{'--:|' * (len(LENGTHS) + 1)}")
    for kind in KINDS["encoder_attention"]:
        note(f"Measuring {kind}")
        costs = [measure(kind, n) for n in LENGTHS if kind != "full" or n <= longest_full]
        times, sizes = (max(b / a for a, b in pairwise(c)) for c in zip(*costs, strict=True))
        growth[kind] = {"time": round(times, 2), "memory": round(sizes, 2)}
        cells = [f"{ms:,.1f} ms, {mb:,.1f} MB" for ms, mb in costs]
        cells += [""] * (len(LENGTHS) - len(cells))
        print(f"| {kind} | {' | '.join(cells)} | {times:.1f}×, {sizes:.1f}× |")
    report(growth_for_four_times_the_length=growth)


if __name__ == "__main__":
    main()
