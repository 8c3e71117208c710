"""Train Eole on Multi30k, English to German, and record validation BLEU against minutes.

Run `python -m scripts.eole_curve -o FILE` from the repository's root, on an otherwise idle
machine. Each line of FILE is JSON. Minutes count from the end of the first step, and BLEU is
sacreBLEU's default (cased, on detokenised text).
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sacrebleu.metrics import BLEU

from scripts.measure import CommandError, note, processor_name
from scripts.peers import corpus, environment, eole, task
from scripts.peers.tuning import describe, fastest_options

BEAM = 5
PEAK_LEARNING_RATE = 0.004
WARM_UP_SHARE = 0.15


def recipe(steps: int, steps_per_checkpoint: int) -> dict[str, Any]:
    """A short run wants a high rate that has decayed to nothing when the time is up."""
    return {
        "learning_rate": PEAK_LEARNING_RATE,
        "decay_method": "cosine",
        "warmup_steps": max(1, round(steps * WARM_UP_SHARE)),
        "max_grad_norm": 1.0,
        "save_checkpoint_steps": steps_per_checkpoint,
        "keep_checkpoint": -1,  # all of them
    }


def curve(arguments: argparse.Namespace, folder: Path) -> Iterator[dict[str, Any]]:
    python = environment.install(arguments.peers_folder)
    text = corpus.prepare(folder)
    train = partial(eole.train, python, text)
    # Eole's schedules count steps, so the minutes are turned into steps at the trial's speed.
    options, tokens_per_second = fastest_options("eole", train, eole.OPTIONS)
    affordable = arguments.minutes * 60 * tokens_per_second / task.TARGET_TOKENS_PER_STEP
    steps_per_checkpoint = max(2, round(affordable / arguments.checkpoints))
    steps = steps_per_checkpoint * arguments.checkpoints
    note(f"Training for {steps} steps with {describe(options)}")
    run = train(folder, steps, options, recipe=recipe(steps, steps_per_checkpoint))

    references = corpus.raw_lines("val", corpus.TARGET)
    bleu = BLEU()
    for point in run.progress[steps_per_checkpoint - 1 :: steps_per_checkpoint]:
        checkpoint = folder / "model" / f"step_{point.step}"
        hypotheses = eole.translate(python, text, checkpoint, "val", BEAM)
        if len(hypotheses) != len(references):  # sacreBLEU doesn't check
            raise CommandError(f"{len(hypotheses)} translations of {len(references)} sentences")
        yield {
            "minutes": round((point.seconds - run.progress[0].seconds) / 60, 2),
            "bleu": round(bleu.corpus_score(hypotheses, [references]).score, 2),
            "step": point.step,
            "signature": bleu.get_signature().format(),
            "processor": processor_name(),
        }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="file of JSON lines")
    parser.add_argument("--minutes", type=float, default=10, help="training time to aim for")
    parser.add_argument("--checkpoints", type=int, default=5, help="points on the curve")
    environment.add_folder_argument(parser)
    arguments = parser.parse_args()
    if arguments.minutes <= 0 or arguments.checkpoints < 1:
        parser.error("--minutes and --checkpoints must be positive")
    if not arguments.output.parent.is_dir():
        parser.error(f"{arguments.output.parent} is not a folder")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    lines = []
    try:
        with tempfile.TemporaryDirectory() as folder:
            for point in curve(arguments, Path(folder)):
                note(f"{point['minutes']} minutes: {point['bleu']} BLEU")
                lines.append(json.dumps(point) + "\n")
                arguments.output.write_text("".join(lines), encoding="utf-8")
    except CommandError as error:
        sys.exit(f"Eole failed: {error}")


if __name__ == "__main__":
    main()
