"""The run's log again, as TensorBoard events. Only imported if TensorBoard is installed."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from mtrans import files

_TAGS = {"loss": "train/loss", "lr": "train/lr", "val_loss": "val/loss", "val_bleu": "val/bleu"}
_TAGS |= {"sample_loss": "val_sample/loss", "sample_bleu": "val_sample/bleu"}


class Events:
    def __init__(self, folder: Path, earlier: Iterable[Mapping[str, Any]], seconds: float) -> None:
        """A resumed run takes some steps again, so it starts a new file from its log so far."""
        files.remove(folder)
        folder.mkdir()
        self._path = folder / f"events.out.tfevents.{time.time():.0f}"
        self._began = time.time() - seconds
        self._append(Event(wall_time=self._began, file_version="brain.Event:2"))
        for line in earlier:
            self.write(line)

    def write(self, line: Mapping[str, Any]) -> None:
        event = Event(wall_time=self._began + line["seconds"], step=line["step"])
        for key, value in line.items():
            name, dot, direction = key.partition(".")
            if name in _TAGS and value is not None:
                event.summary.value.add(tag=_TAGS[name] + dot + direction, simple_value=value)
        self._append(event)

    def _append(self, event: Any) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())
