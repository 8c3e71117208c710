"""Train every config in configs/variants for the same time, and print a table of them.

The baseline is trained with several seeds, to show how large a difference luck alone makes, and for
fewer steps, to tell a variant that learns less from one that only ran slower. Runs that are already
in runs/ablations are resumed, or only scored if they have finished.
"""

import argparse
import statistics
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mtrans import evaluate, load_config, report
from mtrans.config.loading import BUNDLED
from mtrans.store.tensors import count_parameters
from scripts.measure import MTRANS, processor_name, tokens_per_second, training_lines

FOLDER = Path("runs", "ablations")
SEEDS = (1, 2, 3)
SHORTER = (1 / 3, 1 / 2, 2 / 3)  # of the baseline's steps


class Run(NamedTuple):
    model: Path
    steps: int
    bleu: float


def train(variant: str, name: str, *options: str) -> Run:
    model = FOLDER / name
    command = ["train", f"variants/{variant}", *options, "--out", model, "--resume"]
    subprocess.run([*MTRANS, *command], check=True)
    return Run(model, training_lines(model)[-1]["step"], evaluate(model)["val"].bleu.value)


def print_table(seeds: list[Run], variants: list[Run], shorter: list[Run]) -> None:
    mean = statistics.mean(run.bleu for run in seeds)
    steps = [*(run.steps for run in shorter), statistics.mean(run.steps for run in seeds)]
    curve = np.log(steps), [*(run.bleu for run in shorter), mean]
    print(
        "| Variant | Parameters | Target tokens/s | Steps | Validation BLEU "
        "| Against baseline | At equal steps |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    for model, step, bleu in [*seeds, *variants]:
        print(
            f"| {model.name} | {count_parameters(model / 'model.safetensors'):,} "
            f"| {tokens_per_second(model, 10):,.0f} | {step:,} | {bleu:.2f} | {bleu - mean:+.2f} "
            f"| {bleu - np.interp(np.log(step), *curve, left=np.nan):+.2f} |"
        )
    spread = statistics.stdev(run.bleu for run in seeds)
    print(f"\nThe baseline's seeds have a standard deviation of {spread:.2f}.")
    print("With fewer steps:", ", ".join(f"{run.bleu:.2f} at {run.steps:,}" for run in shorter))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", default="3")
    minutes = parser.parse_args().minutes
    baseline = load_config("variants/baseline")
    names = sorted(path.stem for path in (BUNDLED / "variants").glob("*.yaml"))
    names = [name for name in names if load_config(f"variants/{name}") != baseline]

    # So that the first run's minutes, like the others', hold no preparing and no compiling.
    warm_up = ["--steps", "1", "--out", FOLDER / "warm-up", "--overwrite"]
    subprocess.run([*MTRANS, "train", "variants/baseline", *warm_up], check=True)
    timed = "--minutes", minutes
    seeds = [train("baseline", f"baseline-{n}", *timed, "--seed", str(n)) for n in SEEDS]
    variants = [train(name, name, *timed) for name in names]
    counts = [str(round(share * seeds[0].steps)) for share in SHORTER]
    shorter = [train("baseline", f"steps-{count}", "--steps", count) for count in counts]

    print(f"\n{minutes} minutes each on {processor_name()}\n")
    print_table(seeds, variants, shorter)
    page = report([run.model for run in seeds + variants], FOLDER / "report.html")
    print(f"Curves and paired tests: {page}")


if __name__ == "__main__":
    main()
