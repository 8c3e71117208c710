"""What Trados says of each segment, in an element of its own beside the target."""

from collections.abc import Iterator
from copy import deepcopy
from uuid import NAMESPACE_OID, uuid5

from mtrans.formats.reading import State
from mtrans.formats.xml_files import Element

_SDL = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_CONFIRMED = ("Translated", "ApprovedTranslation", "ApprovedSignOff")
_OF_A_MATCH = ("percent", "text-match", "struct-match")


def statuses(unit: Element) -> dict[str, Element]:
    """By the `mid` of the segment's mark, where the space of a split one's `1 a` is escaped."""
    found = unit.iterfind(f"{_SDL}seg-defs/{_SDL}seg")
    return {status.get("id", "").replace(" ", "_x0020_"): status for status in found}


def state_of(status: Element, is_empty: bool, is_copy: bool) -> State:
    is_confirmed = status.get("conf") in _CONFIRMED
    if is_empty or (is_copy and not is_confirmed):
        if status.get("locked") == "true":
            return State.SKIPPED
        is_own = not is_empty and status.get("conf") and status.get("origin") != "source"
        return State.UNAPPROVED if is_own else State.NEW
    return State.FINISHED if is_confirmed else State.UNAPPROVED


def mark_as_draft(status: Element) -> None:
    status.attrib.update({"conf": "Draft", "origin": "mt", "origin-system": "mtrans"})
    for name in _OF_A_MATCH:
        status.attrib.pop(name, None)


def copy_locked_content(holder: Element, unit: Element) -> None:
    """Each code for locked text has a unit of its own, a little above, in the target too."""
    for code in holder.xpath(".//*[starts-with(@xid, 'lockTU_')]"):
        above = (each for at in (unit, *unit.iterancestors()) for each in _above(at))
        if (own := next((u for u in above if u.get("id") == code.get("xid")), None)) is not None:
            code.set("xid", f"lockTU_{uuid5(NAMESPACE_OID, own.get('id'))}")
            own.addnext(copy := deepcopy(own))
            copy.set("id", code.get("xid"))


def _above(element: Element) -> Iterator[Element]:
    return element.itersiblings("{*}trans-unit", preceding=True)
