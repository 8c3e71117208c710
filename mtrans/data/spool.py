"""A corpus that can be read several times without being held in memory."""

import weakref
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from mtrans.data.held_out import source_key
from mtrans.data.readers import Pair


class Spool:
    def __init__(self, pairs: Iterable[Pair], folder: Path) -> None:
        scratch = TemporaryFile("w+", encoding="utf-8", newline="\n", dir=folder)  # noqa: SIM115
        self._scratch = scratch
        weakref.finalize(self, scratch.close)
        files: dict[str, int] = {}
        keys = array("Q")
        for source, target, file, line in pairs:  # tidy text has no tab or line feed
            scratch.write(f"{source}\t{target}\t{files.setdefault(file, len(files))}\t{line}\n")
            keys.append(source_key(source))
        self._files = list(files)
        self.source_keys = np.frombuffer(keys, np.uint64)

    def select(self, wanted: np.ndarray) -> Iterator[Pair]:
        """The pairs for which `wanted` is true."""
        self._scratch.seek(0)
        for record, is_wanted in zip(self._scratch, wanted, strict=True):
            if is_wanted:
                source, target, file, line = record.split("\t")
                yield Pair(source, target, self._files[int(file)], int(line))
