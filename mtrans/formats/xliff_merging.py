"""An existing XLIFF file gains the units that its source has and it lacks. None is dropped."""

from collections import Counter
from copy import deepcopy

from lxml import etree

from mtrans.formats.xliff_units import unapprove
from mtrans.formats.xml_files import Element, name_of

_TEXT = "./*[local-name()=$name] | ./*[local-name()='segment']/*[local-name()=$name]"
_NAMES = ("id", "resname", "name", "original", "translate")


def merge(source: Element, existing: Element, name: str) -> dict[Element, str]:
    """Changes `existing`, and gives the place in the source, `name`, of each unit or segment."""
    has_one_file = len(source.findall("{*}file")) == len(existing.findall("{*}file")) == 1
    wanted, units = _units(source, has_one_file), _units(existing, has_one_file)
    same = {key for key in units.keys() & wanted if _source(units[key]) == _source(wanted[key])}
    # Where ids are renumbered, a translation follows its source.
    moved: dict[tuple, list[Element]] = {}
    for unit in (unit for key, unit in units.items() if key not in same):
        moved.setdefault(_source(unit), []).append(unit)
    unclear = {text for text, own in moved.items() if len({_text(u, "target") for u in own}) > 1}
    still_wanted = {_source(unit) for key, unit in wanted.items() if key not in same}
    followed = {unit for text in still_wanted for unit in moved.get(text, ())}
    holders = {source: existing}
    if has_one_file:
        holders[source.findall("{*}file")[0]] = existing.findall("{*}file")[0]
    places: dict[Element, str] = {}
    for key, unit in wanted.items():
        if key in same:
            new = units[key]
        else:
            own = moved.get(_source(unit), [unit])
            new = deepcopy(own.pop(0) if own[1:] else own[0])
            for target in new.xpath(_TEXT, name="target") if _source(unit) in unclear else ():
                unapprove(target)  # nothing but their order says which is which
            new.attrib.update({name: unit.get(name) for name in _NAMES if unit.get(name)})
            if key in units:
                if units[key] not in followed:
                    _keep_as_notes(units[key], new)
                new.tail = units[key].tail
                units[key].getparent().replace(units[key], new)
            else:
                _append(_holder(unit.getparent(), holders), new)
        mine, its = (one.findall("{*}segment") or [one] for one in (new, unit))
        places |= {m: f"{name}:{i.sourceline}" for m, i in zip(mine, its, strict=False)}
    return places


def _units(root: Element, has_one_file: bool) -> dict[tuple, Element]:
    """By their file, their id, and how often that came before."""
    units, seen = {}, Counter[tuple]()
    for file in root.findall("{*}file"):
        name = None if has_one_file else file.get("id") or file.get("original")
        for unit in file.iter("{*}trans-unit", "{*}unit"):
            seen[key := (name, unit.get("id"))] += 1
            units[*key, seen[key]] = unit
    return units


def _text(unit: Element, name: str) -> str:
    texts = ("".join(element.itertext()) for element in unit.xpath(_TEXT, name=name))
    return " ".join(" ".join(texts).split())


def _source(unit: Element) -> tuple:
    """Its words and codes, however it is wrapped or segmented."""
    sources = unit.xpath(_TEXT, name="source")
    codes = (code.get("id") for source in sources for code in source.iterdescendants("*"))
    return "".join(_text(unit, "source").split()), *codes


def _keep_as_notes(old: Element, new: Element) -> None:
    """The source has changed, so the translation is out of date. It stays, as a note."""
    notes = [deepcopy(note) for note in old.findall(".//{*}note")]
    namespace = old.tag.removesuffix(name_of(old))
    if translation := _text(old, "target"):
        notes.append(etree.Element(f"{namespace}note"))
        notes[-1].text = f"Earlier: {_text(old, 'source')} = {translation}"
    known = {note.text for note in new.iter("{*}note")}
    for note in (note for note in notes if note.text not in known):
        if name_of(new) == "unit" and new.find("{*}notes") is None:
            new.insert(0, etree.Element(f"{namespace}notes"))
        _append(next(new.iterfind("{*}notes"), new), note)


def _holder(element: Element, holders: dict[Element, Element]) -> Element:
    """The existing file's own <file>, <body> or <group> for the source's. It is made if need be."""

    def label(one: Element) -> tuple:
        return name_of(one), *map(one.get, _NAMES)

    if element not in holders:
        parent = _holder(element.getparent(), holders)
        found = next(
            (one for one in parent.iterchildren("*") if label(one) == label(element)), None
        )
        if found is None:
            _append(parent, found := etree.Element(element.tag, element.attrib))
        holders[element] = found
    return holders[element]


def _append(parent: Element, child: Element) -> None:
    """Indented as the first child is."""
    child.tail = parent[-1].tail if len(parent) else parent.text
    if len(parent):
        parent[-1].tail = parent.text
    parent.append(child)
