"""The paragraphs of a plain text whose lines were broken to fit a width."""

from collections.abc import Sequence
from itertools import pairwise
from unicodedata import east_asian_width

import regex

_ENDS = regex.compile(r"(?r)[\p{STerm}…:][\p{Pe}\p{Pf}\p{Pi}\"'_* ]{0,5}$")
_WIDEST = 135
_NARROWEST = 30
_FULL = 0.85  # of the width, with the word that came next


def goes_on(lines: Sequence[str]) -> list[bool]:
    """Whether each line's paragraph does. None does, unless most lines are full and end nothing."""
    widths = sorted(_width(line.rstrip()) for line in lines if line.strip()) or [0]
    usual = widths[int(0.95 * (len(widths) - 1) + 0.5)]
    if not _NARROWEST <= usual <= _WIDEST:
        return [False] * len(lines)
    found, votes = [], []
    for line, following in pairwise([*lines, ""]):
        if not (line.strip() and following.strip()):
            found.append(False)
            continue
        next_word = min(_width(following.split()[0]), 20)
        is_full = _width(line.rstrip()) + 1 + next_word > _FULL * usual
        ends = _ENDS.search(line.rstrip()[-10:])
        is_indented = _indent(following) > _indent(line)
        is_lower = following.lstrip()[0].islower()
        found.append(is_full and not is_indented if ends else is_full or is_lower)
        votes += [is_full and not ends] * (is_full or not ends)
    is_wrapped = sum(votes) > 0.6 * len(votes) and 4 * sum(votes) > len(widths)
    return found if is_wrapped else [False] * len(lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _width(text: str) -> int:
    return len(text) + (0 if text.isascii() else sum(east_asian_width(c) in "WF" for c in text))
