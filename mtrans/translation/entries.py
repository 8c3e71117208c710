"""What a memory's pair holds besides itself: rows, branches, sentences, and markup."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import regex

from mtrans.errors import UserError
from mtrans.formats.icu import HAS_CHOICE, IcuMessage
from mtrans.formats.icu_plurals import FORMS
from mtrans.formats.markdown_parts import Syntax, parts_of
from mtrans.languages import Direction
from mtrans.lines import tidy
from mtrans.segments.fragment import Fragment, Inline
from mtrans.segments.inlines import with_all_inlines
from mtrans.segments.messages import are_alike, line_pairs
from mtrans.segments.sentences import sentence_starts
from mtrans.segments.twins import labelled
from mtrans.segments.variables import agree

_HAS_LAYOUT = regex.compile(r"[\t\n_&|]|  ")
_HAS_MARKUP = regex.compile(r"[`*]|\][(\[]|\b_|~~|<\w|://")
_HAS_SENTENCES = regex.compile(r"[.!?।؟]\S{0,3} \S|[。！？].")
_BRANCH = regex.compile(r"(?<![\w=])=?\w++(?=\s*+\{)")
_CODE = regex.compile(r"<(code|kbd|samp|tt|var)>([^<`]++)</\1>")


def is_sound(source: str, target: str) -> bool:
    """A translation with other placeholders or pairs of tags would break its file."""
    return bool(source and target) and agree(source, target) and _tags(source) == _tags(target)


def _tags(text: str) -> list[str]:
    """A lone <file> is a word, and may well become <Datei>."""
    inlines = with_all_inlines(Fragment.of([text])).inlines.values() if "</" in text else ()
    return sorted(inline.name for inline in inlines if inline.partner)


def rows(source: str, target: str, language: str) -> Iterator[tuple[str, str]]:
    """Those of a help text, say, or a plural's branches, may each come again in another."""
    pairs = iter([(source, target)])
    if HAS_CHOICE.search(source):
        pairs = _branches(source, target, language)
    elif _HAS_LAYOUT.search(source):
        pairs = line_pairs(source, target)
    return ((tidy(one), tidy(other)) for one, other in pairs)


def _branches(source: str, target: str, language: str) -> Iterator[tuple[str, str]]:
    """Only where both have the same, as one English plural may be three Russian ones."""
    with suppress(UserError):
        one, other = (IcuMessage([text], "", language).segments for text in (source, target))
        has_same = len(one) == len(other) and _names(source) == _names(target)
        for own, its in zip(one, other, strict=True) if has_same else ():
            yield from filter(None, [labelled(own.parts(), its.parts(), _raw)])


def _names(message: str) -> list[str]:
    return [name for name in _BRANCH.findall(message) if name in FORMS or name[0] == "="]


def with_markup_labelled(source: str, target: str) -> Iterator[tuple[str, str]]:
    """As a page would have it, if it is in Markdown or HTML."""
    if _HAS_MARKUP.search(source) and "\n" not in source:
        sides = (parts_of(_CODE.sub(r"`\2`", text), Syntax(), {}) for text in (source, target))
        yield from filter(None, [labelled(next(sides), next(sides), _raw)])


def _raw(inline: Inline) -> str:
    return str(inline.raw)


def sentences(source: str, target: str, direction: Direction) -> list[tuple[str, str]]:
    """One by one, where both sides have as many, and of like lengths."""
    if not _HAS_SENTENCES.search(source):
        return [(source, target)]
    one, other = _sentences(source, direction.source), _sentences(target, direction.target)
    pairs = list(zip(one, other, strict=False))
    return pairs if len(one) == len(other) and all(map(are_alike, pairs)) else [(source, target)]


def _sentences(text: str, language: str) -> list[str]:
    line = with_all_inlines(Fragment.of([text]))
    edges = pairwise([0, *sentence_starts(line, language), len(line.text)])
    return [line[start:end].restored().strip() for start, end in edges]
