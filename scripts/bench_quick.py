"""A first-time user's waits: `mtrans --help`, and `mtrans train tiny --minutes 3`."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.measure import MTRANS, report, run_measured, training_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", default="3")
    parser.add_argument("--seed", default="1")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        log, model = Path(scratch, "log"), Path(scratch, "model")
        commands = [[*MTRANS, "--help"], [sys.executable, "-c", "import torch"]]
        turns = [[run_measured(command, log).seconds for command in commands] for _ in range(3)]
        help_seconds, torch_seconds = map(min, zip(*turns, strict=True))

        options = ["--minutes", arguments.minutes, "--seed", arguments.seed, "--out", model]
        usage = run_measured([*MTRANS, "train", "tiny", *options], log)
        scores = json.loads(subprocess.check_output([*MTRANS, "evaluate", model, "--json"]))
        report(
            help_share_of_import_torch=round(help_seconds / torch_seconds, 3),
            seconds=round(usage.seconds, 1),
            peak_megabytes=round(usage.peak_megabytes),
            target_tokens=training_lines(model)[-1]["target_tokens"],
            val_bleu=round(scores["val"]["bleu"], 2),
        )


if __name__ == "__main__":
    main()
