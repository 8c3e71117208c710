"""`sockeye-train`, printing the time and the real target tokens after each step.

Runs in the peers' environment. Sockeye's own "tok/sec" counts source positions, padding and all,
once in 50 steps, so it can't be compared with the others' figures.
"""

import time
from typing import Any

from sockeye import constants, train, training


def main() -> None:
    untimed_step = training.EarlyStoppingTrainer._step
    target_tokens = 0

    def timed_step(trainer: Any, batch: Any) -> bool:
        nonlocal target_tokens
        updated = untimed_step(trainer, batch)
        labels = batch.labels[constants.TARGET_LABEL_NAME]
        target_tokens += int((labels != constants.PAD_ID).sum())
        print("timed step", trainer.state.updates, time.perf_counter(), target_tokens, flush=True)
        if trainer.state.updates == trainer.config.max_updates:
            raise SystemExit  # the closing validation and checkpoint are not being measured
        return updated

    training.EarlyStoppingTrainer._step = timed_step
    train.main()


if __name__ == "__main__":
    main()
