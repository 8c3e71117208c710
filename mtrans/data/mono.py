"""Text in one language: pairs that a model makes of it, and its ids to pre-train on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, tee
from pathlib import Path

import numpy as np

from mtrans.config.schema import DataConfig, Synthetic
from mtrans.data import prepared
from mtrans.data.arrays import Corpus
from mtrans.data.cleaning import fingerprint
from mtrans.data.held_out import hold_out, source_key
from mtrans.data.readers import Pair
from mtrans.data.spool import Spool
from mtrans.errors import UserError
from mtrans.lines import read_lines, tidy
from mtrans.tokenizers.tokenizer import Tokenizer, ids_of_placeholders

_CHUNK_LINES = 20_000
Translate = Callable[[Synthetic, Iterable[str]], Iterator[str]]


def read(paths: Iterable[str], encoding: str, held_out: Iterable[str] = ()) -> Iterator[Pair]:
    """Each line as the source of a pair with no target, unless it is held out."""
    keys = set(map(source_key, held_out))
    for path in map(Path, paths):
        is_empty = True
        for number, line in enumerate(read_lines(path, encoding), 1):
            is_empty &= not (text := tidy(line))
            if text and source_key(text) not in keys:
                yield Pair(text, "", path.name, number)
        if is_empty:
            raise UserError(f"{path} holds no text.")


def once_each(pairs: Iterable[Pair]) -> Iterator[Pair]:
    seen: set[int] = set()
    for pair in pairs:
        if (key := fingerprint(pair.source)) not in seen:
            seen.add(key)
            yield pair


def with_synthetic(
    real: Iterable[Pair], held_out: Sequence[Pair], data: DataConfig, translate: Translate
) -> Iterator[Pair]:
    """All the pairs to train on, with a teacher's translations and back-translations."""

    def translated(model: Synthetic, side: int, *first: Iterable[Pair]) -> Iterator[Pair]:
        lines = read(model.text, data.encoding, [str(pair[side]) for pair in held_out])
        pairs, ahead = tee(once_each(chain(*first, lines)))
        for new, pair in zip(translate(model, (p.source for p in ahead)), pairs, strict=True):
            yield pair._replace(target=tidy(new))

    yield from translated(data.teacher, 0, real) if data.teacher else real
    for pair in translated(data.back_translation, 1) if data.back_translation else ():
        yield pair._replace(source=pair.target, target=pair.source)


class MonolingualText:
    """The lines of data.mono but for any that a held-out pair has, with some kept to validate."""

    def __init__(self, data: DataConfig, held_out: Sequence[Pair], folder: Path) -> None:
        unseen = chain.from_iterable((pair.source, pair.target) for pair in held_out)
        self.spool = Spool(once_each(read(data.mono, data.encoding, unseen)), folder)
        keys, self._data = self.spool.source_keys, data
        held_out_keys = np.fromiter(hold_out(keys, ["val"], data.split_seed), np.uint64)
        self.in_training = ~np.isin(keys, held_out_keys)

    def write(self, tokenizer: Tokenizer, folder: Path) -> dict[str, int]:
        """Returns the number of sentences to `train` on and in `val`, and of those `dropped`."""
        train = self._write(self.in_training, tokenizer, folder / prepared.TEXT)
        val = self._write(~self.in_training, tokenizer, folder / prepared.TEXT_VAL)
        return {"train": train, "val": val, "dropped": len(self.in_training) - train - val}

    def _write(self, wanted: np.ndarray, tokenizer: Tokenizer, folder: Path) -> int:
        lines, placeholders, count = (
            self.spool.select(wanted),
            set(chain(*ids_of_placeholders(tokenizer))),
            0,
        )
        lengths = range(2, self._data.max_length + 1)  # a token to hide and one to keep
        while chunk := [line.source for line in islice(lines, _CHUNK_LINES)]:
            encoded = tokenizer.encode(chunk)
            kept = [ids for ids in encoded if len(ids) in lengths and placeholders.isdisjoint(ids)]
            Corpus.of([(ids, ids) for ids in kept]).append_to(folder)
            count += len(kept)
        if not count:
            raise UserError(
                f"{self._data.mono[0]}: too few lines have from 2 to {lengths[-1]} tokens "
                "(data.max_length). Give one sentence a line."
            )
        return count
