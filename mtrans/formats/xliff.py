"""XLIFF 1.2 and 2. A new target starts as a copy of its source, so it has the same inlines."""

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

from mtrans.errors import UserError
from mtrans.formats import xliff_trados as trados
from mtrans.formats.document import Document, File, Finished, Unapproved
from mtrans.formats.existing import check_language
from mtrans.formats.icu import IcuMessage, sentence_pairs
from mtrans.formats.reading import State
from mtrans.formats.xliff_merging import merge
from mtrans.formats.xliff_units import Pair, has_marks_of, label_of, marks_in, unapprove, units_in
from mtrans.formats.xml_files import XML_LANG, Element, name_of, parse, serialised
from mtrans.formats.xml_inlines import is_in_order, parts_of, texts_of
from mtrans.segments.fragment import Inline, Part
from mtrans.segments.segment import all_or_none, check_length

_Messages = list[tuple[Pair, IcuMessage]]
_Unfinished = tuple[Element, _Messages]  # a unit's source, and its segments that are to be filled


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
    unfinished: list[_Unfinished] = []
    unapproved: list[Unapproved] = []
    finished: list[Finished] = []
    states, language = Counter[State](), file.direction.target
    for unit, source, pairs in units_in(root, base.name):
        place = places.get(unit) or f"{base.name}:{unit.sourceline}"
        states.update(pair.state for pair in pairs)
        for pair in (pair for pair in pairs if pair.state is State.UNAPPROVED):
            one, other = (list(parts_of(side)) for side in (pair.source, pair.target))
            unapproved += (Unapproved(place, *p) for p in sentence_pairs(one, other, language))
        for pair in (pair for pair in pairs if pair.state is State.FINISHED):
            texts = texts_of(pair.source, pair.target, Path(base.name), with_inlines=True)
            finished += (Finished(*both, label_of(unit)) for both in texts)
        if new := [pair for pair in pairs if pair.state is State.NEW]:
            check_length(int(source.xpath("string-length()")), place)
            messages = [(p, IcuMessage(list(parts_of(p.source)), place, language)) for p in new]
            unfinished.append((source, messages))
            for segment in (segment for _, one in messages for segment in one.segments):
                segment.label = label_of(unit)

    def write() -> bytes:
        filled = [_fill_unit(*unit, is_old, language) for unit in unfinished]
        if not any(filled) and (before is None or before == serialised(root)):
            return base.content
        for top in _tops(root):
            top.set(name := _languages(root)[1], top.get(name) or language)
        return written_like(base, root)

    segments = [s for _, messages in unfinished for _, one in messages for s in one.segments]
    kept = states[State.FINISHED] + states[State.UNAPPROVED]
    return Document(segments, write, kept, states[State.SKIPPED], unapproved, finished=finished)


def written_like(file: File, root: Element) -> bytes:
    content = serialised(root).replace(b"\n", b"\r\n" if b"\r\n" in file.content else b"\n")
    return BOM_UTF8 * file.content.startswith(BOM_UTF8) + content


def _parsed(file: File) -> Element:
    root = parse(file.content, file.name)
    if name_of(root) != "xliff":
        raise UserError(f"{file.name}:{root.sourceline}: not XLIFF, but <{name_of(root)}>.")
    for top in _tops(root):
        source, target = map(top.get, _languages(root))
        own = (each.get(XML_LANG) for each in top.iterfind(".//{*}trans-unit/{*}target"))
        file.check_languages(source, target or next(own, None))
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


def _fill_unit(source: Element, messages: _Messages, is_old: bool, language: str) -> bool:
    """Whether any of its segments has a translation. The others' marks stay as they are."""
    for _, message in messages:
        if not is_in_order(message.source, message.parts()):
            message.segments[0].refuse("the translation moved codes that may not be reordered")
    if not (done := [(pair, one) for pair, one in messages if all_or_none(one.segments)]):
        return False
    target = source.getparent().find("{*}target")
    if not has_marks_of(source, target):
        target = _new_target(source, language)
    holders = {source: target, **_all_marks(source, target)}
    for pair, message in done:
        _fill(holders[pair.source], message.parts())
        if pair.status is not None:
            trados.mark_as_draft(pair.status)
            trados.copy_locked_content(holders[pair.source], source.getparent())
    unapprove(target)
    if is_old:
        target.set("state-qualifier", "mt-suggestion")
    return True


def _all_marks(source: Element, target: Element) -> dict[Element, Element]:
    """The target's, by the source's. Those that a tool has left out are added."""
    own, found = marks_in(target), list[tuple[Element, Element]]()
    first = next(iter(own.values()), None)
    for id, mark in marks_in(source).items():
        if (its := own.get(id)) is None:
            its = _emptied(deepcopy(mark))
            if found:
                before, last = found[-1]
                its.tail, last.tail = last.tail, before.tail
                last.addnext(its)
            elif first is not None:
                first.addprevious(its)
        found.append((mark, its))
    return dict(found)


def _fill(holder: Element, parts: list[Part]) -> None:
    inside = [_emptied(holder)]
    for part in (p.raw if isinstance(p, Inline) and isinstance(p.raw, str) else p for p in parts):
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


def _new_target(source: Element, language: str) -> Element:
    unit, target = source.getparent(), deepcopy(source)
    for mark in marks_in(target).values():
        _emptied(mark)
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
    return target
