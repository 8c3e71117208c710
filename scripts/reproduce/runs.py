"""What the tables share: a run that is trained once, and how its scores are printed."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from mtrans.metrics import Score
from scripts.measure import MTRANS, processor_name, training_lines

FOLDER = Path("runs", "reproduce")


def trained(name: str, *arguments: str | Path) -> Path:
    model = FOLDER / name
    subprocess.run([*MTRANS, "train", *arguments, "--out", model, "--resume"], check=True)
    return model


def tokens_of(model: Path) -> str:
    return f"{training_lines(model)[-1]['target_tokens'] / 1e6:.2f} million"


def with_interval(score: Score) -> str:
    return f"{score.value:.2f} ({score.interval[0]:.1f} to {score.interval[1]:.1f})"


def show(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{processor_name()}; 95% intervals in brackets\n")
    print(tabulate(rows, headers, "github", disable_numparse=True))
