"""An imported model and its export against transformers, on the same lines and at the same beam."""

import argparse
import re
from collections import Counter
from functools import partial
from pathlib import Path
from time import perf_counter, process_time

import torch

from mtrans import Translator, metrics
from mtrans.lines import read_lines
from mtrans.store.saved import SavedModel
from scripts.measure import report
from scripts.peers.hugging_face import Original

SYSTEMS = {
    "transformers": Original,
    "transformers-bf16": partial(Original, dtype=torch.bfloat16),
    "torch": lambda saved: Translator.load(saved.path, device="cpu", engine="torch"),
    "export": lambda saved: Translator.load(saved.path, engine="ct2"),
}


def digit_strings(line: str) -> Counter[str]:
    return Counter(re.findall(r"\d+", line))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "source", "reference"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--beam", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, help="take every n-th line")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    arguments = parser.parse_args()
    saved = SavedModel.load(arguments.model)
    sources, references = (
        list(read_lines(path))[:: arguments.every]
        for path in (arguments.source, arguments.reference)
    )
    given, found = list(map(digit_strings, sources)), {}
    for name in arguments.systems:
        system = SYSTEMS[name](saved)
        system.translate(sources[:2], beam=arguments.beam)
        wall, cpu = perf_counter(), process_time()
        found[name] = lines = system.translate(sources, beam=arguments.beam)
        wall, cpu = perf_counter() - wall, process_time() - cpu
        kept = (own & digit_strings(line) for own, line in zip(given, lines, strict=True))
        report(
            system=name,
            lines=len(lines),
            bleu=round(metrics.bleu(lines, references, saved.config.data.target), 2),
            digit_strings=f"{sum(map(Counter.total, kept))} of {sum(map(Counter.total, given))}",
            per_second=round(len(lines) / wall, 1),
            per_cpu_second=round(len(lines) / cpu, 1),
            unlike_torch="torch" in found and sum(map(str.__ne__, lines, found["torch"])),
        )


if __name__ == "__main__":
    main()
