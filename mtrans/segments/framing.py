"""The shape of a line: its columns, and what stands around their words. The model sees none of it.

These functions read a line's shadow: the line at its own length, with a space for each character
of a mark and an X for each of another span. So nothing inside a span is taken for layout.
"""

from collections.abc import Iterator, Sequence

import regex

from mtrans.segments.inlines import Span, blank

# Two spaces between plain words are a slip. After an option or its argument, they end a column.
_GAP = regex.compile(r"\t|   |(?<=[\0\p{Lu}\]|:])  ")
_SPACES = regex.compile(r"\s+")
_BULLET = r"""(?: [[\p{P}\p{S}]--[\p{Ps}\p{Pi}"'¿¡\p{Sc}]]{1,100}+ | \[[ xX]\] | \[\d{1,3}\]
    | \(?(?:\d{1,3}(?:\.\d{1,3}){0,5}|[a-zA-Z]|[ivx]{1,5})\) | \d{1,3}(?:\.\d{1,3}){0,5}\. )"""
_LEAD = regex.compile(
    rf"\s*+ (?:{_BULLET}\s++)*+ (?:(?:[-–—•]|\.\.\.|…)(?=\p{{L}}))?", regex.V1 | regex.VERBOSE
)
_TAIL = regex.compile(r"(?r)(?:\s++[|\\*#=_~>+/–—-]++)*+\s*+")
_CLOSERS = {
    **dict(zip("([<（【「『《*_", ")]>）】」』》*_", strict=True)),
    **{'"': '"', "'": "'", "“": "”", "‘": "’", "„": "“”", "‚": "‘’", "«": "»", "»": "«"},
}
_APOSTROPHE = regex.compile(r"(?<=\w)['’](?=\w)")
_MOST_PAIRS = 10


def shadow_of(text: str, spans: Sequence[Span]) -> str:
    """Numbers stay, as they may number a list or belong to a date."""
    hidden = (span for span in spans if not text[span.start].isdigit() or span.is_mark)
    return blank(text, hidden, lambda span: " " if span.is_mark else "X")


def columns(text: str, spans: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """Where each starts and ends, with the white space that follows it."""
    start = 0
    if "\t" in text or "  " in text:
        hidden = blank(text, spans, lambda _: "\0")
        for spaces in _SPACES.finditer(hidden):
            begins, ends = spaces.span()
            if begins and ends < len(text) and _GAP.search(hidden[begins - 1 : ends]):
                yield start, ends
                start = ends
    yield start, len(text)


def words_of(shadow: str) -> tuple[int, int]:
    """What is left without white space, bullets, numbering, and enclosing quotes or brackets."""
    start, end = 0, len(shadow)
    for _ in range(_MOST_PAIRS):
        start = _LEAD.match(shadow, start, end).end()
        end = _TAIL.match(shadow, start, end).start()
        if not (inner := _inside_pair(shadow[start:end])):
            break
        start, end = start + inner[0], start + inner[1]
    return start, end


def _inside_pair(text: str) -> tuple[int, int] | None:
    """A pair around all of the text, or one half of it whose other half is on another line."""
    if len(text) < 2:
        return None
    first, body = text[0], text.rstrip(".,;:")
    if first in _CLOSERS:
        rest = _APOSTROPHE.sub("x", body)[1:]
        if (closed := _closing_place(rest, first)) is None:
            return (1, len(text)) if first not in "_*<'’" else None
        return (1, len(body) - 1) if closed == len(rest) - 1 else None
    for opener in '([“"':
        if text[-1] == _CLOSERS[opener] and opener not in text[:-1]:
            return 0, len(text) - 1
    return None


def _closing_place(text: str, opener: str) -> int | None:
    depth = 1
    for place, character in enumerate(text):
        depth += -1 if character in _CLOSERS[opener] else character == opener
        if depth == 0:
            return place
    return None
