"""What a run tells as it goes: a progress bar, messages, metrics.jsonl and TensorBoard events."""

import json
import logging
import math
import os
from importlib.util import find_spec
from typing import Any

from tqdm import tqdm

from mtrans.data.progress import new_bar
from mtrans.store.folder import ModelDir
from mtrans.training.checkpoint import Progress
from mtrans.training.validation import Validation

log = logging.getLogger(__name__)
_PLAIN_LINE_SECONDS = 30  # when standard error is a log file, which a bar would flood
_BAR_SECONDS = 0.2
_SHORT_RUN_SECONDS, _LONG_RUN_SECONDS = 90, 1800


class Journal:
    def __init__(self, folder: ModelDir, progress: Progress) -> None:
        self._path = path = folder.metrics
        path.touch()
        # Steps after the checkpoint are about to be taken again.
        os.truncate(path, min(progress.metrics_bytes, self.size()))
        self._events = None
        if find_spec("tensorboard"):
            from mtrans.training.events import Events

            earlier = map(json.loads, path.read_bytes().splitlines())
            self._events = Events(folder.events, earlier, progress.seconds)
        self._last = progress.seconds, progress.target_tokens
        self._shown_at, self._figures = progress.seconds, ""
        self._bar = new_bar()

    def size(self) -> int:
        return self._path.stat().st_size

    def training(self, progress: Progress, loss: float, lr: float) -> None:
        self._write(progress, loss=loss, lr=lr, target_tokens=progress.target_tokens)
        seconds, tokens = self._last
        self._last = progress.seconds, progress.target_tokens
        rate = (progress.target_tokens - tokens) / max(progress.seconds - seconds, 1e-9)
        self._figures = f", loss {loss:.2f}, {rate:,.0f} tokens/s"

    def step(self, progress: Progress, epochs: float, done: float, left: float) -> None:
        pause = _PLAIN_LINE_SECONDS if self._bar.disable else _BAR_SECONDS
        if progress.seconds - self._shown_at < pause:
            return
        self._shown_at, self._bar.n = progress.seconds, done
        place = f"epoch {epochs:.2f}, step {progress.step:,}"
        status = f"{place}{self._figures}, {tqdm.format_interval(left)} left"
        self._bar.set_description_str(status)
        if self._bar.disable:
            log.info("%3.0f%% %s", 100 * done, status)

    def samples(self, progress: Progress, result: Validation) -> None:
        if result.samples:
            log.info(f"Step {progress.step:,}: how it translates so far{_listed(result)}")

    def validation(
        self, progress: Progress, result: Validation, is_best: bool, is_mean: bool
    ) -> None:
        self.scores(progress, result, "mean" if is_mean else "val")
        whose = "The mean of the last weights" if is_mean else f"Step {progress.step:,}"
        bleu = "" if result.bleu is None else f", greedy BLEU {result.bleu:.2f}"
        if each := [f"{name} {own.bleu:.2f}" for name, own in result.directions.items()]:
            bleu += f" ({', '.join(each)})"
        log.info(
            f"{whose}: validation loss {result.loss:.3f}{bleu}"
            f"{' (the best so far)' if is_best else ''}{'' if is_mean else _listed(result)}"
        )

    def scores(self, progress: Progress, result: Validation, name: str) -> None:
        found = {f"{name}_loss": result.loss, f"{name}_bleu": result.bleu}
        for way, own in result.directions.items():
            found |= {f"{name}_loss.{way}": own.loss, f"{name}_bleu.{way}": own.bleu}
        self._write(progress, **{key: value for key, value in found.items() if value is not None})
        self._last = progress.seconds, progress.target_tokens

    def close(self) -> None:
        self._bar.close()

    def _write(self, progress: Progress, **values: Any) -> None:
        finite = {key: value if math.isfinite(value) else None for key, value in values.items()}
        line = {"step": progress.step, "seconds": round(progress.seconds, 3)} | finite
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")
        if self._events:
            self._events.write(line)


def announce_length(steps: int, epochs: float, left: float) -> None:
    time = f"{left / 3600:.1f} hours" if left > 5400 else f"{left / 60:.0f} minutes"
    estimate = f"At this speed, the {steps:,} steps ({epochs:.1f} epochs) will end in about {time}."
    if left >= _LONG_RUN_SECONDS:
        log.warning(
            f"{estimate} To end sooner, press Ctrl-C and go on with --resume --minutes N, without "
            "--steps. The recipe `tiny` learns far more in a few minutes than a large model does."
        )
    elif left >= _SHORT_RUN_SECONDS:
        log.info("%s", estimate)


def _listed(result: Validation) -> str:
    return "".join(f"\n  {source}\n  -> {translation}" for source, translation in result.samples)
