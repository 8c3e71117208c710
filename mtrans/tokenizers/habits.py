"""What a corpus does with numbers and endings, so that no rule overrules a model that learnt it.

They are counted when the data is prepared, and stored beside the vocabulary.
"""

import json
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from itertools import islice
from typing import Any, Self

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED, Direction
from mtrans.segments.fragment import ID, Fragment
from mtrans.segments.inlines import NUMBER, with_all_inlines
from mtrans.segments.notation import Notation
from mtrans.segments.numbers import numbers_in

CLOSING_MARK = "[.,:;!?…。，：；！？、؟،؛۔।]"
_SAMPLE = 20_000  # pairs
_FEWEST = 10  # examples of a context
_PRIOR = 3  # imagined examples in which the number is copied
_FEW_LABELS = 0.01  # of the sources
_MOST_WORDS_IN_A_LABEL = 6
_BEFORE = regex.compile(
    rf"(?r)(\p{{L}}(?<={SPACED_LETTER}){SPACED_LETTER}{{0,20}}|\S|^) ?", regex.V1
)
_AFTER = regex.compile(rf" ?({SPACED_LETTER}{{1,20}}|\S|$)", regex.V1)
_ENDING = regex.compile(f"(?r){CLOSING_MARK}*+")
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|\S+")
_DIGIT, _LETTERS = regex.compile(r"\d"), regex.compile(r"\p{L}+")


class Fate(IntEnum):
    """Of a number, in most translations."""

    COPIED = 0  # so it is masked
    SPELT_OUT = 1  # so the model reads it, and the translation must have its value
    REWRITTEN = 2  # as a month or an era's year is, so it is left to the model


@dataclass(frozen=True)
class Habits:
    numbers: Mapping[str, int] = field(default_factory=dict)  # fates, by context
    endings: list[str] = field(default_factory=list)  # that the model has often seen
    raw: bool = False  # it learnt from lines as they are, and knows no placeholder
    directions: Mapping[str, "Habits"] = field(default_factory=dict)  # each one's own, by name

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        own = {name: cls.read(each) for name, each in stored.get("directions", {}).items()}
        return cls(**{**stored, "directions": own})

    @staticmethod
    def for_each(directions: Mapping[str, "Habits"]) -> "Habits":
        first, *others = directions.values()
        return Habits(raw=first.raw, directions=directions) if others else first

    def of(self, direction: Direction) -> "Habits":
        return (
            self.directions.get(direction.name, Habits(raw=self.raw)) if self.directions else self
        )

    @classmethod
    def learn(cls, sources: Sequence[str], targets: Sequence[str], direction: Direction) -> Self:
        with_digits = (
            pair for pair in zip(sources, targets, strict=True) if _DIGIT.search(pair[0])
        )
        endings = Counter(map(ending_of, sample := sources[:_SAMPLE]))
        if endings[""] < _FEW_LABELS * len(sample):  # they are only sentences that lack their stop
            del endings[""]
        common = (
            ending for ending, n in endings.items() if ending is not None and n >= 2 * _FEWEST
        )
        return cls(_fates(islice(with_digits, _SAMPLE), direction), sorted(common))

    def after(self, parent: "Habits") -> "Habits":
        """A fine-tuned model has its parent's too."""
        endings = sorted({*parent.endings, *self.endings})
        return Habits({**parent.numbers, **self.numbers}, endings, self.raw)

    def fate(self, source: Fragment, place: int) -> Fate:
        """Either neighbour may tell that a number is not simply copied."""
        if not self.numbers or source.inlines[source.text[place]].name != NUMBER:
            return Fate.COPIED
        found = (
            self.numbers.get(own, self.numbers.get(wider, 0))
            for own, wider in _contexts(source, place)
        )
        return Fate(max(found))

    def to_bytes(self) -> bytes:
        content = asdict(
            self, dict_factory=lambda own: {k: v for k, v in own if v or k != "directions"}
        )
        return json.dumps(content, ensure_ascii=False, indent=0, sort_keys=True).encode()


def ending_of(source: str) -> str | None:
    """Its closing punctuation. Nothing for a label, but None for a sentence that lacks its stop."""
    ending = unicodedata.normalize("NFKC", _ENDING.match(source)[0]).replace("、", ",")
    is_label = len(_WORD.findall(source)) <= _MOST_WORDS_IN_A_LABEL
    return regex.sub("[。۔।]", ".", ending) if ending or is_label else None


def _contexts(source: Fragment, place: int) -> list[tuple[str, str]]:
    """For each neighbour, one with the number's shape and one without: `00>月` and `>月`."""
    shape = _DIGIT.sub("0", _LETTERS.sub("a", source.inlines[source.text[place]].raw))
    before = _BEFORE.match(source.text, 0, place)
    after = _AFTER.match(source.text, place + 1)
    left, right = (ID.sub("#", found[1].lower()) if found else "" for found in (before, after))
    return [(f"{left}<{shape}", f"{left}<"), (f"{shape}>{right}", f">{right}")]


def _fates(pairs: Iterable[tuple[str, str]], direction: Direction) -> dict[str, int]:
    counts: dict[str, Counter[Fate]] = defaultdict(Counter)
    wider_than, notation = {}, Notation.of(direction.target)
    for text, target in pairs:
        source = with_all_inlines(Fragment.of([text]))
        numbers = numbers_in(source, direction)
        for place, inline in source.places().items():
            if inline.name != NUMBER:
                continue
            own = [number for number in numbers if number.id == source.text[place]]
            absent = [number for number in own if not number.in_digits(target, notation)]
            in_words = all(number.in_words(target, notation) for number in absent)
            fate = Fate.COPIED if not absent else Fate.SPELT_OUT if in_words else Fate.REWRITTEN
            for context, wider in _contexts(source, place):
                counts[context][fate] += 1
                counts[wider][fate] += 1
                wider_than[context] = wider
    fates = {context: _median(its) for context, its in counts.items() if its.total() >= _FEWEST}
    return {
        c: int(fate) for c, fate in fates.items() if fate != fates.get(wider_than.get(c, ""), 0)
    }


def _median(counts: Counter[Fate]) -> Fate:
    fates = sorted([*counts.elements(), *[Fate.COPIED] * _PRIOR])
    return fates[(len(fates) - 1) // 2]
