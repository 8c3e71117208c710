"""Training pairs that a model makes: a teacher's translations, and back-translations."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, tee
from pathlib import Path

from mtrans.config.schema import DataConfig, Synthetic
from mtrans.data.cleaning import fingerprint
from mtrans.data.held_out import source_key
from mtrans.data.readers import Pair
from mtrans.errors import UserError
from mtrans.lines import read_lines, tidy

Translate = Callable[[Synthetic, Iterable[str]], Iterator[str]]


@dataclass(frozen=True)
class Synthesis:
    data: DataConfig
    translate: Translate

    def check_files(self) -> None:
        """Reads them through, so that a fault does not wait until half has been translated."""
        for path in chain.from_iterable(given.text for given in self.data.synthetic):
            if not sum(1 for _ in self._lines([path])):
                raise UserError(f"{path} holds no text.")

    def pairs(self, real: Iterable[Pair], held_out: Sequence[Pair]) -> Iterator[Pair]:
        """All the pairs to train on. No monolingual line that is also held out gets in."""
        if teacher := self.data.teacher:
            unseen = _without(self._lines(teacher.text), [pair.source for pair in held_out])
            yield from self._translated(teacher, chain(real, unseen))
        else:
            yield from real
        if reverse := self.data.back_translation:
            unseen = _without(self._lines(reverse.text), [pair.target for pair in held_out])
            for text, translation, *place in self._translated(reverse, unseen):
                yield Pair._make([translation, text, *place])

    def _lines(self, paths: list[str]) -> Iterator[Pair]:
        for path in map(Path, paths):
            for number, line in enumerate(read_lines(path, self.data.encoding), 1):
                if text := tidy(line):
                    yield Pair(text, "", path.name, number)

    def _translated(self, model: Synthetic, pairs: Iterable[Pair]) -> Iterator[Pair]:
        pairs, ahead = tee(_once_each(pairs))
        translations = self.translate(model, (pair.source for pair in ahead))
        for translation, pair in zip(translations, pairs, strict=True):
            yield pair._replace(target=tidy(translation))


def _without(lines: Iterable[Pair], held_out: list[str]) -> Iterator[Pair]:
    keys = set(map(source_key, held_out))
    return (line for line in lines if source_key(line.source) not in keys)


def _once_each(pairs: Iterable[Pair]) -> Iterator[Pair]:
    seen: set[int] = set()
    for pair in pairs:
        if (key := fingerprint(pair.source)) not in seen:
            seen.add(key)
            yield pair
