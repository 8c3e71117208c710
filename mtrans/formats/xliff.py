"""XLIFF 1.2 and 2. A new target starts as a copy of its source, so it has the same inlines."""

from collections.abc import Iterator
from copy import deepcopy

from mtrans.errors import UserError
from mtrans.formats.document import Document, File, Unapproved
from mtrans.formats.existing import check_language
from mtrans.formats.icu import IcuMessage, sentence_pairs
from mtrans.formats.reading import State
from mtrans.formats.xliff_merging import merge
from mtrans.formats.xliff_units import units_in
from mtrans.formats.xml_files import XML_LANG, Element, name_of, parse, serialised
from mtrans.formats.xml_inlines import parts_of
from mtrans.segments.fragment import Part
from mtrans.segments.segment import all_or_none, check_length

_Messages = list[tuple[Element, IcuMessage]]  # a new target, or each sentence that is marked in it


def read(file: File) -> Document:
    root = _parsed(file)
    is_old, base = _is_old(root), file.existing or file
    before, places = None, {}
    if file.existing:
        source_root, root = root, _parsed(base)
        if _is_old(root) != is_old:
            raise UserError(f"{base.name} and {file.name} are in different versions of XLIFF.")
        stated = (top.get(_languages(root)[1]) for top in _tops(root))
        check_language(file, next(filter(None, stated), None), _pairs(root))
        before = serialised(root)
        places = merge(source_root, root, file.name)
    unfinished: list[tuple[Element, Element, _Messages]] = []
    unapproved: list[Unapproved] = []
    kept = skipped = 0
    for unit, source, state in units_in(root, base.name):
        place = places.get(unit) or f"{base.name}:{unit.sourceline}"
        if state is State.SKIPPED:
            skipped += 1
        elif state is not State.NEW:
            kept += 1
            if state is State.UNAPPROVED:
                unapproved += _unapproved(unit, source, place, file.direction.target)
        else:
            check_length(int(source.xpath("string-length()")), place)
            target = deepcopy(source)
            holders = _holders(target)
            messages = [
                (h, IcuMessage(list(parts_of(h)), place, file.direction.target)) for h in holders
            ]
            unfinished.append((source, target, messages))

    def write() -> bytes:
        done = [
            (source, target, messages)
            for source, target, messages in unfinished
            if all_or_none([s for _, message in messages for s in message.segments])
        ]
        for source, target, messages in done:
            for holder, message in messages:
                _fill(holder, message.parts())
            _add_target(source, target, is_old, file.direction.target)
        if not done and (before is None or before == serialised(root)):
            return base.content
        for top in _tops(root):
            top.set(name := _languages(root)[1], top.get(name) or file.direction.target)
        return serialised(root).replace(b"\n", b"\r\n" if b"\r\n" in base.content else b"\n")

    segments = [
        s for *_, messages in unfinished for _, message in messages for s in message.segments
    ]
    return Document(segments, write, kept, skipped, unapproved)


def _parsed(file: File) -> Element:
    root = parse(file.content, file.name)
    if name_of(root) != "xliff":
        raise UserError(f"{file.name}:{root.sourceline}: not XLIFF, but <{name_of(root)}>.")
    for top in _tops(root):
        file.check_languages(*map(top.get, _languages(root)))
    return root


def _is_old(root: Element) -> bool:
    return not root.get("version", "").startswith("2")


def _tops(root: Element) -> list[Element]:
    """The elements that state the languages."""
    return root.findall("{*}file") if _is_old(root) else [root]


def _languages(root: Element) -> tuple[str, str]:
    return ("source-language", "target-language") if _is_old(root) else ("srcLang", "trgLang")


def _pairs(root: Element) -> Iterator[tuple[str, str]]:
    for unit in root.iter("{*}trans-unit", "{*}segment"):
        yield unit.findtext("{*}source", ""), unit.findtext("{*}target", "")


def _unapproved(unit: Element, source: Element, place: str, language: str) -> list[Unapproved]:
    holders = zip(_holders(source), _holders(unit.find("{*}target")), strict=False)
    return [
        Unapproved(place, *pair)
        for one, other in holders
        for pair in sentence_pairs(list(parts_of(one)), list(parts_of(other)), language)
    ]


def _holders(text: Element) -> list[Element]:
    return text.findall(".//{*}mrk[@mtype='seg']") or [text]


def _fill(holder: Element, parts: list[Part]) -> None:
    inside = [_emptied(holder)]
    for part in parts:
        if isinstance(part, str) and len(inside[-1]):
            inside[-1][-1].tail = (inside[-1][-1].tail or "") + part
        elif isinstance(part, str):
            inside[-1].text = (inside[-1].text or "") + part
        elif part.raw == ():
            inside.pop()
        else:
            is_entered = isinstance(part.raw, tuple)
            element = deepcopy(part.raw[0] if is_entered else part.raw)
            element.tail = None
            inside[-1].append(element)
            inside += [_emptied(element)] if is_entered else []


def _emptied(element: Element) -> Element:
    element.text, element[:] = None, []
    return element


def _add_target(source: Element, target: Element, is_old: bool, language: str) -> None:
    unit = source.getparent()
    target.tag = source.tag.removesuffix(name_of(source)) + "target"
    if target.get(XML_LANG):
        target.set(XML_LANG, language)
    if (old := unit.find("{*}target")) is None:
        indent = (unit.text if source.getprevious() is None else source.getprevious().tail) or ""
        target.tail, source.tail = source.tail, indent
        unit.insert(unit.index(source) + 1, target)
    else:
        target.attrib.update(old.attrib)
        target.tail = old.tail
        unit.replace(old, target)
    if is_old:
        target.attrib.update(
            {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
        )
        unit.attrib.pop("approved", None)
    else:  # its states are initial, translated, reviewed and final
        unit.attrib.update({"state": "translated", "subState": "mtrans:needs-review"})
