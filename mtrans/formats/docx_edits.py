"""The paragraphs that people rewrote, added or deleted in an earlier translation of a Word file.

Only runs of text can go from one file to another. Links, pictures and notes point into their own.
"""

from copy import deepcopy

from lxml import etree

from mtrans.formats.docx_paragraphs import Paragraph
from mtrans.formats.docx_styles import W
from mtrans.formats.xml_files import Element, name_of

_IN_A_RUN = {"rPr", "t", "tab", "br", "noBreakHyphen", "softHyphen", "lastRenderedPageBreak"}


def repeat_edits(paragraph: Paragraph) -> None:
    element, stand_in = paragraph.element, paragraph.stand_in
    if stand_in and _is_plain(element) and _is_plain(stand_in.element):
        element[:] = [*element.iterchildren(f"{W}pPr"), *_runs(stand_in.element)]
    for other in paragraph.leaders:
        if (anchor := _as_deep(element, other.element)) is not None:
            anchor.addprevious(_copy(other.element))
    for other in reversed(paragraph.followers):
        if (anchor := _as_deep(element, other.element)) is not None:
            anchor.addnext(_copy(other.element))
    can_go = paragraph.is_deleted and _is_plain(element) and element.find(f".//{W}sectPr") is None
    if can_go and len(element.getparent().findall(f"{W}p")) > 1:  # a cell must have one
        element.getparent().remove(element)


def _is_plain(element: Element) -> bool:
    others = {name_of(child) for child in element} - {"pPr", "r", "proofErr"}
    return not others and all(map(_is_text, element.iterchildren(f"{W}r")))


def _is_text(run: Element) -> bool:
    return _IN_A_RUN.issuperset(map(name_of, run))


def _runs(element: Element) -> list[Element]:
    return [deepcopy(run) for run in element.iter(f"{W}r") if _is_text(run)]


def _copy(element: Element) -> Element:
    copy = etree.Element(f"{W}p")
    copy[:] = [*map(deepcopy, element.iterchildren(f"{W}pPr")), *_runs(element)]
    etree.strip_elements(copy, f"{W}sectPr")
    return copy


def _as_deep(element: Element, other: Element) -> Element | None:
    """It, or what holds it, in the same kind of place as the other: the body, a cell, a note."""
    holders = (one for one in (element, *element.iterancestors()) if one.getparent() is not None)
    return next((one for one in holders if one.getparent().tag == other.getparent().tag), None)
