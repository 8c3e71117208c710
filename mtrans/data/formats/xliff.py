"""XLIFF 1.2 and 2, of which only the finished translations are pairs."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from mtrans.data.formats.markup import Element, elements, text_of
from mtrans.data.formats.reading import Directions, Reading, Record
from mtrans.errors import UserError
from mtrans.formats.xml_files import name_of

log = logging.getLogger(__name__)

_CODES = ("bpt", "ept", "it", "ph", "x", "bx", "ex", "sc", "ec", "cp")
_UNFINISHED = re.compile(r"^(?:new|initial)$|needs-|fuzzy")  # as a state, or a tool's own subState


def read_xliff(path: Path, reading: Reading) -> Iterator[Record]:
    directions = Directions(reading, path)  # each <file> of XLIFF 1.2 has its own languages
    units = left_out = 0
    for unit in elements(path, "trans-unit", "unit"):
        units += 1
        backwards = directions.is_backwards(
            _inherited(unit, "source-language", "srcLang"),
            _inherited(unit, "target-language", "trgLang"),
        )
        is_header = unit.get("restype") == "x-gettext-domain-header"
        if backwards is None or is_header or _inherited(unit, "translate") == "no":
            continue
        for segment in unit.findall("{*}segment") if name_of(unit) == "unit" else [unit]:
            if texts := _finished(segment, path):
                source, target = reversed(texts) if backwards else texts
                yield segment.sourceline, source, target
            else:
                left_out += 1
    if not units:
        raise UserError(f"{path}: it has no XLIFF units.")
    directions.require_any("its units are in")
    if left_out:
        log.info("%s: unreviewed or untranslated units are left out: %d.", path.name, left_out)


def _inherited(element: Element, *names: str) -> str:
    holders = (element, *element.iterancestors())
    return next((value for holder in holders for name in names if (value := holder.get(name))), "")


def _finished(segment: Element, path: Path) -> tuple[str, str] | None:
    source, target = segment.find("{*}source"), segment.find("{*}target")
    if source is None or target is None:
        return None
    states = target.get("state", ""), segment.get("state", ""), segment.get("subState", "")
    texts = text_of(source, _CODES, path), text_of(target, _CODES, path)
    return texts if texts[1].strip() and not any(map(_UNFINISHED.search, states)) else None
