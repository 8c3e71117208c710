"""Sentences that are in another language, or were copied and not translated."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex

from mtrans.data.arrays import Corpus, Sentences
from mtrans.data.held_out import source_key
from mtrans.data.stems import STEMS
from mtrans.identification import identify, other_language
from mtrans.languages import Direction
from mtrans.segments import grammar

_PLAIN_WORD = regex.compile(r"\b\p{Ll}\p{L}+|[\p{Lo}\p{M}]{3}")
_FEWEST_WORDS = 3
_FEWEST_TEXTS = 10
_CLEARLY = 10  # times likelier in one language than in the other
_ROUNDS = 2
_MANY = 20  # with more known to be foreign, their words are usual too, and all are suspects
_ASKED = 200  # sentences in a round
_NOVELTY = 10  # how much likelier a foreign sentence is to have a word that no other has


def is_prose(text: str) -> bool:
    """Names, code and short labels have no language to speak of, and are rightly copied."""
    return len(_PLAIN_WORD.findall(_words_of(text))) >= _FEWEST_WORDS


def foreign_language(text: str, language: str) -> str | None:
    return other_language(_words_of(text), language) if is_prose(text) else None


def mostly_foreign(texts: Sequence[str], language: str) -> str | None:
    """The language that most of a sample of their prose is in instead, if there is enough."""
    prose = list(filter(is_prose, texts[:: 1 + len(texts) // _ASKED]))
    return language_of_most(prose, language) if len(prose) >= _FEWEST_TEXTS else None


def language_of_most(texts: Sequence[str], language: str) -> str | None:
    """The other one that most of them are surely in, if there is one."""
    found = Counter(foreign_language(text, language) for text in texts)
    return next((other for other, count in found.items() if 2 * count > len(texts)), None)


def is_copy(source: str, target: str, direction: Direction) -> bool:
    """In close languages, a sentence may well be its own translation."""
    if source_key(source) != source_key(target) or not is_prose(source):
        return False
    (_, likelier), *others = identify(_words_of(source), [direction.source, direction.target])
    return any(likelier > _CLEARLY * chance for _, chance in others)


def may_be_copies(corpus: Corpus) -> np.ndarray:
    source, target = (side.sums(side.ids) for side in corpus)
    return source == target


class Screen:
    """The identifier is too slow for every sentence. This learns from it which to show it."""

    def __init__(
        self, texts: Sequence[str], stems: Sentences, language: str, found: list[int]
    ) -> None:
        """`found` are the foreign ones among a few hundred of the texts."""
        counts = np.bincount(stems.ids, minlength=STEMS)
        usual = (counts + 0.5) / max(1, counts.sum())
        unasked = np.ones(len(texts), bool)
        self._least = -np.inf if len(found) > _MANY else 0
        for rounds_left in range(_ROUNDS, -1, -1):
            foreign = np.bincount(
                stems.select(np.unique(np.array(found, int))).ids, minlength=STEMS
            )
            # A foreign word is one that was found before, a new one, or any other.
            odds = foreign / max(1, foreign.sum()) / usual + _NOVELTY * (counts < 2) + 1
            self._weights = np.log(odds / 3).astype(np.float32)
            if rounds_left:
                suspects = np.flatnonzero(self.suspects(stems) & unasked)
                asked = np.random.default_rng(0).permutation(suspects)[:_ASKED]
                unasked[asked] = False
                found = found + [i for i in asked if foreign_language(texts[i], language)]

    def suspects(self, stems: Sentences) -> np.ndarray:
        return (stems.sums(self._weights[stems.ids]) > self._least) & (
            stems.lengths >= _FEWEST_WORDS
        )


def _words_of(text: str) -> str:
    return text if grammar.PLAIN.fullmatch(text) else grammar.blanked(text).replace("\0", "")
