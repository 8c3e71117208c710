"""Finding the text that must come through translation unchanged.

The model never sees such text. It sees a slot, which it has learnt to copy to the right place
(data/slot_lessons.py), and the text is put back afterwards (slots.py).
"""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED

_IN_URL = rf"[^\s<>()\"“”„{UNSPACED}]"
_URL_CHARACTER = rf"(?:{_IN_URL}|\({_IN_URL}{{0,100}}\))"  # brackets only in pairs
_URL_END = r"(?<![.,;:!?'’\]])"  # that is the sentence's own punctuation
_KINDS = {
    "address": rf"""(?<![a-z])(?:[a-z]{{2,10}}://|www\.){_URL_CHARACTER}+{_URL_END}
        | (?<!{SPACED_LETTER}){SPACED_LETTER}[{SPACED_LETTER}_.+\-]{{0,63}}+
          @[{SPACED_LETTER}\-]++(?:\.[{SPACED_LETTER}\-]++)+
        | (?<![a-zA-Z0-9.-])(?:[a-zA-Z0-9-]{{1,63}}\.){{1,5}}(?:com|org|net|edu|gov|io)(?![a-z])
          (?:/{_URL_CHARACTER}*{_URL_END})?
        | (?<!\S)[@\#][a-zA-Z][a-zA-Z0-9_]*""",
    "tag": r"""</?[a-zA-Z][\w:.-]{0,40}(?:\s[^<>]{0,1000})?/?> | <!--.{0,1000}?--> | </?\d{1,2}/?>
        | \\[nt]""",
    "ordered": r"%[-+\#0]?\d*(?:\.\d+)?l{0,2}[sdifuxXeg@](?![a-zA-Z]) | \{(?:[:!][^{}\s]{0,20})?\}",
    "named": r"""\$?\{\{[^{}]{0,100}\}\} | [$%]?\{[^{}\s]{1,100}\} | \$[a-zA-Z_][a-zA-Z0-9_]*
        | %(?:\(\w{1,50}\)|\d+\$)[-+\#0]?\d*(?:\.\d+)?[a-zA-Z@] | %\d+(?!\w)
        | &(?:[a-zA-Z]{2,8}|\#\d{1,7}|\#x[0-9a-fA-F]{1,6});""",
    "symbol": r"(?:(?=[[\p{Extended_Pictographic}\p{So}\p{Co}]--°]|[\d\#*]\ufe0f?\u20e3)\X)+",
}
_FLAGS = regex.V1 | regex.VERBOSE
_FIXED = regex.compile("|".join(f"(?P<{kind}>{body})" for kind, body in _KINDS.items()), _FLAGS)
_NUMBER = regex.compile(
    r"""(?:(?<!\S)[-+−])? [\p{Sc}\#]? (?:(?<!\p{Latin})\p{Latin}++|(?<!\S)\.)?
        \d++ (?:(?:[.,:/–-]|\p{Latin}++)\d++)* (?:\p{Lu}++(?!\p{Latin})|[%\p{Sc}])?""",
    _FLAGS,
)
_WORD_OR_CHARACTER = regex.compile(rf"{SPACED_LETTER}+|\X", _FLAGS)
# Letters and plain punctuation, in which none of the kinds above can occur.
_PLAIN = regex.compile(r"(?:[\p{L}\p{M} ,;:!?'\"()’“”„，。？！、-]++|\.(?![a-z]))*+")
_MARKS = ("tag", "symbol")
_ORDERED = ("tag", "ordered")


class Span(NamedTuple):
    start: int
    end: int
    text: str  # what comes out
    is_mark: bool = False  # it stands between words, like a tag, and not for a word
    ordered: bool = False  # it may not change places with another such span, as in "%s of %s"


class Glossary:
    """A term in lower case matches in any case; one with capitals matches only as written."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._terms = dict(terms)
        self._longest = max(map(len, terms), default=0)
        self._boundary = regex.compile(rf"(?<!{SPACED_LETTER})|(?!{SPACED_LETTER})", _FLAGS)

    def spans(self, text: str) -> list[Span]:
        edges = [match.start() for match in self._boundary.finditer(text)]
        found = []
        for first, start in enumerate(edges):
            for end in reversed(edges[first + 1 : first + 1 + self._longest]):
                term = text[start:end]
                if given := self._terms.get(term) or self._terms.get(term.lower()):
                    found.append(Span(start, end, given))
                    break
        return found


def find_spans(
    text: str, glossary: Glossary | None = None, can_spell: Callable[[str], bool] | None = None
) -> list[Span]:
    """In order, and none touching another. A word that cannot be spelt is also kept as it is."""
    fixed: list[Span] = []
    if not _PLAIN.fullmatch(text):  # most lines need no closer look
        fixed = [
            Span(m.start(), m.end(), m[0], m.lastgroup in _MARKS, m.lastgroup in _ORDERED)
            for m in _FIXED.finditer(text)
        ]
    spans = _add(fixed, glossary.spans(text)) if glossary else fixed
    if any(map(str.isdigit, text)):
        numbers = [
            Span(found.start(), found.end(), found[0])
            for found in _NUMBER.finditer(blank(text, spans))
        ]
        spans = _add(spans, numbers)
    if can_spell and not can_spell(text):
        units = _WORD_OR_CHARACTER.finditer(blank(text, spans))
        unknown = (unit for unit in units if not can_spell(unit[0]))
        spans = _add(
            spans, (Span(u.start(), u.end(), u[0], not u[0][0].isalnum()) for u in unknown)
        )
    return _join_neighbours(spans, text)


def blank(text: str, spans: Iterable[Span], filler: Callable[[Span], str] = lambda _: " ") -> str:
    """The text at its own length, with each span's characters replaced."""
    characters = list(text)
    for span in spans:
        characters[span.start : span.end] = filler(span) * (span.end - span.start)
    return "".join(characters)


def _add(spans: list[Span], others: Iterable[Span]) -> list[Span]:
    """Those of `others` that overlap nothing before them join `spans`."""
    taken = {place for span in spans for place in range(span.start, span.end)}
    spans = list(spans)
    for span in others:
        if taken.isdisjoint(places := range(span.start, span.end)):
            taken.update(places)
            spans.append(span)
    return sorted(spans)


def _join_neighbours(spans: list[Span], text: str) -> list[Span]:
    joined: list[Span] = spans[:1]
    for span in spans[1:]:
        last = joined[-1]
        gap, marks = text[last.end : span.start], last.is_mark and span.is_mark
        if gap == "" or (gap == " " and marks):
            whole = last.text + gap + span.text
            joined[-1] = Span(last.start, span.end, whole, marks, last.ordered or span.ordered)
        else:
            joined.append(span)
    return joined
