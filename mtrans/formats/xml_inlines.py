"""The text and the inlines of a segment of XLIFF or TMX."""

import re
from collections.abc import Iterator
from pathlib import Path

import regex

from mtrans.formats.xml_files import Element, name_of
from mtrans.languages import SPACED_LETTER
from mtrans.segments.fragment import Inline, Kind, Part
from mtrans.segments.segment import check_length

_AROUND_TEXT = ("g", "pc", "mrk", "hi")
_KINDS = {
    **dict.fromkeys(("x", "ph", "mrk"), Kind.WORD),
    **dict.fromkeys(("bx", "bpt", "sc", "sm"), Kind.OPEN),
    **dict.fromkeys(("ex", "ept", "ec", "em"), Kind.CLOSE),
}
_LINE_BREAK = re.compile(
    r"</?(?:\w+:)?(?:br|p|div|li|td|tab|line-break)\b|\\(?:n|line|par|tab)\b"
    r"|^(?:x-|xlf:)?(?:lb|pb|cb|br|linebreak|tab)$",
    re.IGNORECASE,
)
_IN_PLAIN_TEXT = {Kind.BREAK: "\n", Kind.WORD: "\0"}  # XML cannot hold a NUL of its own
_AS_SPACE = regex.compile(rf" \0+ |(?<={SPACED_LETTER}[.,;:!?]?)\0+(?={SPACED_LETTER})", regex.V1)


def parts_of(holder: Element) -> Iterator[Part]:
    """An inline's raw is an element; or a tuple of one that is entered, or of none to leave it."""
    yield holder.text or ""
    for child in holder:
        name, label = name_of(child), child.get("id") or ""
        is_protected = child.get("mtype") == "protected" or child.get("translate") == "no"
        if name in _AROUND_TEXT and not is_protected:
            yield Inline(Kind.OPEN, (child,), child)
            yield from parts_of(child)
            yield Inline(Kind.CLOSE, (), child)
        elif name and any(map(_LINE_BREAK.search, ["".join(child.itertext()), *child.values()])):
            yield Inline(Kind.BREAK, child)
        elif label.startswith(("START_", "CLOSE_")):  # Angular's pairs
            yield Inline(Kind.OPEN if label[0] == "S" else Kind.CLOSE, child, "pair")
        else:
            partner = child.get("rid") or child.get("startRef") or label
            yield Inline(_KINDS.get(name, Kind.STANDALONE), child, partner)
        yield child.tail or ""


def plain_text(holder: Element, path: Path) -> str:
    """To learn from. Inlines are left out, but one in the place of a space parts words."""

    def plain(part: Part) -> str:
        if isinstance(part, str):
            return part
        is_text = part.kind is Kind.WORD and name_of(part.raw) == "mrk"
        return "".join(part.raw.itertext()) if is_text else _IN_PLAIN_TEXT.get(part.kind, "")

    text = "".join(map(plain, parts_of(holder)))
    check_length(len(text), f"{path}:{holder.sourceline}")
    return _AS_SPACE.sub(" ", text).replace("\0", "") if "\0" in text else text
