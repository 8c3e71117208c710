"""A Word paragraph as one segment.

Word cuts text into runs wherever it was edited or checked, even inside a word. Here runs of equal
formatting are joined, the commonest formatting needs no inline, and any other is a pair.
"""

import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from itertools import groupby
from typing import NamedTuple

import regex
from lxml import etree

from mtrans.formats.docx_styles import Styles, W
from mtrans.formats.xml_files import Element, name_of
from mtrans.segments.fragment import Inline, Kind, Part
from mtrans.segments.layout import Layout
from mtrans.segments.segment import Segment, check_length
from mtrans.segments.split_words import UNSEEN

_PRESERVE = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
_AROUND_RUNS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "sdt", "dir", "bdo")
_PROPERTIES = ("pPr", "rPr", "smartTagPr", "customXmlPr")
_AS_TEXT = {"tab": "\t", "noBreakHyphen": "\u2011", "softHyphen": ""}
_RECOMPUTED = ("proofErr", "lastRenderedPageBreak")  # Word makes them again
_RANGES = ("bookmark", "commentRange", "perm", "moveFromRange", "moveToRange")  # their two ends
_INITIAL = regex.compile(r"\s*[\p{P}\p{S}]*\X")
_NOT_SHOWN = (f"{W}lang", f"{W}noProof", f"{W}rtl", f"{W}cs")
_KINDS = {
    **dict.fromkeys(("br", "cr"), Kind.BREAK),
    **dict.fromkeys(("fldSimple", "oMath", "sym", "object", "sdt", "ruby"), Kind.WORD),
}


class _Atom(NamedTuple):
    content: str | Element
    run: Element | None  # that it was in


class _Frame(NamedTuple):
    """The markup of an OPEN or CLOSE: what the text inside is written into, and how it looks."""

    holder: Element | None
    look: Element | None  # a run to take the properties from


class Paragraph(Segment):
    def __init__(self, element: Element, place: str, styles: Styles) -> None:
        check_length(sum(len(text.text or "") for text in element.iter(f"{W}t")), place)
        self.element = element
        # What people have made of it in an earlier translation.
        self.stand_in: Paragraph | None = None
        self.leaders: list[Paragraph] = []
        self.followers: list[Paragraph] = []
        self.is_deleted = False
        atoms = [] if _is_drop_cap(element) else _atoms(element)
        self._look = _commonest(atoms, styles)
        self._initial = _initial_of(element)
        if letters := "".join(text.text or "" for text in self._initial):
            first = next((run for text, run in atoms if isinstance(text, str)), self._look)
            atoms.insert(0, _Atom(letters, first))
        super().__init__(_parts(atoms, self._look, styles), place, Layout.WRAPPED)
        self.is_code = not self.lines and any(
            i.name == "code" for i in self.source.inlines.values()
        )

    def markup_of(self, inline: Inline, content: str) -> str:
        if isinstance(inline.raw, _Frame):
            holder = inline.raw.holder
            return str(_formatting(inline.raw.look) if holder is None else holder.items())
        texts = (
            a.content if isinstance(a.content, str) else a.content.tag for a in inline.raw or ()
        )
        return "".join(texts)

    def rewrite(self) -> None:
        inside = [_Frame(_emptied(self.element), self._look)]
        for part in self._without_initial(self.parts()):
            holder, look = inside[-1]
            if isinstance(part, str):
                _add(holder, _Atom(part, look))
            elif not isinstance(part.raw, _Frame):
                for atom in part.raw:
                    _add(holder, atom)
            elif part.kind is Kind.CLOSE:
                inside.pop()
            elif part.raw.holder is None:
                inside.append(_Frame(holder, part.raw.look))
            else:
                _add(holder, _Atom(part.raw.holder, None))
                inside.append(_Frame(_emptied(_content(part.raw.holder)), part.raw.look))

    def _without_initial(self, parts: list[Part]) -> list[Part]:
        """The first letter goes back into the drop cap."""
        for text in self._initial:
            text.text = ""
        for at, part in enumerate(parts if self._initial else ()):
            if isinstance(part, str) and (initial := _INITIAL.match(part)):
                self._initial[0].text, parts[at] = initial[0].strip(), part[initial.end() :]
            if isinstance(part, str) or part.kind.is_word:
                break
        return parts


def _is_drop_cap(element: Element) -> bool:
    """Word keeps a paragraph's large first letter in a paragraph of its own."""
    frame, following = element.find(f"{W}pPr/{W}framePr"), element.getnext()
    is_dropped = frame is not None and frame.get(f"{W}dropCap") in ("drop", "margin")
    return is_dropped and following is not None and following.tag == f"{W}p"


def _initial_of(element: Element) -> list[Element]:
    before = element.getprevious()
    return list(before.iter(f"{W}t")) if before is not None and _is_drop_cap(before) else []


def _atoms(holder: Element) -> list[_Atom]:
    bookmarks = holder.iterchildren(f"{W}bookmarkStart")
    last_edit = [mark.get(f"{W}id") for mark in bookmarks if mark.get(f"{W}name") == "_GoBack"]
    atoms = []
    for child in holder:
        run = child if child.tag == f"{W}r" else None
        for element in (child,) if run is None else run:
            name = name_of(element)
            if name == "t":
                atoms.append(_Atom(re.sub(r"[\r\n]", " ", element.text or ""), run))
            elif name in _AS_TEXT:
                atoms.append(_Atom(_AS_TEXT[name], run))
            elif name.startswith("bookmark") and element.get(f"{W}id") in last_edit:
                continue
            elif name not in _PROPERTIES + _RECOMPUTED:
                atoms.append(_Atom(element, run))
    return atoms


def _formatting(run: Element | None) -> list[tuple]:
    """Without the notes on language, which do not show."""
    properties = () if run is None else run.iterfind(f"{W}rPr//*")
    found = [(p.tag, sorted(a for a in p.items() if a[0] != f"{W}hint")) for p in properties]
    return [p for p in found if p[0] not in _NOT_SHOWN and p != (f"{W}rFonts", [])]


def _commonest(atoms: list[_Atom], styles: Styles) -> Element | None:
    lengths: Counter[str] = Counter()
    runs: dict[str, Element | None] = {}
    for content, run in atoms:
        if isinstance(content, str) and not (run is not None and styles.is_code(run)):
            lengths[key := str(_formatting(run))] += len(content)
            runs.setdefault(key, run)
    return runs[lengths.most_common(1)[0][0]] if runs else None


def _parts(atoms: list[_Atom], look: Element | None, styles: Styles) -> Iterator[Part]:
    usual = current = _formatting(look)
    end = Inline(Kind.CLOSE, _Frame(None, None), "look")
    waiting: list[Inline] = []  # those that need not end a stretch of one formatting
    for item in _with_code(_with_fields(atoms), styles):
        if isinstance(item, Inline) and item.kind not in (Kind.OPEN, Kind.CLOSE):
            waiting.append(item)
            continue
        is_text = isinstance(item, _Atom) and isinstance(item.content, str)
        new = _formatting(item.run) if isinstance(item, _Atom) and is_text else usual
        yield from [end] * (usual != current != new) + waiting
        if isinstance(item, Inline):
            yield item
        elif isinstance(item.content, str):
            if usual != new != current:
                name = "sup" if _height(new) != _height(usual) else "look"
                yield Inline(Kind.OPEN, _Frame(None, item.run), name)
                end = end._replace(name=name)
            yield item.content
        else:
            inner = _atoms(_content(item.content))
            pair = _Frame(item.content, _commonest(inner, styles))
            yield Inline(Kind.OPEN, pair, item.content)
            yield from _parts(inner, pair.look, styles)
            yield Inline(Kind.CLOSE, pair, item.content)
        current, waiting = new, []
    yield from [end] * (current != usual) + waiting


def _height(formatting: list[tuple]) -> list[tuple]:
    return [each for each in formatting if each[0] == f"{W}vertAlign"]


def _with_code(items: Iterator[_Atom | Inline], styles: Styles) -> Iterator[_Atom | Inline]:
    """Runs of code that follow each other are one word."""

    def is_code(item: _Atom | Inline) -> bool:
        is_text = isinstance(item, _Atom) and isinstance(item.content, str)
        return is_text and item.run is not None and styles.is_code(item.run)  # type: ignore[union-attr]

    for are_code, group in groupby(items, is_code):
        atoms = list(group)
        yield from [Inline(Kind.WORD, atoms, "code")] if are_code else atoms


def _with_fields(atoms: list[_Atom]) -> Iterator[_Atom | Inline]:
    """Texts, holders of further runs, and inlines. Word computes a field's text, but for a link."""
    field: list[_Atom] = []
    depth = 0
    for atom in atoms:
        name = "" if isinstance(atom.content, str) else name_of(atom.content)
        step = atom.content.get(f"{W}fldCharType") if name == "fldChar" else None  # type: ignore[union-attr]
        if field or step == "begin":
            field.append(atom)
            depth += (step == "begin") - (step == "end")
            if depth == 0:
                yield Inline(Kind.WORD, field)
            elif depth == 1 and step == "separate" and _has_own_words(field):
                yield Inline(Kind.OPEN, field, "field")
            else:
                continue
            field, depth = [], 0
        elif step == "end":
            yield Inline(Kind.CLOSE, [atom], "field")
        elif isinstance(atom.content, str) or (
            name in _AROUND_RUNS and not _is_bound(atom.content)
        ):
            yield from [atom] if name or atom.content != "" else []
        else:
            yield Inline(
                _KINDS.get(name, Kind.STANDALONE),
                [atom],
                UNSEEN if name.startswith(_RANGES) else None,
            )
    if field:
        yield Inline(Kind.STANDALONE, field)


def _has_own_words(field: list[_Atom]) -> bool:
    orders = (a.content.text or "" for a in field if not isinstance(a.content, str))
    return "".join(orders).lstrip().upper().startswith(("HYPERLINK", "TOC"))


def _is_bound(element: Element) -> bool:
    """A control whose text Word takes from elsewhere, or one with no content."""
    is_control = name_of(element) == "sdt"
    kinds = {name_of(kind) for kind in element.iterfind(f"{W}sdtPr/*")}
    bound = kinds & {"dataBinding", "date", "dropDownList", "checkbox", "citation"}
    return is_control and (bool(bound) or element.find(f"{W}sdtContent") is None)


def _content(holder: Element) -> Element:
    return next(holder.iterfind(f"{W}sdtContent"), holder)


def _emptied(holder: Element) -> Element:
    holder[:] = [child for child in holder if name_of(child) in _PROPERTIES]
    return holder


def _add(holder: Element, atom: _Atom) -> None:
    if isinstance(atom.content, str) or atom.run is not None:
        holder = etree.SubElement(holder, f"{W}r")
        holder.extend(map(deepcopy, () if atom.run is None else atom.run.iterfind(f"{W}rPr")))
    if not isinstance(atom.content, str):
        holder.append(atom.content)
        return
    for item in filter(None, re.split("([\t\u2011])", atom.content)):
        if item in "\t\u2011":
            etree.SubElement(holder, W + ("tab" if item == "\t" else "noBreakHyphen"))
        else:
            etree.SubElement(holder, f"{W}t", _PRESERVE).text = item
