"""Moving a pair of tags onto the words that it is about.

The model puts tags where they fit the sentence, which after a change of word order may be around
other words. So the text inside a pair is also translated alone, and looked for in the sentence.
"""

from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import lru_cache

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.segments import grammar
from mtrans.segments.fragment import ID, Fragment

_AROUND_WORDS = regex.compile(rf"{ID.pattern}(?=([^{ID.pattern[1:]}+)({ID.pattern}))")
_WORD = regex.compile(
    rf"{SPACED_LETTER}+(?:['’-]{SPACED_LETTER}+)*|[[{UNSPACED}]&&\p{{L}}]", regex.V1
)
_IDEOGRAM = regex.compile(f"[{UNSPACED}]")
_MOST_WORDS = 8  # a longer text is a clause, which stays where it is
_LIKENESS = 0.75


def phrases_in_pairs(source: Fragment) -> dict[str, Fragment]:
    """By the opening tag's id, for each pair around a few words of a longer text."""
    return {
        found[0]: source.with_text(words)
        for found in _AROUND_WORDS.finditer(source.text)
        if source.inlines[found[0]].partner == found[2]
        and len((words := found[1]).split()) <= _MOST_WORDS
        and 0 < len(_words(words)) < len(_words(source.text))
    }


def realigned(source: Fragment, text: str, alone: Mapping[str, str]) -> str:
    """`alone` holds the translation of each of those phrases. In doubt, the text stays as it is."""
    wrong, bare, nesting = [], text, source.with_text(text).nesting()
    for tag, translation in alone.items():
        opener, words, closer = _around(source, tag)
        clues, start, end = _clues(f"{translation} {words}"), text.find(opener), text.find(closer)
        enough = 2 * _weight(clues, inside := text[start:end])
        if not 0 <= start < end or enough >= sum(map(len, clues)) > 0:
            continue
        if not _words(inside) or enough < _weight(clues, text):
            wrong.append((opener, closer, clues, len(_words(translation)), start))
            bare = _without(_without(bare, closer), opener)
    for opener, closer, clues, most_words, old in wrong:
        places = _places(bare, clues, most_words, old)
        moved = (bare[:a] + opener + bare[a:b] + closer + bare[b:] for a, b in places)
        fitting = (
            m for m in moved if source.with_text(m).nesting()[opener[0]] == nesting[opener[0]]
        )
        if not (bare := next(fitting, "")):
            return text
    return bare


def _around(source: Fragment, tag: str) -> tuple[str, str, str]:
    """The opening tags, the words and the closing tags. Pairs that enclose just these go along."""
    text = source.text
    start, end = first, last = text.index(tag), text.index(source.inlines[tag].partner)
    partners = {place: inline.partner for place, inline in source.places().items()}
    while (partners.get(start - 1) or None) == text[end + 1 : end + 2]:
        start, end = start - 1, end + 1
    return text[start : first + 1], text[first + 1 : last], text[last : end + 1]


def _words(text: str) -> list[regex.Match]:
    return list(_WORD.finditer(grammar.blanked(text)))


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
        if not ID.search(text, start, end):
            found.append(
                (-_weight(clues, text[start:end]), last - first, abs(start - old), start, end)
            )
    return [place[-2:] for place in sorted(found) if place[0] == min(found)[0]]


def _without(text: str, tags: str) -> str:
    before, _, after = text.partition(tags)
    return (before.removesuffix(" ") if after[:1] in " ,." else before) + after
