"""A corpus that can be read several times without being held in memory."""

import weakref
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from mtrans.data.held_out import source_key
from mtrans.data.readers import Pair

CHUNK_PAIRS = 20_000


@dataclass(frozen=True)
class Chunk:
    """Pairs as they are stored, which is the cheapest way to hand them to a worker."""

    records: list[bytes]
    files: list[str]

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Pair:
        source, target, file, line = self.records[index].decode().split("\t")
        return Pair(source, target, self.files[int(file)], int(line))

    def sides(self) -> tuple[list[str], list[str]]:
        cells = [record.split(b"\t") for record in self.records]
        return [each[0].decode() for each in cells], [each[1].decode() for each in cells]


class Spool:
    def __init__(self, pairs: Iterable[Pair], folder: Path) -> None:
        self._scratch = scratch = TemporaryFile(dir=folder, buffering=1 << 20)  # noqa: SIM115
        weakref.finalize(self, scratch.close)
        files: dict[str, int] = {}
        keys = array("Q")
        self.sizes: Counter[str] = Counter()  # of its files
        for source, target, file, line, _ in pairs:  # tidy text has no tab or line feed
            number = files.setdefault(file, len(files))
            scratch.write(f"{source}\t{target}\t{number}\t{line}\n".encode())
            self.sizes[file] += 1
            keys.append(source_key(source))
        self._files = list(files)
        self.source_keys = np.frombuffer(keys, np.uint64)

    def chunks(self, wanted: np.ndarray) -> Iterator[Chunk]:
        """Of the pairs for which `wanted` is true."""
        self._scratch.seek(0)
        records = compress(self._scratch, wanted.tobytes())
        while some := list(islice(records, CHUNK_PAIRS)):
            yield Chunk(some, self._files)

    def select(self, wanted: np.ndarray) -> Iterator[Pair]:
        return (chunk[index] for chunk in self.chunks(wanted) for index in range(len(chunk)))
