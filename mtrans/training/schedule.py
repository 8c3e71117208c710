"""How far along a run is, and the learning rate at that point."""

import logging
import math
from dataclasses import dataclass, replace
from time import monotonic

from mtrans.config.schema import TrainingConfig
from mtrans.errors import UserError
from mtrans.training.checkpoint import Progress

log = logging.getLogger(__name__)
_LONGEST_WARMUP = 0.2  # of the run
_NOAM_COOLDOWN = 0.2
_ONE_WAY_EPOCHS = 6  # at least; until a pair has been seen so often, its own direction gains more


def rate_factor(config: TrainingConfig, step: int, done: float) -> float:
    """The share of the peak rate for `step` (from 1), with `done` (0 to 1) of the run behind."""
    warmth = step / config.warmup_steps
    if config.schedule == "noam" and config.steps:
        return min(warmth, warmth**-0.5)
    warmth = max(warmth, done / _LONGEST_WARMUP)  # a short run still gets to its peak
    if config.schedule == "noam":  # against the clock it must also come down to zero
        return min(warmth, warmth**-0.5) * min(1.0, (1 - done) / _NOAM_COOLDOWN)
    return min(warmth, 1.0) * (1 - done)


def dropout_factor(config: TrainingConfig, epoch: float) -> float:
    """Nothing can be overfitted before it has been seen twice, so dropout may come in slowly."""
    return min(1.0, epoch / config.dropout_epochs) if config.dropout_epochs else 1.0


def is_both_ways(config: TrainingConfig, epochs_done: float, done: float) -> bool:
    """The pairs teach more if a run begins with both their directions (Gao et al. 2022)."""
    return 0 < done < config.both_ways and epochs_done * (1 - done) / done >= _ONE_WAY_EPOCHS


def slowdown(config: TrainingConfig, epochs_done: float, epochs: float, first: float = 0) -> float:
    """Of the steps to come against those so far: R-Drop doubles their work once it sets in."""

    def work(until: float) -> float:
        return until + max(0.0, until - config.dropout_epochs)

    if not (config.r_drop and first < epochs_done < epochs):
        return 1.0
    so_far = (work(epochs_done) - work(first)) / (epochs_done - first)
    return (work(epochs) - work(epochs_done)) / (epochs - epochs_done) / so_far


@dataclass
class Budget:
    """A number of steps, or minutes on a clock that began with the command and spans resumes."""

    config: TrainingConfig
    started: float | None  # by `monotonic`; None, if the minutes are for training alone
    spent: float = 0.0  # seconds, by earlier commands
    share_to_get_ready: float = 0.25
    most_tokens: float = math.inf  # that `max_epochs` allows
    earlier_tokens: int = 0  # of the finished runs that this one makes longer

    def start(self) -> None:
        self.started = monotonic() if self.started is None else self.started

    def go_on_from(self, progress: Progress) -> None:
        """Getting ready again is not counted, or it might use up all that was left."""
        self.spent, self.started = progress.seconds, monotonic()

    def seconds(self) -> float:
        return self.spent + (0 if self.started is None else monotonic() - self.started)

    def ends_at(self, progress: Progress) -> float:
        """On the clock. It is never, for a run that is counted in steps."""
        return (progress.refit[1] or self.late(progress)) + 60 * (self.config.minutes or math.inf)

    def late(self, progress: Progress) -> float:
        """Seconds that are added, because getting ready would take too much of the minutes."""
        allowed = self.share_to_get_ready * 60 * (self.config.minutes or math.inf)
        return max(0.0, progress.first_step_at - allowed)

    def done(self, progress: Progress, reserve: float) -> float:
        """From 0 to 1. With minutes, it is 1 when only `reserve` seconds are left.

        A new budget takes what was left of the schedule, so the rate does not jump.
        """
        step, seconds, before = progress.refit
        if self.config.steps:
            share = (progress.step - step) / (self.config.steps - step)
        elif progress.step == step:
            share = 0.0
        else:
            start = max(seconds, progress.first_step_at)
            available = self.ends_at(progress) - reserve - start
            share = (progress.seconds - start) / available if available > 0 else 1.0
        by_epochs = progress.target_tokens / self.most_tokens
        return min(1.0, max(before + (1 - before) * share, by_epochs))

    def share_of_whole(self, progress: Progress, done: float) -> float:
        """What this run adds to earlier ones. A single long run would have so much of its rate."""
        own = progress.target_tokens
        return own / (own + done * self.earlier_tokens) if own else float(not self.earlier_tokens)

    def seconds_left(self, progress: Progress, done: float) -> float:
        _, since, before = progress.refit
        on_the_clock = max(0.0, self.ends_at(progress) - progress.seconds)
        if self.config.minutes and not self.config.max_epochs:
            return on_the_clock
        spent = progress.seconds - max(since, progress.first_step_at)
        return min(on_the_clock, spent * (1 - done) / max(done - before, 1e-9))

    def take_over(self, earlier: TrainingConfig, progress: Progress) -> None:
        """From the budget that a resumed run had."""
        minutes, steps = self.config.minutes, self.config.steps
        if steps and steps <= progress.step:
            raise UserError(f"The run has taken {progress.step:,} steps already. Ask for more.")
        done = replace(self, config=earlier).done(progress, reserve=0)
        progress.refit = progress.step, self.seconds(), done
        rest = f"{steps - progress.step:,} more steps" if steps else f"{minutes:g} minutes from now"
        log.info(f"The rest of the schedule is fitted to {rest}.")
