"""The text and the inlines of a segment of XLIFF or TMX."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import regex
from lxml import etree

from mtrans.formats.xml_files import Element, name_of
from mtrans.languages import SPACED_LETTER
from mtrans.segments.fragment import Inline, Kind, Part, word
from mtrans.segments.segment import check_length
from mtrans.segments.twins import labelled

_AROUND_TEXT = ("g", "pc", "mrk", "hi")
_KINDS = {
    **dict.fromkeys(("x", "ph", "mrk"), Kind.WORD),
    **dict.fromkeys(("bx", "bpt", "sc", "sm"), Kind.OPEN),
    **dict.fromkeys(("ex", "ept", "ec", "em"), Kind.CLOSE),
}
_UNSEEN = ("x-sdl-location", "x-sdl-deleted")  # in Trados, a bookmark and a tracked change
_NOT_REORDERED = ".//*[@canReorder='no' or @canReorder='firstNo']"
_EARLIER_MARKERS = (
    "../preceding-sibling::*/*[local-name()=$side]//*[local-name()='sm' or local-name()='em']"
)
_LINE_BREAK = re.compile(
    r"</?(?:\w+:)?(?:br|p|div|li|td|tab|line-break)\b|\\(?:n|line|par|tab)\b"
    r"|^(?:x-|xlf:)?(?:lb|pb|cb|br|linebreak|tab)$",
    re.IGNORECASE,
)
# XML cannot hold a NUL of its own.
_IN_PLAIN_TEXT = {Kind.BREAK: "\n", Kind.WORD: "\0", Kind.POSITIONAL: "\0"}
_AS_SPACE = regex.compile(rf" \0+ |(?<={SPACED_LETTER}[.,;:!?]?)\0+(?={SPACED_LETTER})", regex.V1)


def parts_of(holder: Element) -> Iterator[Part]:
    """An inline's raw is an element, or a text that is not to be translated; or a tuple of an
    element that is entered, or of none to leave it."""
    parts = _parts(holder, _left_open(holder))
    if not holder.xpath(_NOT_REORDERED):
        return parts
    return (part if isinstance(part, str) else _in_turn(part) for part in parts)


def _parts(holder: Element, protecting: set[str]) -> Iterator[Part]:
    def text(words: str | None) -> Part:
        return word(words) if protecting and words and words.strip() else words or ""

    yield text(holder.text)
    for child in holder:
        name, label = name_of(child), child.get("id") or ""
        is_protected = child.get("mtype") == "protected" or child.get("translate") == "no"
        _follow(child, protecting)
        if child.get("mtype") in _UNSEEN:
            yield Inline(Kind.STANDALONE, child)
        elif name in _AROUND_TEXT and not is_protected:
            yield Inline(Kind.OPEN, (child,), child)
            yield from _parts(child, protecting)
            yield Inline(Kind.CLOSE, (), child)
        elif name and any(map(_LINE_BREAK.search, ["".join(child.itertext()), *child.values()])):
            yield Inline(Kind.BREAK, child)
        elif label.startswith(("START_", "CLOSE_")):  # Angular's pairs
            yield Inline(Kind.OPEN if label[0] == "S" else Kind.CLOSE, child, "pair")
        else:
            partner = child.get("rid") or child.get("startRef") or label
            yield Inline(_KINDS.get(name, Kind.STANDALONE), child, partner)
        yield text(child.tail)


def _follow(marker: Element, protecting: set[str]) -> None:
    """From <sm translate="no"/> to its <em/>, nothing is translated."""
    if name_of(marker) == "sm" and marker.get("translate") == "no":
        protecting.add(marker.get("id"))
    elif name_of(marker) == "em":
        protecting.discard(marker.get("startRef"))


def _left_open(source: Element) -> set[str]:
    """By the earlier segments of its unit."""
    protecting: set[str] = set()
    if name_of(source.getparent()) == "segment":
        for marker in source.xpath(_EARLIER_MARKERS, side=name_of(source)):
            _follow(marker, protecting)
    return protecting


def _in_turn(inline: Inline) -> Inline:
    """As a kind that passes no other."""
    if inline.kind is Kind.BREAK:
        return inline
    return inline._replace(kind=Kind.POSITIONAL if inline.kind.is_word else Kind.STANDALONE)


def is_in_order(source: Sequence[Part], translation: Sequence[Part]) -> bool:
    """Whether each code that may not be reordered still follows the same one."""

    def followed(parts: Sequence[Part]) -> set[tuple[Element, Element]]:
        raws = (part.raw for part in parts if isinstance(part, Inline))
        codes = [raw[0] if isinstance(raw, tuple) else raw for raw in raws if raw != ()]
        codes = [code for code in codes if etree.iselement(code)]
        return {pair for pair in pairwise(codes) if pair[1].get("canReorder") == "no"}

    return followed(source) <= followed(translation)


def texts_of(
    source: Element, target: Element, path: Path, with_inlines: bool
) -> Iterator[tuple[str, str]]:
    """Without inlines; and if that is asked for, with labels for them too."""
    yield plain_text(source, path), plain_text(target, path)
    if with_inlines and len(source):
        yield from filter(None, [labelled(parts_of(source), parts_of(target), _identity)])


def _identity(inline: Inline) -> str:
    raw = inline.raw[0] if isinstance(inline.raw, tuple) and inline.raw else inline.raw
    if not etree.iselement(raw):
        return str(raw)
    return raw.get("id") or raw.get("x") or "".join(raw.itertext())


def plain_text(holder: Element, path: Path) -> str:
    """To learn from. Inlines are left out, but one in the place of a space parts words."""

    def plain(part: Part) -> str:
        if isinstance(part, str):
            return part
        if isinstance(part.raw, str):
            return part.raw
        is_text = part.kind.is_word and name_of(part.raw) == "mrk"
        return "".join(part.raw.itertext()) if is_text else _IN_PLAIN_TEXT.get(part.kind, "")

    text = "".join(map(plain, parts_of(holder)))
    check_length(len(text), f"{path}:{holder.sourceline}")
    return _AS_SPACE.sub(" ", text).replace("\0", "") if "\0" in text else text
