"""The units of XLIFF 1.2 and 2, and how far along each is."""

import re
from collections.abc import Iterator
from pathlib import Path

from mtrans.errors import UserError
from mtrans.formats.reading import Reading, State, Unit
from mtrans.formats.xml_files import Element, elements, name_of
from mtrans.formats.xml_inlines import plain_text

_NOT_STARTED = ("new", "needs-translation", "initial")
_UNAPPROVED = re.compile(r"^(?:new|initial)$|needs-|fuzzy")  # as a state, or a tool's own subState


def units_in(holder: Element, name: str) -> Iterator[tuple[Element, Element, State]]:
    """Each with its source."""
    for unit in holder.iter("{*}trans-unit", "{*}segment"):
        if not (sources := unit.findall("{*}seg-source") or unit.findall("{*}source")):
            raise UserError(f"{name}:{unit.sourceline}: <{name_of(unit)}> has no <source>.")
        yield unit, sources[0], _state(unit, sources[0], unit.find("{*}target"))


def _state(unit: Element, source: Element, target: Element | None) -> State:
    if _inherited(unit, "translate") == "no" or unit.get("restype") == "x-gettext-domain-header":
        return State.SKIPPED
    if target is None:
        return State.NEW
    text, state = "".join(target.itertext()), target.get("state") or unit.get("state", "")
    # Some tools start a target as a copy of its source, and say so in its state.
    is_copy = state in _NOT_STARTED and text == "".join(source.itertext())
    if is_copy or not (text.strip() or target.xpath(".//*[local-name() != 'mrk']")):
        return State.NEW
    is_unapproved = _UNAPPROVED.search(state) or _UNAPPROVED.search(unit.get("subState", ""))
    return State.UNAPPROVED if is_unapproved else State.FINISHED


def _inherited(element: Element, *names: str) -> str:
    holders = (element, *element.iterancestors())
    return next((value for holder in holders for name in names if (value := holder.get(name))), "")


def read_xliff(path: Path, reading: Reading) -> Iterator[Unit]:
    return reading.in_direction(_stated(path), path, "its units are")


def _stated(path: Path) -> Iterator[tuple[str, str, Unit]]:
    """Each <file> of XLIFF 1.2 has its own languages."""
    holder = None
    for holder in elements(path, "trans-unit", "unit"):
        source_language = _inherited(holder, "source-language", "srcLang")
        target_language = _inherited(holder, "target-language", "trgLang")
        for unit, source, state in units_in(holder, str(path)):
            target = "" if (found := unit.find("{*}target")) is None else plain_text(found, path)
            own = Unit(plain_text(source, path), target, unit.sourceline, state)
            yield source_language, target_language, own
    if holder is None:
        raise UserError(f"{path}: it has no XLIFF units.")
