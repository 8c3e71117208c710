"""Finding the pairs of a memory whose source is much like a given sentence."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.segments import grammar
from mtrans.segments.fragment import Fragment, Kind
from mtrans.segments.inlines import with_all_inlines

# Where there are no spaces, each letter counts as a word.
WORD = regex.compile(rf"{SPACED_LETTER}+|[[{UNSPACED}]&&\p{{L}}]\p{{M}}*", regex.V1)
_VALUE = regex.compile(rf"[{Kind.POSITIONAL.value}{Kind.WORD.value}]|\d+")
_LEAST_LIKENESS = 0.55
_MOST_POSTINGS, _MOST_COMPARED, _MOST_WORDS = 10_000, 10, 200


class NearMatch(NamedTuple):
    source: str
    target: str
    likeness: float  # the share of the two sources' words that they have in common, in order


class Index:
    """An inverted index proposes pairs, and a comparison word by word decides."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._pairs, self._postings, sizes = list(pairs), defaultdict[str, list[int]](list), []
        for number, (source, _) in enumerate(self._pairs):
            sizes.append(len(keys := _keys(source)))
            for key in keys:
                self._postings[key].append(number)
        self._sizes = np.array(sizes)

    def near(self, sentence: Fragment) -> Iterator[NearMatch]:
        """The sentence has all of its inlines."""
        keys, words, found = _keys(sentence.restored()), _words(sentence), list[int]()
        # The commonest words say least, and would take most of the time.
        for numbers in sorted((self._postings.get(key, []) for key in sorted(keys)), key=len):
            found += numbers[: _MOST_POSTINGS - len(found)]
        if not found or len(words) > _MOST_WORDS:
            return
        numbered, shared = np.unique(found, return_counts=True)
        dice = shared / (len(keys) + self._sizes[numbered])
        for number in numbered[np.argsort(-dice, kind="stable")[:_MOST_COMPARED]]:
            source, target = self._pairs[number]
            matcher = SequenceMatcher(None, words, _words_of(source), autojunk=False)
            if matcher.quick_ratio() >= _LEAST_LIKENESS <= (likeness := matcher.ratio()):
                yield NearMatch(source, target, likeness)


def is_within(text: str, other: str) -> bool:
    """Whether the other has all of its words, in their order."""
    words = iter(WORD.findall(other.casefold()))
    return all(word in words for word in WORD.findall(text.casefold()))


def _keys(text: str) -> set[str]:
    """Pairs of words too, as a single letter of Thai or kana is in nearly every text."""
    words = WORD.findall(grammar.VARIABLE.sub(" ", text).casefold())
    return {*words, *map(" ".join, pairwise(words))}


def _words(sentence: Fragment) -> list[str]:
    """All numbers, variables and code are alike."""
    return WORD.findall(_VALUE.sub(" 0 ", sentence.shadow()).casefold())


@lru_cache(10_000)
def _words_of(text: str) -> list[str]:
    return _words(with_all_inlines(Fragment.of([text])))
