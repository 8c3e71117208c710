"""Moving a pair of tags onto the words that it is about.

The model puts tags where they fit the sentence, which after a change of word order may be around
other words. So the text inside a pair is also translated alone, and looked for in the sentence.
"""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED

_PAIR = re.compile(r"((?:<\w[^<>%]{0,200}(?<!/)>){1,4})([^<>{}%]+)((?:</\w+>){1,4})")
_TAG = re.compile(r"<(/?)(\w+)[^<>]*(?<!/)>")
_CODE = re.compile(r"<[^<>]*>|\{[^{}]*\}|%\S+")
_WORD = regex.compile(
    rf"{SPACED_LETTER}+(?:['’-]{SPACED_LETTER}+)*|[[{UNSPACED}]&&\p{{L}}]", regex.V1
)
_IDEOGRAM = regex.compile(f"[{UNSPACED}]")
_MOST_WORDS = 8  # a longer text is a clause, which stays where it is
_LONGEST_LINE = 2000
_LIKENESS = 0.75


class Pair(NamedTuple):
    open: str
    words: str
    close: str


def pairs_in(line: str) -> list[Pair]:
    """Those around a few words of a longer text."""
    if "</" not in line or len(line) > _LONGEST_LINE:
        return []
    return [
        pair
        for pair in map(Pair._make, _PAIR.findall(line))
        if not _open_at(pair.open + pair.close)
        and line.count(pair.open) == line.count(pair.close) == 1
        and len(pair.words.split()) <= _MOST_WORDS
        and 0 < len(_words(pair.words)) < len(_words(line))
    ]


def realigned(text: str, alone: dict[Pair, str]) -> str:
    """`alone` holds the translation of each pair's words. In doubt, the text stays as it is."""
    wrong, bare = [], text
    for pair, translation in alone.items():
        clues = _clues(f"{translation} {pair.words}")
        start, end = text.find(pair.open), text.find(pair.close)
        inside = text[start:end]
        enough = 2 * _weight(clues, inside)
        if not 0 <= start < end or enough >= sum(map(len, clues)) > 0:
            continue
        if not _words(inside) or enough < _weight(clues, text):
            wrong.append((pair, clues, start))
            bare = _without(_without(bare, pair.close), pair.open)
    for pair, clues, old in wrong:
        around = _open_at(text[:old])
        places = _places(bare, clues, len(_words(alone[pair])), old)
        fitting = (place for place in places if _open_at(bare[: place[0]]) == around)
        if not (place := next(fitting, None)):
            return text
        start, end = place
        bare = bare[:start] + pair.open + bare[start:end] + pair.close + bare[end:]
    return bare


def _words(text: str) -> list[regex.Match]:
    return list(_WORD.finditer(_CODE.sub(lambda code: "\0" * len(code[0]), text)))


@lru_cache(maxsize=4096)
def _clues(text: str) -> set[str]:
    """Without the short words, which are articles and the like, unless they are ideograms."""
    return {w[0].casefold() for w in _words(text) if len(w[0]) > 3 or _IDEOGRAM.match(w[0])}


def _weight(clues: set[str], text: str) -> int:
    words = _clues(text)
    return sum(len(clue) for clue in clues if any(_are_alike(clue, word) for word in words))


def _are_alike(one: str, other: str) -> bool:
    """As two forms of a word are, or a word and its compound."""
    if one in other:
        return True
    return one[:3] == other[:3] and SequenceMatcher(None, one, other).ratio() >= _LIKENESS


def _places(text: str, clues: set[str], most_words: int, old: int) -> list[tuple[int, int]]:
    """The stretches with the most clues: the shortest first, and then the nearest to the old place.

    With no clue at all, as for a pair that came out empty, it is the word before that place.
    """
    words = _words(text)
    hits = [index for index, word in enumerate(words) if _weight(clues, word[0])]
    if not hits:
        return [word.span() for word in words if word.start() < old][-1:]
    found = []
    for first, last in ((a, b) for a in hits for b in hits if 0 <= b - a <= most_words):
        start, end = words[first].start(), words[last].end()
        if "<" not in text[start:end]:
            found.append(
                (-_weight(clues, text[start:end]), last - first, abs(start - old), start, end)
            )
    return [place[-2:] for place in sorted(found) if place[0] == min(found)[0]]


def _without(text: str, tags: str) -> str:
    before, _, after = text.partition(tags)
    return (before.removesuffix(" ") if after[:1] in " ,." else before) + after


def _open_at(start_of_text: str) -> list[str]:
    names: list[str] = []
    for closes, name in _TAG.findall(start_of_text):
        names = names[:-1] if closes and names[-1:] == [name] else [*names, closes + name]
    return names
