"""Which recorded text an edited one is like. The record has no texts, but a sketch of each."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from math import sqrt

import regex

from mtrans.languages import UNSPACED
from mtrans.updates.record import digest

_WORD = regex.compile(rf"[{UNSPACED}]{{2}}|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)
_STEM, _SUM = 4, 3  # letters of a word that count, and characters of their digest
_STEMS = 12  # in a sketch
_COMMON = 50  # texts with one stem, which then tells nothing
_BEARS_OUT, _DECIDES = 0.3, 0.5  # a likeness that confirms a text's place, or overrules it


@lru_cache(maxsize=2**16)
def _sum(stem: str) -> str:
    return digest(stem)[:_SUM]


def _stems(text: str) -> list[str]:
    """Those of the longest words first. Every text has the shortest."""
    words = sorted(_WORD.findall(text.casefold()), key=len, reverse=True)
    return list(dict.fromkeys(_sum(w[:_STEM]) for w in words if len(w.encode()) >= _STEM))


def sketch_of(text: str) -> str:
    return "".join(_stems(text)[:_STEMS])


class Likeness:
    def __init__(self, sketches: Mapping[int, str], texts: Mapping[int, str]) -> None:
        having = defaultdict(list)
        for old, sketch in sketches.items():
            for at in range(0, len(sketch), _SUM):
                having[sketch[at : at + _SUM]].append(old)
        self._by_new: dict[int, dict[int, float]] = defaultdict(dict)
        self._by_old: dict[int, dict[int, float]] = defaultdict(dict)
        for new, text in texts.items() if having else ():
            stems = _stems(text)
            shared = Counter(old for s in stems if len(having[s]) < _COMMON for old in having[s])
            for old, count in shared.items():
                sizes = len(sketches[old]) // _SUM * min(len(stems), _STEMS)
                self._by_new[new][old] = self._by_old[old][new] = count / sqrt(sizes)

    def pairs(self) -> dict[int, int]:
        """For a sketch, the text that is far more like it than either is like any other."""
        found = ((old, _clear(news)) for old, news in self._by_old.items())
        return {o: new for o, new in found if new is not None and _clear(self._by_new[new]) == o}

    def likeliest(self, new: int) -> set[int]:
        least = max([_BEARS_OUT, *self._by_new[new].values()])
        return {old for old, score in self._by_new[new].items() if score >= least}


def _clear(scores: Mapping[int, float]) -> int | None:
    best = max(scores, key=scores.__getitem__)
    rival = max((score for at, score in scores.items() if at != best), default=0)
    return best if scores[best] >= max(_DECIDES, 1.5 * rival) else None
