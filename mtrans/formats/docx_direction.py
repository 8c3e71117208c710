"""Turning a Word file to run from right to left, or back. Word goes by flags, not by letters."""

from collections.abc import Collection
from copy import deepcopy

import regex
from lxml import etree

from mtrans.formats.docx_styles import W
from mtrans.formats.xml_files import Element, name_of

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")
# For each element: its properties, their flag, and those that the schema wants after the flag.
_FLAGS = {
    "p": (
        "pPr",
        "bidi",
        "adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc "
        "textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr "
        "pPrChange",
    ),
    "r": ("rPr", "rtl", "cs em lang eastAsianLayout specVanish oMath rPrChange"),
    "tbl": (
        "tblPr",
        "bidiVisual",
        "tblStyleRowBandSize tblStyleColBandSize tblW jc tblCellSpacing tblInd tblBorders shd "
        "tblLayout tblCellMar tblLook tblCaption tblDescription tblPrChange",
    ),
    "sectPr": ("", "bidi", "rtlGutter docGrid printerSettings sectPrChange"),
}


def turn(root: Element, is_right_to_left: bool, but: Collection[Element]) -> None:
    """`but` are the paragraphs that stay as they are."""
    for element in root.iter(f"{W}tbl", f"{W}sectPr", f"{W}p"):
        if element not in but:
            _set_flag(element, is_right_to_left)
    for run in root.iter(f"{W}r"):
        text = "".join(each.text or "" for each in run.iterfind(f"{W}t"))
        if text and next(run.iterancestors(f"{W}p"), None) not in but:
            is_neutral = is_right_to_left and not _LEFT_TO_RIGHT.search(text)
            _set_flag(run, is_neutral or bool(_RIGHT_TO_LEFT.search(text)))
    if is_right_to_left:
        _add_twins(root)


def _add_twins(root: Element) -> None:
    """Bold, italics and size each have a twin for these scripts, which is often left out."""
    for look in list(root.iter(f"{W}b", f"{W}i", f"{W}sz")):
        if look.getparent().tag == f"{W}rPr" and look.getparent().find(f"{look.tag}Cs") is None:
            look.addnext(twin := deepcopy(look))
            twin.tag += "Cs"


def _set_flag(element: Element, is_on: bool) -> None:
    holder, name, later = _FLAGS[name_of(element)]
    properties = element.find(W + holder) if holder else element
    if properties is None:
        element.insert(0, properties := etree.Element(W + holder))
    for old in properties.findall(W + name):
        properties.remove(old)
    # Only a paragraph is likely to have the flag from its style, and so to need it turned off.
    if is_on or holder == "pPr":
        is_later = (name_of(each) in later.split() or W not in str(each.tag) for each in properties)
        place = next((at for at, found in enumerate(is_later) if found), len(properties))
        properties.insert(place, etree.Element(W + name, {} if is_on else {f"{W}val": "0"}))
