"""Find a peer's fastest setting on this machine by trying each option briefly."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Protocol

from scripts.measure import CommandError, note
from scripts.peers import task

TRIAL_WARM_UP_STEPS = 6
TRIAL_STEPS = 18
PATIENCE = 2  # an option is given up once its trial has taken this many times the best one's


class Train(Protocol):
    def __call__(
        self, folder: Path, steps: int, options: Collection[str], timeout: float | None
    ) -> task.Run: ...


def run_in_scratch(
    train: Train, steps: int, options: Collection[str], timeout: float | None = None
) -> task.Run:
    with tempfile.TemporaryDirectory() as folder:
        return train(Path(folder), steps, options, timeout)


def describe(options: Collection[str]) -> str:
    return ", ".join(options) or "base setting"


def fastest_options(name: str, train: Train, options: Sequence[str]) -> list[str]:
    """Add the options one by one, keeping those that help."""

    def trial(chosen: list[str], timeout: float | None) -> tuple[float, float]:
        run = run_in_scratch(train, TRIAL_STEPS, chosen, timeout)
        rate = task.speed_after(TRIAL_WARM_UP_STEPS, run.progress).tokens_per_second
        note(f"Trying {name} with {describe(chosen)}: {rate:,.0f} tokens/s")
        return rate, run.wall_seconds

    best: list[str] = []
    best_rate, best_seconds = trial(best, None)
    for option in options:
        candidate = [*best, option]
        try:
            rate, seconds = trial(candidate, PATIENCE * best_seconds)
        except CommandError as error:
            note(f"Trying {name} with {describe(candidate)}: {error}")
            continue
        if rate > best_rate:
            best, best_rate, best_seconds = candidate, rate, seconds
    return best
