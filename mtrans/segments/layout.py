"""Where gaps and line ends part a text, and wrapping its translation alike. Both read shadows."""

import re
from bisect import bisect_left
from enum import Enum, IntEnum, auto

import regex

from mtrans.languages import UNSPACED
from mtrans.segments.fragment import TAG, Kind


class Layout(Enum):
    FLOWING = auto()  # white space is only a space, as in HTML
    WRAPPED = auto()  # the same, but the reader sees line ends and tabs, as in a subtitle
    FIXED = auto()  # a line end or a gap may also part two texts, as in a program's messages
    LINE = auto()  # a line of plain text, which may have columns


class Gap(IntEnum):
    """How surely it parts two texts."""

    NONE = 0
    LINE = 1
    COLUMN = 2
    ROW = 3
    PARAGRAPH = 4


_BREAK = Kind.BREAK.value
_SPACE = rf"[\s{_BREAK}]"
_GAP = re.compile(rf"{_SPACE}{{2,}}|[\t\n\r\f\v{_BREAK}]| \| ")
# In a line, two spaces between plain words are a slip. After an option, they end a column.
_COLUMN = regex.compile(rf"\t|   |(?:[\d\p{{Lu}}\]|:]|{TAG})  ")
_LEAD = re.compile(rf"(?:(?:(?!{_BREAK}){TAG})*{_SPACE})*")
_TAIL = regex.compile(rf"(?r)(?:{_SPACE}(?:(?!{_BREAK}){TAG})*)*")
_TAGS = re.compile(TAG)
_LINE_END = re.compile(rf"\r\n?|[\n{_BREAK}]")
_WRAP = re.compile(r"(?<![ \t])[ \t]*[\r\n]\s*")
_NO_BREAK = re.compile("[\u00a0\u202f]")
_STOP = regex.compile(r"(?r)[.!?:…。！？：][\p{Pe}\p{Pf}\"']*")
_OPEN_END = regex.compile(r"(?r)[\p{L},;，、]")
_SMALL_START = regex.compile(r"[\p{Ps}\p{Pi}\"']*[\p{Ll}\p{Lo}Ẋ]")
_WORD_START = regex.compile(r"[\p{L}\p{Ps}\p{Pi}\"'%]|\d+(?![\d.)])")
_ROW = re.compile(r"--?\w|[-*•] |\d{1,2}[.)] |.*?[^\s.!?](?:\t|  +)\S")  # or two columns
_NAME = re.compile(r"\S+(?::| -) ")  # and then its value
_LONG_OPTION = re.compile(r"\s*(?:-\S+ )*-\S+(?: \S+)?")  # whose description starts below it
_FULL_LINE, _LOOK, _INDENT = 50, 200, 8  # characters
_BEFORE_WORD = (
    rf"(?=[\p{{L}}%\"„“«({Kind.OPEN.value}])"  # so that no line starts like a list's item
)
_SPACES = regex.compile(f" {_BEFORE_WORD}")
_SPACES_OR_CHARACTERS = regex.compile(
    rf" {_BEFORE_WORD}|(?<=[{UNSPACED}])(?=[\p{{L}}{Kind.OPEN.value}])"
)


def cuts(text: str, layout: Layout, least: Gap = Gap.LINE) -> list[tuple[int, int]]:
    """Where each text that is translated on its own starts and ends."""
    found, start = [], 0
    for gap in _GAP.finditer(text):
        if _kind_of(text, gap, layout) >= least:
            found.append((start, gap.start()))
            start = gap.end()
    return [_trimmed(text, *cut) for cut in [*found, (start, len(text))]]


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    start = lead.end() if (lead := _LEAD.match(text, start, end)) else start
    return start, _TAIL.match(text, start, end).start()


def _kind_of(text: str, gap: re.Match[str], layout: Layout) -> Gap:
    ends = len(_LINE_END.findall(gap[0])) if layout is Layout.FIXED else gap[0].count(_BREAK)
    if layout is Layout.LINE:
        return Gap.COLUMN if _COLUMN.search(text, max(0, gap.start() - 1), gap.end()) else Gap.NONE
    if ends > 1:
        return Gap.PARAGRAPH
    if (layout is Layout.FIXED and not ends) or (layout is Layout.WRAPPED and "\t" in gap[0]):
        return Gap.COLUMN
    if not ends:
        return Gap.NONE
    before = _TAGS.sub("", _LINE_END.split(text[max(0, gap.start() - _LOOK) : gap.start()])[-1])
    after = _TAGS.sub("", _LINE_END.split(text[gap.end() : gap.end() + _LOOK], maxsplit=1)[0])
    if _ROW.match(after) or before.endswith(":"):
        return Gap.ROW
    if len(gap[0]) > _INDENT and _LONG_OPTION.fullmatch(before):
        return Gap.COLUMN
    return Gap.NONE if _goes_on(before, after) else Gap.LINE


def _goes_on(line: str, following: str) -> bool:
    """Whether the following line seems to carry on this one's sentence."""
    if _STOP.match(line) or _NAME.match(following):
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


def with_no_breaks(line: str, original: str) -> str:
    """A space that may not break stays between the same words, and beside the same number."""
    if not _NO_BREAK.search(original):
        return line
    kept = {key: gap[0] for gap in _NO_BREAK.finditer(original) for key in _sides(gap)}
    return re.sub(" ", lambda gap: next((kept[k] for k in _sides(gap) if k in kept), " "), line)


def _sides(gap: re.Match[str]) -> list[tuple[str, str]]:
    """Without punctuation, so that 2.5 is 2,5."""
    before = gap.string[max(0, gap.start() - _LOOK) : gap.start()].rsplit(maxsplit=1)[-1:]
    after = gap.string[gap.end() : gap.end() + _LOOK].split(maxsplit=1)[:1]
    left, right = (re.sub(r"[^\w§%]", "", "".join(side).lower()) for side in (before, after))
    if left.isdigit() and not right.isdigit() and before[0][-1].isdigit():
        return [(left, "")]
    if right.isdigit():
        return [(left, right), ("", right)]
    return [(left, right)] if left and right else []
