"""Which lines of a text belong to one sentence, and wrapping its translation as they were."""

import re
from bisect import bisect_left
from enum import Enum, auto

import regex

from mtrans.languages import UNSPACED


class Layout(Enum):
    FLOWING = auto()  # white space is only a space, as in HTML
    WRAPPED = auto()  # the same, but the reader sees line ends and tabs, as in a subtitle
    FIXED = auto()  # a line end or a gap may also part two texts, as in a program's messages


# The patterns read a segment's text, in which markup is a stand-in such as <g1> or <br2/>.
_MARK = r"</?[a-z]+\d+/?>"
_SPACE = r"(?:\s|<br\d+/>)"
_GAP = re.compile(rf"{_SPACE}{{2,}}|[\t\n\r\f\v]|<br\d+/>| \| ")
_LEAD = re.compile(rf"(?:(?:{_MARK})*{_SPACE})*")
_TAIL = regex.compile(rf"(?r)(?:{_SPACE}(?:{_MARK})*)*")
_MARKS = re.compile(_MARK)
_LINE_END = re.compile(r"\r\n?|\n|<br\d+/>")
_WRAP = re.compile(r"(?<![ \t])[ \t]*[\r\n]\s*")
_STOP = regex.compile(r"(?r)[.!?:…。！？：][\p{Pe}\p{Pf}\"']*")
_OPEN_END = regex.compile(r"(?r)[\p{L},;，、]")
_SMALL_START = regex.compile(r"[\p{Ps}\p{Pi}\"']*[\p{Ll}\p{Lo}]")
_WORD_START = regex.compile(r"[\p{L}\p{Ps}\p{Pi}\"'%]|\d+(?![\d.)])")
_ROW = re.compile(r"\S+(?::| -) |.*?[^\s.!?](?:\t|  +)\S")  # "name: value", or two columns
_FULL_LINE, _LOOK = 50, 200  # characters
_BEFORE_WORD = r"(?=[\p{L}%\"„“«(]|<g\d|\{w\d)"  # so that no line starts like an item of a list
_SPACES = regex.compile(f" {_BEFORE_WORD}")
_SPACES_OR_CHARACTERS = regex.compile(rf" {_BEFORE_WORD}|(?<=[{UNSPACED}])(?=\p{{L}}|<g\d)")


def cuts(text: str, layout: Layout) -> list[tuple[int, int]]:
    """Where each text that is translated on its own starts and ends."""
    found, start = [], 0
    for gap in _GAP.finditer(text):
        if _separates(text, gap, layout):
            found.append((start, gap.start()))
            start = gap.end()
    return [_trimmed(text, *cut) for cut in [*found, (start, len(text))]]


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    start = lead.end() if (lead := _LEAD.match(text, start, end)) else start
    return start, _TAIL.match(text, start, end).start()


def _separates(text: str, gap: re.Match[str], layout: Layout) -> bool:
    if layout is Layout.WRAPPED and "\t" in gap[0]:
        return True
    if layout is not Layout.FIXED and "<" not in gap[0]:
        return False
    ends = _LINE_END.findall(gap[0]) if layout is Layout.FIXED else _MARKS.findall(gap[0])
    if len(ends) != 1:
        return True
    before = _LINE_END.split(text[max(0, gap.start() - _LOOK) : gap.start()])[-1]
    after = _LINE_END.split(text[gap.end() : gap.end() + _LOOK], maxsplit=1)[0]
    return not goes_on(_MARKS.sub("", before), _MARKS.sub("", after))


def goes_on(line: str, following: str) -> bool:
    """Whether the following line seems to carry on this one's sentence."""
    if _STOP.match(line) or _ROW.match(following):
        return False
    if len(line) >= _FULL_LINE and (_SMALL_START.match(following) or len(following) < len(line)):
        return bool(_WORD_START.match(following))
    return bool(_OPEN_END.match(line) and _SMALL_START.match(following))


def wrapped(line: str, original: str, layout: Layout, shadow: str) -> str:
    """The line with the original's breaks, each as far along. `shadow` hides where none may go."""
    breaks = list(_WRAP.finditer(original))
    pattern = _SPACES if layout is Layout.FLOWING else _SPACES_OR_CHARACTERS
    places = [found.span() for found in pattern.finditer(shadow)] if breaks else []
    breaks = breaks[: len(places)]
    length = len(original) - sum(len(found[0]) - 1 for found in breaks)
    parts, done, first, indents = [], 0, 0, 0
    for number, found in enumerate(breaks):
        aim = (found.start() - indents) / length * len(line)
        last = len(places) - len(breaks) + number  # each later break needs a place too
        after = bisect_left(places, (aim,), first, last)
        best = min(after, max(first, after - 1), key=lambda index: abs(places[index][0] - aim))
        parts += [line[done : places[best][0]], found[0]]
        done, first, indents = places[best][1], best + 1, indents + len(found[0]) - 1
    return "".join([*parts, line[done:]])
