"""Addressing the reader as a memory does, also in a sentence that has no near match."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from statistics import fmean
from typing import NamedTuple

import regex

from mtrans.languages import Direction
from mtrans.segments.address import Form, forms_in, with_familiar_possessives
from mtrans.segments.negation import negations
from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.translation.candidates import OTHER_ADDRESS, Attempt, Candidate
from mtrans.translation.engines.engine import Engine, Hypothesis, in_groups
from mtrans.translation.near.index import WORD
from mtrans.translation.near.priming import primed

_LEAST_SHARE = 0.75  # of the sentences that have a form
_EXAMPLES = 4
_ONLY_WORDS = regex.compile(r"[\p{L}\p{M} ,'’-]{20,80}[.!?]?")
_LEAST_LIKENESS = 0.6  # of the letters of a new translation and the first
_LONG_WORD, _STEM = 8, 4  # letters


class Address(NamedTuple):
    form: Form
    examples: list[tuple[str, str]]


def address_of(pairs: Iterable[tuple[str, str]], direction: Direction) -> Address | None:
    """That of nearly all of them. The examples are those that show it most densely."""
    forms = {pair: forms_in(pair[1], pair[0], direction) for pair in pairs}
    counts = Counter(form for its in forms.values() for form in its)
    for form, count in counts.items():
        if count >= _LEAST_SHARE * counts.total():
            own = [p for p, its in forms.items() if its == {form} and all(map(_is_plain, p))]
            own.sort(key=lambda pair: -_density(pair[1], direction))
            return Address(form, own[:_EXAMPLES])
    return None


def _density(text: str, direction: Direction) -> float:
    words = WORD.findall(text)
    return sum(bool(forms_in(word, "you", direction)) for word in words) ** 2 / len(words)


def _is_plain(text: str) -> bool:
    return bool(_ONLY_WORDS.fullmatch(text))


class Addresser(NamedTuple):
    engine: Engine
    prefix: Sequence[int]
    chunker: Chunker
    checked: Callable[[Chunk, Hypothesis], Candidate]

    def addressed(
        self, lines: list[list[Attempt]], addresses: Sequence[Callable[[], Address | None] | None]
    ) -> list[list[Attempt]]:
        """A translation in the other form is mended, or written again, or else flagged."""
        wrong = [
            (each, address)
            for line, its in zip(lines, addresses, strict=True)
            for each in line
            if its and (forms := self._forms(each.best.ids, each.chunk))
            if (address := its()) and forms != {address.form}
        ]
        best = {id(each): self._with_possessives(each, address) for each, address in wrong}
        left = [(each, address) for each, address in wrong if not best[id(each)]]
        best |= zip((id(each) for each, _ in left), self._written_again(left), strict=True)
        return [
            [
                each._replace(candidates=[new]) if (new := best.get(id(each))) else each
                for each in line
            ]
            for line in lines
        ]

    def _with_possessives(self, first: Attempt, address: Address) -> Candidate | None:
        tokenizer, direction = self.chunker.tokenizers.target, self.chunker.direction
        text = with_familiar_possessives(
            tokenizer.decode(first.best.ids), first.chunk.text, direction
        )
        sound = self._sound(first, address, tokenizer.encode([text]))
        return sound[0]._replace(score=first.best.score) if sound else None

    def _written_again(self, wrong: list[tuple[Attempt, Address]]) -> Iterator[Candidate]:
        """After each example. Of those that are sound, the model then picks the likeliest."""
        if not wrong:
            return
        sources, targets = self.chunker.tokenizers.source, self.chunker.tokenizers.target
        asked = [
            [
                (each.chunk, sources.encode([s])[0], targets.encode([t])[0])
                for s, t in address.examples
            ]
            for each, address in wrong
        ]
        written = primed(asked, self.engine, self.prefix, self.chunker.tokenizers)
        sound = [self._sound(*job, its) for job, its in zip(wrong, written, strict=True)]
        pairs = [
            [([*self.prefix, *each.chunk.ids], list(candidate.ids)) for candidate in its]
            for (each, _), its in zip(wrong, sound, strict=True)
        ]
        found = in_groups(self.engine.score, pairs)
        for (each, _), its, scores in zip(wrong, sound, found, strict=True):
            flagged = each.best._replace(faults=[*each.best.faults, OTHER_ADDRESS])
            scored = (c._replace(score=fmean(s)) for c, s in zip(its, scores, strict=True))
            yield max(scored, key=lambda candidate: candidate.score, default=flagged)

    def _forms(self, ids: Sequence[int], chunk: Chunk) -> set[Form]:
        text = self.chunker.tokenizers.target.decode(ids)  # so that code does not count
        return forms_in(text, chunk.text, self.chunker.direction)

    def _sound(self, first: Attempt, address: Address, written: list[list[int]]) -> list[Candidate]:
        """Those in the right form that say what the first translation does."""
        language, old = self.chunker.direction.target, first.best.text
        right = (ids for ids in written if self._forms(ids, first.chunk) == {address.form})
        return [
            new._replace(is_near=True)
            for new in (self.checked(first.chunk, Hypothesis(ids, 0.0)) for ids in right)
            if not new.faults and negations(new.text, language) == negations(old, language)
            if _has_the_words_of(old, new.text)
        ]


def _has_the_words_of(old: str, new: str) -> bool:
    """Its long ones, in any form, and not much else."""
    new = new.casefold()
    stems = (word[:_STEM] for word in WORD.findall(old.casefold()) if len(word) >= _LONG_WORD)
    is_alike = SequenceMatcher(None, new, old.casefold(), autojunk=False).ratio() >= _LEAST_LIKENESS
    return is_alike and all(stem in new for stem in stems)
