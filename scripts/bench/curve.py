"""Train mtrans and Eole on Multi30k for the same time, and plot validation BLEU against minutes.

Each curve follows one run. BLEU is sacreBLEU's, from a greedy search. Our minutes hold the whole
command, validation included; Eole's hold its training steps only.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from mtrans import metrics
from mtrans.pages.charts import Line, Point, line_chart
from mtrans.pages.markup import as_picture
from scripts.measure import MTRANS, CommandError, note, report
from scripts.peers import corpus, environment, eole, task
from scripts.peers.tuning import describe, fastest_options

CHECKPOINTS = 6
PEAK_LEARNING_RATE = 0.004
WARM_UP_SHARE = 0.15


def our_curve(minutes: float, folder: Path) -> list[Point]:
    options = ["--minutes", str(minutes), "--set", "training.validate_steps=500"]
    subprocess.run([*MTRANS, "train", "tiny", *options, "--out", folder], check=True)
    lines = map(json.loads, (folder / "metrics.jsonl").read_text("utf-8").splitlines())
    return [(line["seconds"] / 60, line["val_bleu"]) for line in lines if "val_bleu" in line]


def eole_recipe(steps: int, steps_per_checkpoint: int) -> dict[str, Any]:
    """A short run wants a high rate that has decayed to nothing when the time is up."""
    return {
        "learning_rate": PEAK_LEARNING_RATE,
        "decay_method": "cosine",
        "warmup_steps": max(1, round(steps * WARM_UP_SHARE)),
        "max_grad_norm": 1.0,
        "save_checkpoint_steps": steps_per_checkpoint,
        "keep_checkpoint": -1,  # all of them
    }


def eole_curve(minutes: float, folder: Path, python: Path) -> list[Point]:
    text = corpus.prepare(folder)
    train = partial(eole.train, python, text)
    # Eole's schedules count steps, so the minutes are turned into steps at the trial's speed.
    options, tokens_per_second = fastest_options("eole", train, eole.OPTIONS)
    affordable = minutes * 60 * tokens_per_second / task.TARGET_TOKENS_PER_STEP
    steps_per_checkpoint = max(2, round(affordable / CHECKPOINTS))
    steps = steps_per_checkpoint * CHECKPOINTS
    note(f"Training Eole for {steps} steps with {describe(options)}")
    run = train(folder, steps, options, recipe=eole_recipe(steps, steps_per_checkpoint))

    references, points = corpus.raw_lines("val", corpus.TARGET), []
    for point in run.progress[steps_per_checkpoint - 1 :: steps_per_checkpoint]:
        found = eole.translate(python, text, folder / "model" / f"step_{point.step}", "val", 1)
        if len(found) != len(references):  # sacreBLEU doesn't check
            raise CommandError(f"{len(found)} translations of {len(references)} sentences")
        elapsed = (point.seconds - run.progress[0].seconds) / 60
        points.append((elapsed, metrics.bleu(found, references, corpus.TARGET)))
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/curve.svg"))
    parser.add_argument("--minutes", type=float, default=10)
    environment.add_folder_argument(parser)
    arguments = parser.parse_args()
    if not arguments.output.parent.is_dir():
        parser.error(f"{arguments.output.parent} is not a folder")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            python = environment.install(arguments.peers_folder)
            theirs = eole_curve(arguments.minutes, Path(scratch), python)
            ours = our_curve(arguments.minutes, Path(scratch, "mtrans"))
    except CommandError as error:
        sys.exit(f"Eole failed: {error}")
    lines = [Line("mtrans", 0, ours), Line("Eole", 1, theirs)]
    chart = line_chart("Validation BLEU (greedy)", "minutes", lines, legend=True)
    arguments.output.write_text(as_picture(chart), encoding="utf-8")
    report(**{name: [(round(x, 2), round(y, 2)) for x, y in points] for name, _, points in lines})


if __name__ == "__main__":
    main()
