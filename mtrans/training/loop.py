"""The training loop: take steps until the budget ends; report, validate and save on the way."""

import logging
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from mtrans.config.schema import TrainingConfig
from mtrans.data.planning import Place
from mtrans.devices import forget_shapes
from mtrans.errors import Interrupted, UserError
from mtrans.store.folder import ModelDir
from mtrans.store.tensors import Damaged, save_tensors, weights_of
from mtrans.training import checkpoint
from mtrans.training.checkpoint import Progress
from mtrans.training.interrupts import deferred_signals
from mtrans.training.journal import Journal
from mtrans.training.runtime import Runtime
from mtrans.training.schedule import Budget, rate_factor
from mtrans.training.trainer import Trainer
from mtrans.training.validation import LossValidator

log = logging.getLogger(__name__)

REPORT_STEPS = 10
CHECKPOINT_SECONDS = 120
MOST_SKIPS_RUNNING = 20  # fp16's loss scale may have to halve 16 times
_VALIDATION_COST = 2.5  # of a validation token against a training token, until it is measured
_ESTIMATE_AFTER_SECONDS = 10
_SHORT_RUN_SECONDS, _LONG_RUN_SECONDS = 90, 1800


@dataclass
class Loop:
    config: TrainingConfig
    runtime: Runtime
    trainer: Trainer
    validator: LossValidator
    sample: LossValidator  # a part of the validation set, which only draws curves
    budget: Budget
    folder: ModelDir
    progress: Progress = field(default_factory=Progress)
    _journal: Journal | None = None
    _began: float = 0.0  # when this process took its first step
    _has_estimated: bool = False

    def resume(self, path: Path) -> None:
        tensors, self.progress = checkpoint.load(path)
        try:
            self.trainer.restore(tensors)
        except Damaged as error:
            raise UserError(f"Cannot resume {self.folder.path}: {error}.") from None
        self.trainer.batches.place = Place(*self.progress.place)
        self.budget.started -= self.progress.seconds
        log.info(f"Resuming at step {self.progress.step:,}.")

    def run(self) -> Progress:
        self.progress.seconds = self._began = self.budget.seconds()
        if self.progress.step == 0:
            self.progress.first_step_at = self.progress.seconds
        if self.runtime.is_main:
            self._journal = Journal(self.folder, self.progress)
        try:
            with deferred_signals() as signals:
                self._take_steps(signals)
        except OSError as error:
            raise UserError(
                f"Could not save in {self.folder.path}: {error.strerror}. Make room, and go on "
                "from the last whole checkpoint with --resume."
            ) from None
        finally:
            if self._journal:
                self._journal.close()
        return self.progress

    def _take_steps(self, signals: list[int]) -> None:
        config, progress = self.config, self.progress
        saved_at = progress.seconds
        (done,) = self.runtime.largest(self._done())
        finished = done >= 1 or self._has_stalled()
        if finished and progress.best_step != progress.step:  # resumed with nothing left to do
            self._validate()
        while not finished:
            factor = rate_factor(config, progress.step + 1, done)
            progress.target_tokens += self.trainer.step(progress.step + 1, factor)
            progress.step += 1
            progress.seconds = self.budget.seconds()
            # The ranks' clocks and signals differ, so all act on the most urgent of them.
            done, signal, unsaved_seconds = self.runtime.largest(
                self._done(), max(signals, default=0), progress.seconds - saved_at
            )
            validates = done >= 1 or progress.step % config.validate_steps == 0
            if validates or progress.step % REPORT_STEPS == 0:
                self._report(factor, done)
                self._add_to_curve(is_last=done >= 1)
            if validates:
                self._validate()
                (done,) = self.runtime.largest(max(done, self._done()))  # it took time too
            self._estimate_once(done)

            finished = done >= 1 or self._has_stalled()
            due = progress.step % config.checkpoint_steps == 0
            if not finished and (due or signal or unsaved_seconds >= CHECKPOINT_SECONDS):
                self._save()
                saved_at = progress.seconds
                if signal:
                    raise Interrupted(int(signal))
        if not progress.best_step:
            self._give_up("The validation loss was never finite")
        if done < 1:
            log.info("Stopping early: no better score in %d validations.", config.patience)

    def _done(self) -> float:
        progress = self.progress
        reserve = self._validation_seconds()  # for the last validation
        if progress.validation_seconds is None:
            reserve = min(reserve, 30 * (self.config.minutes or 0))
        done = self.budget.done(progress.step, progress.first_step_at, reserve)
        return max(done, min(1.0, progress.target_tokens / self.budget.most_tokens))

    def _validation_seconds(self) -> float:
        token_seconds = self._training_seconds() / max(self.progress.target_tokens, 1)
        guess = _VALIDATION_COST * self.validator.tokens * token_seconds
        return self.progress.validation_seconds or guess

    def _training_seconds(self) -> float:
        return self.progress.seconds - self.progress.first_step_at

    def _seconds_left(self, done: float) -> float:
        on_the_clock = max(0.0, 60 * (self.config.minutes or math.inf) - self.progress.seconds)
        if self.config.minutes and not self.config.max_epochs:
            return on_the_clock
        return min(on_the_clock, self._training_seconds() * (1 - done) / done)

    def _has_stalled(self) -> bool:
        patience = self.config.patience
        return patience is not None and self.progress.validations_since_best >= patience

    def _report(self, factor: float, done: float) -> None:
        loss, skipped, skips_running = self.trainer.read_tally()
        if self._journal:
            lr = self.config.lr * factor
            self._journal.training(self.progress, loss, lr, done, self._seconds_left(done))
        if skips_running >= MOST_SKIPS_RUNNING:
            self._give_up(f"The loss was not finite for {skips_running} steps running")
        if skipped and not self.trainer.scaler.is_enabled():  # in fp16 it is routine
            log.warning("Skipped %d of the last steps: their loss was not finite.", skipped)

    def _give_up(self, problem: str) -> NoReturn:
        if not self.progress.best_step:
            weights = self.trainer.last_good_weights
            self.runtime.on_main(lambda: save_tensors(self.folder.weights, weights))
        raise UserError(
            f"{problem}. Lower training.lr, lengthen training.warmup_steps or set "
            f"training.precision=fp32. The last good weights are kept in {self.folder.path}."
        )

    def _validate(self) -> None:
        progress, began = self.progress, self.budget.seconds()
        result = self.runtime.on_main(self.validator)
        forget_shapes(self.runtime.device)
        bleu = result.bleu or 0.0
        is_better = (bleu, -result.loss) > (progress.best_bleu, -progress.best_loss)
        is_best = is_better and math.isfinite(result.loss)
        progress.validations_since_best = 0 if is_best else progress.validations_since_best + 1
        if is_best:
            progress.best_step, progress.best_bleu = progress.step, bleu
            progress.best_loss = result.loss
            self.runtime.on_main(self._save_model)
        progress.seconds = self.budget.seconds()
        progress.validation_seconds = progress.seconds - began
        if self._journal:
            self._journal.validation(progress, result, is_best)

    def _add_to_curve(self, is_last: bool) -> None:
        """As often as the clock allows. It chooses nothing, so a run stays repeatable."""
        progress, began = self.progress, self.budget.seconds()
        allowed = self.config.curve_share * self._training_seconds() - progress.curve_seconds
        cost = self._validation_seconds() * self.sample.tokens / self.validator.tokens
        (is_due,) = self.runtime.largest(progress.curve_seconds if is_last else allowed >= cost)
        if is_due:
            result = self.runtime.on_main(self.sample)
            forget_shapes(self.runtime.device)
            progress.seconds = self.budget.seconds()
            progress.curve_seconds += progress.seconds - began
            if self._journal:
                self._journal.scores(progress, result, "sample")

    def _save_model(self) -> None:
        save_tensors(self.folder.weights, weights_of(self.trainer.model))

    def _save(self) -> None:
        def save() -> None:
            self.progress.place = self.trainer.batches.place
            self.progress.metrics_bytes = self.folder.metrics.stat().st_size
            checkpoint.save(self.folder.checkpoints, self.trainer.state(), self.progress)
            if not self.progress.best_step:  # until a validation, the latest weights must do
                self._save_model()

        self.runtime.on_main(save)

    def _estimate_once(self, done: float) -> None:
        if self._has_estimated or self.progress.seconds < self._began + _ESTIMATE_AFTER_SECONDS:
            return
        self._has_estimated = True
        left = self._seconds_left(done)
        if not self.config.steps or left < _SHORT_RUN_SECONDS:
            return
        time = f"{left / 3600:.1f} hours" if left > 5400 else f"{left / 60:.0f} minutes"
        estimate = f"At this speed, the {self.config.steps:,} steps will end in about {time}."
        if left < _LONG_RUN_SECONDS:
            log.info("%s", estimate)
        else:
            log.warning(
                f"{estimate} `mtrans train tiny` gives a good model in ten minutes, and --minutes "
                "fits any recipe to the time that you have."
            )
