"""The records of a run's outputs, and of the other files in their folders."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mtrans.errors import UserError
from mtrans.files import open_bytes
from mtrans.updates.record import Record, digest
from mtrans.updates.record_file import NAME, RecordFile, united


class Records:
    """A file's record is in the nearest folder above it that knows of it, or else in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = _absolute(folder)
        self._files: dict[Path, RecordFile] = {}
        self._homes: dict[Path, tuple[RecordFile, str]] = {}

    def get(self, output: Path) -> Record | None:
        file, name = self._home(output)
        return file.records.get(name)

    def put(self, output: Path, record: Record | None) -> None:
        file, name = self._home(output)
        file.put(name, record)

    def path_of(self, output: Path) -> str:
        return os.path.relpath(self._home(output)[0].path)

    def save(self) -> None:
        for file in self._files.values():
            file.save()

    def all(self) -> Iterator[tuple[Path, Record]]:
        for name, record in list(self._file(self._folder).records.items()):
            yield Path(os.path.relpath(self._folder / name)), record

    def _home(self, output: Path) -> tuple[RecordFile, str]:
        if output not in self._homes:
            path = _absolute(output)
            homes = {
                folder: (self._file(folder), path.relative_to(folder).as_posix())
                for folder in path.parents
            }
            knowing = (home for home in homes.values() if home[1] in home[0].records)
            self._homes[output] = next(knowing, None) or homes[self._folder]
        return self._homes[output]

    def _file(self, folder: Path) -> RecordFile:
        if folder not in self._files:
            self._files[folder] = file = RecordFile(folder / NAME)
            for name, record in list(file.records.items()):
                if record.previous:
                    file.put(name, _after_a_stop(folder / name, record, record.previous))
        return self._files[folder]


def _after_a_stop(output: Path, new: Record, old: Record) -> Record:
    """The run was stopped just before it replaced the file, or just after."""
    found = ""
    with suppress(UserError, OSError), open_bytes(output) as file:
        found = digest(file.read())
    if found == old.replaced:
        return replace(old, replaced="")
    return replace(new, previous=None) if found == new.output else united(new, old)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)
