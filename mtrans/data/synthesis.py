"""Training pairs that a model makes: a teacher's translations, and back-translations."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, tee

from mtrans.config.schema import DataConfig, Synthetic
from mtrans.data import mono
from mtrans.data.readers import Pair
from mtrans.lines import tidy

Translate = Callable[[Synthetic, Iterable[str]], Iterator[str]]


@dataclass(frozen=True)
class Synthesis:
    data: DataConfig
    translate: Translate

    def check_files(self) -> None:
        """Reads them through, so that a fault does not wait until half has been translated."""
        for given in self.data.synthetic:
            sum(1 for _ in mono.read(given.text, self.data.encoding))

    def pairs(self, real: Iterable[Pair], held_out: Sequence[Pair]) -> Iterator[Pair]:
        """All the pairs to train on. No monolingual line that is also held out gets in."""
        if teacher := self.data.teacher:
            unseen = self._unseen(teacher, [pair.source for pair in held_out])
            yield from self._translated(teacher, chain(real, unseen))
        else:
            yield from real
        if reverse := self.data.back_translation:
            unseen = self._unseen(reverse, [pair.target for pair in held_out])
            for text, translation, *place in self._translated(reverse, unseen):
                yield Pair._make([translation, text, *place])

    def _unseen(self, given: Synthetic, held_out: list[str]) -> Iterator[Pair]:
        return mono.without(mono.read(given.text, self.data.encoding), held_out)

    def _translated(self, model: Synthetic, pairs: Iterable[Pair]) -> Iterator[Pair]:
        pairs, ahead = tee(mono.once_each(pairs))
        translations = self.translate(model, (pair.source for pair in ahead))
        for translation, pair in zip(translations, pairs, strict=True):
            yield pair._replace(target=tidy(translation))
