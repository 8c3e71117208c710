"""The units of XLIFF 1.2 and 2, and how far along each is."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mtrans.errors import UserError
from mtrans.formats import xliff_trados as trados
from mtrans.formats.document import is_copy
from mtrans.formats.reading import Reading, State, Unit
from mtrans.formats.xml_files import Element, elements, name_of
from mtrans.formats.xml_inlines import plain_text, texts_of
from mtrans.segments.segment import Label

_NOT_STARTED = ("new", "needs-translation", "initial")
_UNAPPROVED = re.compile(r"^(?:new|initial)$|needs-|fuzzy")  # as a state, or a tool's own subState


class Pair(NamedTuple):
    """A source and its target; or where they are segmented, a mark of each."""

    source: Element
    target: Element | None
    state: State
    status: Element | None = None  # in Trados


def units_in(holder: Element, name: str) -> Iterator[tuple[Element, Element, list[Pair]]]:
    """Each with its source."""
    for unit in holder.iter("{*}trans-unit", "{*}segment"):
        if not (sources := unit.findall("{*}seg-source") or unit.findall("{*}source")):
            raise UserError(f"{name}:{unit.sourceline}: <{name_of(unit)}> has no <source>.")
        yield unit, sources[0], list(_pairs(unit, sources[0], unit.find("{*}target")))


def marks_in(text: Element | None) -> dict[str, Element]:
    found = [] if text is None else text.findall(".//{*}mrk[@mtype='seg']")
    by_id = {mark.get("mid"): mark for mark in found}
    has_ids = len(by_id) == len(found) and None not in by_id
    return by_id if has_ids else {str(number): mark for number, mark in enumerate(found, 1)}


def has_marks_of(source: Element, target: Element | None) -> bool:
    """All or some. If not, it is empty or was translated whole."""
    sources, targets = marks_in(source), marks_in(target)
    has_ids = all(mark.get("mid") == id for id, mark in targets.items())
    is_part = targets.keys() <= sources.keys() if has_ids else len(targets) == len(sources)
    return bool(targets) and is_part


def _pairs(unit: Element, source: Element, target: Element | None) -> Iterator[Pair]:
    sources, targets, statuses = marks_in(source), marks_in(target), trados.statuses(unit)
    has_own_marks = has_marks_of(source, target)
    is_whole = not has_own_marks and _state(unit, source, target, None) is not State.NEW
    if not sources or is_whole:
        yield Pair(source, target, _state(unit, source, target, None))
        return
    for id, mark in sources.items():
        its, status = targets.get(id) if has_own_marks else None, statuses.get(id)
        yield Pair(mark, its, _state(unit, mark, its, status), status)


def _state(unit: Element, source: Element, target: Element | None, status: Element | None) -> State:
    if _inherited(unit, "translate") == "no" or unit.get("restype") == "x-gettext-domain-header":
        return State.SKIPPED
    own, text = "".join(source.itertext()), "" if target is None else "".join(target.itertext())
    # Codes alone are a translation only where the source has no more.
    has_codes = target is not None and target.xpath(".//*[local-name() != 'mrk']")
    is_empty = not text.strip() and not (has_codes and not own.strip())
    if status is not None:
        return trados.state_of(status, is_empty, text == own)
    whole = unit.find("{*}target")
    state = ("" if whole is None else whole.get("state")) or unit.get("state", "")
    # Some tools start a target as a copy of its source, and not all say so in its state.
    is_unmarked = not state and unit.get("approved") != "yes"
    if is_empty or (state in _NOT_STARTED and text == own):
        return State.NEW
    if is_unmarked and is_copy(own, text, is_marked=False):
        return State.NEW
    is_unapproved = _UNAPPROVED.search(state) or _UNAPPROVED.search(unit.get("subState", ""))
    return State.UNAPPROVED if is_unapproved else State.FINISHED


def unapprove(target: Element) -> None:
    if name_of(unit := target.getparent()) == "trans-unit":
        target.set("state", "needs-review-translation")
        unit.attrib.pop("approved", None)
    else:  # its states are initial, translated, reviewed and final
        unit.attrib.update({"state": "translated", "subState": "mtrans:needs-review"})


def label_of(unit: Element) -> Label:
    """An id that only counts the units names none. Qt's tools keep the msgctxt of PO."""
    holder = unit.getparent() if name_of(unit) == "segment" else unit
    key = holder.get("resname") or holder.get("name") or holder.get("id", "")
    context = holder.findtext("{*}context-group/{*}context[@context-type='x-gettext-msgctxt']")
    return Label("" if key.isdigit() else key, context or "")


def _inherited(element: Element, *names: str) -> str:
    holders = (element, *element.iterancestors())
    return next((value for holder in holders for name in names if (value := holder.get(name))), "")


def read_xliff(path: Path, reading: Reading) -> Iterator[Unit]:
    return reading.in_direction(_stated(path, reading.for_memory), path, "its units are")


def _stated(path: Path, with_inlines: bool) -> Iterator[tuple[str, str, Unit]]:
    """Each <file> of XLIFF 1.2 has its own languages."""
    holder = None
    for holder in elements(path, "trans-unit", "unit"):
        source_language = _inherited(holder, "source-language", "srcLang")
        target_language = _inherited(holder, "target-language", "trgLang")
        for unit, _, pairs in units_in(holder, str(path)):
            for source, target, state, _ in pairs:
                texts = (
                    [(plain_text(source, path), "")]
                    if target is None
                    else texts_of(source, target, path, with_inlines and state is State.FINISHED)
                )
                for pair in texts:
                    own = Unit(*pair, unit.sourceline, state, label_of(unit))
                    yield source_language, target_language, own
    if holder is None:
        raise UserError(f"{path}: it has no XLIFF units.")
