"""The training loop: take steps until the budget ends; report, validate and save on the way."""

import logging
import math
from pathlib import Path
from typing import NoReturn

from mtrans.config.schema import TrainingConfig
from mtrans.data.planning import Place
from mtrans.devices import forget_shapes
from mtrans.errors import Interrupted, UserError
from mtrans.store.folder import ModelDir
from mtrans.store.tensors import Damaged, weights_of
from mtrans.training import checkpoint
from mtrans.training.checkpoint import Progress
from mtrans.training.interrupts import deferred_signals
from mtrans.training.journal import Journal, announce_length
from mtrans.training.runtime import Runtime
from mtrans.training.schedule import Budget, is_both_ways, rate_factor, slowdown
from mtrans.training.task import Task
from mtrans.training.trainer import Trainer
from mtrans.training.validation import LossValidator, Validation

log = logging.getLogger(__name__)

REPORT_STEPS = 10
CHECKPOINT_SECONDS = 120
MOST_SKIPS_RUNNING = 20  # fp16's loss scale may have to halve 16 times
_CURVE_POINTS = 6  # about so many at least, in a run that is not on the clock
_VALIDATION_COST = 2.5  # of a validation token against a training token, until it is measured
_ESTIMATE_AFTER_SECONDS = 10
_LATE_SECONDS = 6  # less is not worth a message
_FEWEST_STEPS = 30


class Loop:
    def __init__(
        self, task: Task, trainer: Trainer, budget: Budget, runtime: Runtime, folder: ModelDir
    ):
        self.task, self.trainer, self.budget = task, trainer, budget
        self.runtime, self.folder = runtime, folder
        self.config, self.validators, self.progress = budget.config, task.validators, Progress()
        self._journal: Journal | None = None
        self._began = 0.0  # when this process took its first step
        self._first_epoch = trainer.batches.epochs_done  # above 0, if it goes on from another run
        self._has_estimated = False
        self._samples_after = 30.0  # seconds of steps; each wait is longer than the last

    def resume(self, path: Path, earlier: TrainingConfig) -> None:
        tensors, self.progress = checkpoint.load(path)
        try:
            self.trainer.restore(tensors)
        except Damaged as error:
            raise UserError(f"Cannot resume {self.folder.path}: {error}.") from None
        self.trainer.batches.place = Place(*self.progress.place)
        self.budget.go_on_from(self.progress)
        log.info(f"Resuming at step {self.progress.step:,}.")
        if (earlier.minutes, earlier.steps) != (self.config.minutes, self.config.steps):
            self.budget.take_over(earlier, self.progress)
            with checkpoint.saving_in(self.folder.path):
                self.runtime.on_main(lambda: checkpoint.save(path.parent, tensors, self.progress))

    def run(self) -> Progress:
        self.progress.seconds = self._began = self.budget.seconds()
        if self.progress.step == 0:
            self.progress.first_step_at = self.progress.seconds
            if (late := self.budget.late(self.progress)) >= _LATE_SECONDS:
                log.info(
                    f"Getting ready took {self._began / 60:.1f} minutes. To leave time for "
                    f"training, the run will end {late / 60:.1f} minutes later than asked."
                )
        if self.runtime.is_main:
            self._journal = Journal(self.folder, self.progress)
        try:
            with checkpoint.saving_in(self.folder.path), deferred_signals() as signals:
                self._take_steps(signals)
        finally:
            if self._journal:
                self._journal.close()
        return self.progress

    def _take_steps(self, signals: list[int]) -> None:
        config, progress = self.config, self.progress
        saved_at, epoch_tokens = progress.seconds, self.task.epoch_tokens
        (done,) = self.runtime.largest(self._done())
        finished = done >= 1 or self._has_stalled()
        if finished and progress.best_step != progress.step:  # resumed with nothing left to do
            self._validate()
        while not finished:
            factor = rate_factor(config, progress.step + 1, done)
            factor *= self.budget.share_of_whole(progress, done)
            is_early = is_both_ways(config, progress.target_tokens / epoch_tokens, done)
            self.trainer.batches.is_both_ways = is_early and self.task.can_turn
            progress.target_tokens += self.trainer.step(progress.step + 1, factor)
            progress.step += 1
            progress.seconds = self.budget.seconds()
            # The ranks' clocks and signals differ, so all act on the most urgent of them.
            done, signal, unsaved_seconds, seconds = self.runtime.largest(
                self._done(),
                max(signals, default=0),
                progress.seconds - saved_at,
                progress.seconds - self._began,
            )
            validates = done >= 1 or progress.step % config.validate_steps == 0
            if validates or progress.step % REPORT_STEPS == 0:
                self._report(factor)
                self._add_to_curve(is_last=done >= 1)
            if validates:
                self._validate()
                (done,) = self.runtime.largest(max(done, self._done()))  # it took time too
            if seconds >= self._samples_after and not validates:
                self._show_samples()
            self._show_progress(done)

            finished = done >= 1 or self._has_stalled()
            due = progress.step % config.checkpoint_steps == 0
            if not finished and (due or signal or unsaved_seconds >= CHECKPOINT_SECONDS):
                self._save()
                saved_at = progress.seconds
                if signal:
                    raise Interrupted(int(signal))
        if done < 1:
            log.info("Stopping early: no better score in %d validations.", config.patience)
        is_stalled = self._has_stalled()
        if config.average_share * progress.step > 1:  # or it is just the last weights
            self._validate(is_mean=True)
        if not progress.best_step:
            self._give_up("The validation loss was never finite")
        if not is_stalled:
            self._require_enough_steps()

    def _require_enough_steps(self) -> None:
        """Or a model that has learnt nothing would pass for a result."""
        progress = self.progress
        is_out_of_time = self.config.minutes and progress.target_tokens < self.budget.most_tokens
        is_short = progress.step < _FEWEST_STEPS
        if is_out_of_time and is_short and self.task.to_beat is None:
            times = math.ceil(2 * _FEWEST_STEPS / progress.step)
            raise UserError(
                f"The time ran out after step {progress.step}, too soon to learn anything. Start "
                f"again with --overwrite, and {times} times the minutes or a smaller model."
            )

    def _done(self) -> float:
        progress = self.progress
        # For the last validation, and that of the mean.
        reserve = self._validation_seconds() * (2 if self.config.average_share else 1)
        if progress.validation_seconds is None:
            reserve = min(reserve, 30 * (self.config.minutes or 0))
        return self.budget.done(progress, reserve + self.task.seconds_to_close)

    def _validation_seconds(self) -> float:
        token_seconds = self._training_seconds() / max(self.progress.target_tokens, 1)
        guess = _VALIDATION_COST * self.validators.whole.tokens * token_seconds
        return self.progress.validation_seconds or guess

    def _training_seconds(self) -> float:
        return self.progress.seconds - self.progress.first_step_at

    def _has_stalled(self) -> bool:
        patience = self.config.patience
        return patience is not None and self.progress.validations_since_best >= patience

    def _report(self, factor: float) -> None:
        loss, skipped, skips_running = self.trainer.read_tally()
        if self._journal:
            self._journal.training(self.progress, loss, self.config.lr * factor)
        if skips_running >= MOST_SKIPS_RUNNING:
            self._give_up(f"The loss was not finite for {skips_running} steps running")
        if skipped and not self.trainer.scaler.is_enabled():  # in fp16 it is routine
            log.warning("Skipped %d of the last steps: their loss was not finite.", skipped)

    def _give_up(self, problem: str) -> NoReturn:
        if self._has_no_model():
            self.runtime.on_main(
                lambda: self.task.keep(self.folder, self.trainer.last_good_weights)
            )
        raise UserError(
            f"{problem}. Lower training.lr, lengthen training.warmup_steps or set "
            f"training.precision=fp32, and start again with --overwrite. The last good weights "
            f"are kept in {self.folder.path}."
        )

    def _validate(self, is_mean: bool = False) -> None:
        progress, began = self.progress, self.budget.seconds()
        if is_mean:
            self.trainer.mean.put_in_model()
        result = self._score(self.validators.whole)
        bleu = result.bleu or 0.0
        is_better = (bleu, -result.loss) > (progress.best_bleu, -progress.best_loss)
        is_best = is_better and math.isfinite(result.loss)
        progress.validations_since_best = 0 if is_best else progress.validations_since_best + 1
        if is_best:
            progress.best_step, progress.best_bleu = progress.step, bleu
            progress.best_loss, progress.best_is_mean = result.loss, is_mean
        if is_kept := is_best and bleu >= (self.task.to_beat or 0):
            self.runtime.on_main(lambda: self._save_model(result.notes))
        progress.seconds = self.budget.seconds()
        progress.validation_seconds = progress.seconds - began
        if self._journal:
            self._journal.validation(progress, result, is_kept, is_mean)

    def _add_to_curve(self, is_last: bool) -> None:
        """As often as the clock allows. It chooses nothing, so a run stays repeatable."""
        progress, began = self.progress, self.budget.seconds()
        allowed = self.config.curve_share * self._training_seconds() - progress.curve_seconds
        whole, sample, _ = self.validators
        cost = self._validation_seconds() * sample.tokens / whole.tokens
        every = REPORT_STEPS * math.ceil((self.config.steps or 0) / REPORT_STEPS / _CURVE_POINTS)
        is_owed = bool(self.config.curve_share and every) and progress.step % every == 0
        is_wanted = is_owed or allowed >= cost
        (is_due,) = self.runtime.largest(progress.curve_seconds if is_last else is_wanted)
        if is_due:
            result = self._score(sample)
            progress.seconds = self.budget.seconds()
            progress.curve_seconds += progress.seconds - began
            if self._journal:
                self._journal.scores(progress, result, "sample")

    def _show_samples(self) -> None:
        """A large model's first validation may be most of an hour away."""
        self._samples_after *= 4
        result = self._score(self.validators.glimpse)
        if self._journal:
            self._journal.samples(self.progress, result)

    def _score(self, validator: LossValidator) -> Validation:
        with self.task.as_kept():
            result = self.runtime.on_main(validator)
        forget_shapes(self.runtime.device)
        return result

    def _save_model(self, notes: object = None) -> None:
        with self.task.as_kept():
            self.task.keep(self.folder, weights_of(self.trainer.model), notes)

    def _has_no_model(self) -> bool:
        return not self.progress.best_step and self.task.to_beat is None

    def _save(self) -> None:
        def save() -> None:
            self.progress.place = self.trainer.batches.place
            self.progress.metrics_bytes = self.folder.metrics.stat().st_size
            checkpoint.save(self.folder.checkpoints, self.trainer.state(), self.progress)
            if self._has_no_model():  # until a validation, the latest weights must do
                self._save_model()

        self.runtime.on_main(save)

    def _show_progress(self, done: float) -> None:
        progress, left = self.progress, self.budget.seconds_left(self.progress, done)
        epochs = self.trainer.batches.epochs_done
        if steps := self.config.steps:
            first = self._first_epoch
            in_all = (epochs - first) * steps / progress.step
            if self.trainer.has_dropout:
                passes = (self.trainer.batches.passes * n for n in (epochs, first + in_all, first))
                left *= slowdown(self.config, *passes)
            if (
                not self._has_estimated
                and progress.seconds >= self._began + _ESTIMATE_AFTER_SECONDS
            ):
                self._has_estimated = True
                announce_length(steps, in_all, left)
        if self._journal:
            self._journal.step(progress, epochs, done, left)
