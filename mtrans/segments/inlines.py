"""Finding the text that must come through translation unchanged.

The model never sees such text. It sees a slot, which it has learnt to copy to the right place
(data/slot_lessons.py), and the text is put back afterwards (slots.py).
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import regex

from mtrans.errors import UserError
from mtrans.languages import SPACED_LETTER
from mtrans.segments import grammar

_WORD_OR_CHARACTER = regex.compile(rf"{SPACED_LETTER}+|\S\p{{M}}*", regex.V1)
_BOUNDARY = regex.compile(rf"(?<!{SPACED_LETTER})|(?!{SPACED_LETTER})", regex.V1)
_JOINS = regex.compile(r"[-/:.,=@+*|_\\]{0,3}")  # as in %s/%s and %H:%M
_UNIT = regex.compile(r"\p{Zs}(?:[\p{Sc}\p{So}‰°](?<!\ufffc)[CF]?|[µμ]\p{L})")


class Span(NamedTuple):
    start: int
    end: int
    text: str  # what comes out
    is_mark: bool = False  # it stands between words, like a tag, and not for a word
    ordered: bool = False  # it may not change places with another such span, as in "%s of %s"
    needed: bool = False  # a document needs it, so it comes out even with the mending off


class Glossary:
    """A term in lower case matches in any case; one with capitals matches only as written."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._terms = {_term_key(term): translation for term, translation in terms.items()}
        self._longest = max(map(len, terms), default=0)

    def spans(self, text: str) -> list[Span]:
        edges = [match.start() for match in _BOUNDARY.finditer(text)]
        found = []
        for first, start in enumerate(edges):
            for end in reversed(edges[first + 1 : first + 1 + self._longest]):
                if text[start].isspace() or text[end - 1].isspace():
                    continue
                term = _term_key(text[start:end])
                if given := self._terms.get(term) or self._terms.get(term.lower()):
                    found.append(Span(start, end, given))
                    break
        return found


def _term_key(term: str) -> str:
    return " ".join(term.replace("’", "'").split())


def find_spans(
    text: str,
    glossary: Glossary | None = None,
    can_spell: Callable[[str], bool] | None = None,
    given: Sequence[Span] = (),
) -> list[Span]:
    """In order, and none touching another. A word that cannot be spelt is also kept as it is."""
    spans = list(given)
    rest = blank(text, spans, lambda _: "\0")
    if not grammar.PLAIN.fullmatch(rest):  # most lines need no closer look
        spans = add(spans, map(_fixed_span, grammar.FIXED.finditer(rest)))
    if glossary:
        spans = add(spans, glossary.spans(rest))
    if any(map(str.isdigit, rest)):
        numbers = grammar.NUMBER.finditer(blank(text, spans, lambda _: "\t"))
        spans = add(spans, (Span(found.start(), found.end(), found[0]) for found in numbers))
    if can_spell and not can_spell(text):
        units = _WORD_OR_CHARACTER.finditer(blank(text, spans))
        unknown = (unit for unit in units if not can_spell(unit[0]))
        spans = add(spans, (Span(u.start(), u.end(), u[0], not u[0][0].isalnum()) for u in unknown))
    return joined(spans, text)


def _fixed_span(found: regex.Match) -> Span:
    kind = found.lastgroup
    return Span(
        found.start(), found.end(), found[0], kind in grammar.MARKS, kind in grammar.IN_ORDER
    )


def blank(text: str, spans: Iterable[Span], filler: Callable[[Span], str] = lambda _: " ") -> str:
    """The text at its own length, with each span's characters replaced."""
    return replaced(text, spans, lambda span: filler(span) * (span.end - span.start))


def replaced(
    text: str, spans: Iterable[Span], new: Callable[[Span], str] = lambda span: span.text
) -> str:
    parts, done = [], 0
    for span in spans:
        parts += [text[done : span.start], new(span)]
        done = span.end
    return "".join([*parts, text[done:]])


def within(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """The spans of `text[start:end]`, counted from there."""
    inside = spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
    return [span._replace(start=span.start - start, end=span.end - start) for span in inside]


def add(spans: Sequence[Span], others: Iterable[Span]) -> list[Span]:
    """Those of `others` that overlap nothing before them join `spans`."""
    taken = {place for span in spans for place in range(span.start, span.end)}
    spans = list(spans)
    for span in others:
        if taken.isdisjoint(places := range(span.start, span.end)):
            taken.update(places)
            spans.append(span)
    return sorted(spans, key=lambda span: span[:2])


def joined(spans: Sequence[Span], text: str, gap: regex.Pattern = _JOINS) -> list[Span]:
    """Spans that touch become one, as do marks a space apart, words a `gap` apart, and `5 €`."""
    groups = [[span] for span in spans[:1]]
    for span in spans[1:]:
        last = groups[-1][-1]
        between = text[last.end : span.start]
        if last.text[-1:].isdigit() and _UNIT.fullmatch(text, last.end, span.end):
            joins = True
        elif last.is_mark or span.is_mark:
            only_marks = between == " " and span.is_mark and all(s.is_mark for s in groups[-1][-3:])
            joins = only_marks or not between
        else:
            joins = gap.fullmatch(between)
        if joins:
            groups[-1].append(span)
        else:
            groups.append([span])
    return [group[0] if len(group) == 1 else _as_one(group, text) for group in groups]


def _as_one(group: list[Span], text: str) -> Span:
    start, end = group[0].start, group[-1].end
    whole = replaced(text[start:end], within(group, start, end))
    *_, marks, ordered, needed = zip(*group, strict=True)
    return Span(start, end, whole, all(marks), any(ordered), any(needed))


def compile_patterns(expressions: str | Iterable[str]) -> list[regex.Pattern]:
    compiled = []
    for expression in [expressions] if isinstance(expressions, str) else expressions:
        try:
            compiled.append(regex.compile(expression))
        except regex.error as error:
            raise UserError(f"{expression} is not a regular expression: {error}.") from None
    return compiled


def with_matches(text: str, given: Iterable[Span], protect: Iterable[regex.Pattern]) -> list[Span]:
    """The `given` spans, and one for each match in the text between them."""
    spans = sorted(given, key=lambda span: span[:2])
    for pattern in protect:
        starts, ends = [0, *(s.end for s in spans)], [*(s.start for s in spans), len(text)]
        stretches = zip(starts, ends, strict=True)
        matches = (
            found for start, end in stretches for found in pattern.finditer(text, start, end)
        )
        spans = add(
            spans, (Span(found.start(), found.end(), found[0]) for found in matches if found[0])
        )
    return spans
