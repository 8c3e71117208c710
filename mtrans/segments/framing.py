"""What stands around a line's words: bullets, numbering, quotation marks. The model sees none."""

import regex

from mtrans.languages import UNSPACED
from mtrans.segments.fragment import Fragment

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
_QUOTES, _BRACKETS = "\"'“”„‘’‚«»「」『』《》", "()[]（）【】"
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_OUTSIDE_EAST_ASIA = str.maketrans("「」『』《》（）【】", "“”“”“”()[]")


def core_of(sentence: Fragment, start: int, end: int) -> tuple[int, int]:
    """What the model must see. A tag at the edge is left out, unless its partner is inside."""
    start, end = (start + place for place in words_of(sentence[start:end].shadow(tags_as=" ")))
    kinds = {place: inline.kind for place, inline in sentence.places().items()}
    tags = {place for place, kind in kinds.items() if kind.keeps_order and not kind.is_word}
    if inside := [place for place in tags if start <= place < end]:
        # By the spaces around it, as ** and a subtitle's {\i1} do not say which way they face.
        start -= start - 1 in tags and not sentence.text[min(inside) - 1].isspace()
        end += end in tags and not sentence.text[max(inside) + 1].isspace()
    return start, end


def framed(lead: str, translation: str, tail: str) -> str:
    """Quotation marks or brackets that the model put around it all replace the frame's."""
    if not (lead or tail):
        return translation
    start, end = _inside_pair(translation) or (0, len(translation))
    for marks in (_QUOTES, _BRACKETS):
        is_unpaired = sum(map(_APOSTROPHE.sub("", translation).count, marks)) % 2
        if start and translation[0] in marks:
            lead = regex.sub(f"[{regex.escape(marks)}] ?$", "", lead)
        if translation.rstrip(".,;:。").endswith(tuple(marks)) and (
            is_unpaired or end < len(translation)
        ):
            tail = regex.sub(f"^ ?[{regex.escape(marks)}][.,;:。]?", "", tail)
    if not _UNSPACED.search(translation):
        lead, tail = (edge.translate(_OUTSIDE_EAST_ASIA) for edge in (lead, tail))
    return lead + translation + tail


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
    first, body = text[0], text.rstrip(".,;:。")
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
