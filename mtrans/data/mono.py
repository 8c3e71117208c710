"""Text in one language: reading it, and storing it as ids to pre-train on."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from mtrans.config.schema import DataConfig
from mtrans.data import prepared
from mtrans.data.arrays import corpus_writer
from mtrans.data.cleaning import fingerprint
from mtrans.data.held_out import carve, source_key
from mtrans.data.readers import Pair
from mtrans.data.spool import Spool
from mtrans.errors import UserError
from mtrans.lines import read_lines, tidy
from mtrans.tokenizers.tokenizer import Tokenizer, ids_of_placeholders

_CHUNK_LINES = 20_000


def read(paths: Iterable[str], encoding: str) -> Iterator[Pair]:
    """Each line as the source of a pair with no target."""
    for path in map(Path, paths):
        is_empty = True
        for number, line in enumerate(read_lines(path, encoding), 1):
            if text := tidy(line):
                is_empty = False
                yield Pair(text, "", path.name, number)
        if is_empty:
            raise UserError(f"{path} holds no text.")


def without(lines: Iterable[Pair], held_out: Iterable[str]) -> Iterator[Pair]:
    keys = set(map(source_key, held_out))
    return (line for line in lines if source_key(line.source) not in keys)


def once_each(pairs: Iterable[Pair]) -> Iterator[Pair]:
    seen: set[int] = set()
    for pair in pairs:
        if (key := fingerprint(pair.source)) not in seen:
            seen.add(key)
            yield pair


class Text:
    """The lines of data.mono but for any that a held-out pair has, with some kept to validate."""

    def __init__(self, data: DataConfig, held_out: Sequence[Pair], scratch: IO[str]) -> None:
        unseen = chain.from_iterable((pair.source, pair.target) for pair in held_out)
        self.spool = Spool(scratch, once_each(without(read(data.mono, data.encoding), unseen)))
        keys, self._data = self.spool.source_keys, data
        carved = np.fromiter(carve(keys, ["val"], data.split_seed), np.uint64)
        self.in_training = ~np.isin(keys, carved)

    def write(self, tokenizer: Tokenizer, folder: Path) -> dict[str, int]:
        """Returns the number of sentences to `train` on and in `val`, and of those `dropped`."""
        train = self._write(self.in_training, tokenizer, folder / prepared.TEXT)
        val = self._write(~self.in_training, tokenizer, folder / prepared.TEXT_VAL)
        return {"train": train, "val": val, "dropped": len(self.in_training) - train - val}

    def _write(self, wanted: np.ndarray, tokenizer: Tokenizer, folder: Path) -> int:
        lines, slots, count = (
            self.spool.select(wanted),
            set(chain(*ids_of_placeholders(tokenizer))),
            0,
        )
        lengths = range(2, self._data.max_length + 1)  # a token to hide and one to keep
        folder.mkdir()
        with corpus_writer(folder) as writer:
            while chunk := [line.source for line in islice(lines, _CHUNK_LINES)]:
                encoded = tokenizer.encode(chunk)
                kept = [ids for ids in encoded if len(ids) in lengths and slots.isdisjoint(ids)]
                writer.write([(ids, ids) for ids in kept])
                count += len(kept)
        if not count:
            raise UserError(
                f"{self._data.mono[0]}: too few lines have from 2 to {lengths[-1]} tokens "
                "(data.max_length). Give one sentence a line."
            )
        return count
