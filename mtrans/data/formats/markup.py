"""What TMX and XLIFF share: XML read as a stream, and a segment's text without its codes."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import regex
from lxml import etree

from mtrans.errors import UserError
from mtrans.files import open_bytes
from mtrans.formats.xml_files import name_of, refuse_entities
from mtrans.languages import SPACED_LETTER
from mtrans.lines import MAX_LINE_CHARACTERS

Element = Any  # lxml's

_LINE_BREAK = re.compile(
    r"</?(?:\w+:)?(?:br|p|div|li|td|tab|line-break)\b|\\(?:n|line|par|tab)\b|&nbsp;|^\s+$"
    r"|^(?:x-|xlf:)?(?:lb|pb|cb|br|linebreak|tab)$",
    re.IGNORECASE,
)
_STANDS_ALONE = ("ph", "x")
_CODE = "\0"  # which XML cannot hold
_BETWEEN_WORDS = regex.compile(rf"(?<={SPACED_LETTER}[.,;:!?]?)\0+(?={SPACED_LETTER})", regex.V1)


def elements(path: Path, *names: str) -> Iterator[Element]:
    """Each element with one of the names, once it is whole. Entities are refused, not expanded."""
    with open_bytes(path) as file:
        tags = [f"{{*}}{name}" for name in names]
        try:
            for _, element in etree.iterparse(file, tag=tags, resolve_entities=False):
                refuse_entities(element, str(path))
                yield element
                element.clear()  # so that memory does not grow with the file
                while (done := element.getprevious()) is not None and done.tag == element.tag:
                    element.getparent().remove(done)
        except etree.XMLSyntaxError as error:
            problem = re.sub(r"Char value (\d+)", _as_code_point, error.msg.replace("\n", ""))
            raise UserError(
                f"{path}:{error.lineno or 1}: cannot be read as XML ({problem})."
            ) from None


def _as_code_point(found: re.Match[str]) -> str:
    return f"Char value {found[1]}: XML forbids the character U+{int(found[1]):04X}"


def text_of(segment: Element, codes: Collection[str], path: Path) -> str:
    """Codes are left out, but one for a line break, or in the place of a space, parts words."""
    text = "".join(_parts(segment, codes))
    if _CODE in text:
        text = _BETWEEN_WORDS.sub(" ", text).replace(_CODE, "")
    if len(text) > MAX_LINE_CHARACTERS:
        raise UserError(
            f"{path}:{segment.sourceline}: a segment is longer than "
            f"{MAX_LINE_CHARACTERS:,} characters."
        )
    return text


def _parts(element: Element, codes: Collection[str]) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if name_of(child) in codes:
            if any(map(_LINE_BREAK.search, ["".join(child.itertext()), *child.values()])):
                yield "\n"
            elif name_of(child) in _STANDS_ALONE:
                yield _CODE
        elif isinstance(child.tag, str):  # and not a comment
            yield from _parts(child, codes)
        yield child.tail or ""
