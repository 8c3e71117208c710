"""Translation memories (TMX)."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mtrans.data.formats.markup import Element, elements, text_of
from mtrans.data.formats.reading import Reading, Record
from mtrans.languages import Language, matching

_CODES = ("bpt", "ept", "it", "ph", "ut")
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_tmx(path: Path, reading: Reading) -> Iterator[Record]:
    wanted = [str(column) for column in reading.columns or (reading.source, reading.target)]
    # Whether zh-CN may stand for zh-TW depends on what all the other units have.
    is_plain = all(Language.of(language).code == language for language in wanted)
    labels = [] if is_plain else sorted({x for u in elements(path, "tu") for x in _segments(u)})
    accepted = [set(reading.labels_for(language, labels, path)) for language in wanted]

    @cache
    def choose(offered: tuple[str, ...]) -> tuple[str, str] | None:
        sides = []
        for language, allowed in zip(wanted, accepted, strict=True):
            best_first = [offered[i] for i in matching(language, offered, or_nearest=True)]
            sides.append(next((x for x in best_first if is_plain or x in allowed), ""))
        return (sides[0], sides[1]) if all(sides) and sides[0] != sides[1] else None

    seen: set[str] = set()
    any_pair = False
    for unit in elements(path, "tu"):
        segments = _segments(unit)
        seen.update(segments)
        if chosen := choose(tuple(segments)):
            any_pair = True
            source, target = (text_of(segments[label], _CODES, path) for label in chosen)
            yield unit.sourceline, source, target
        else:
            yield unit.sourceline, "", ""
    if seen and not any_pair:
        found = f"no unit has both {wanted[0]} and {wanted[1]}"
        raise reading.other_languages(path, f"{found}. Its languages are {', '.join(sorted(seen))}")


def _segments(unit: Element) -> dict[str, Element]:
    variants = ((segment.getparent(), segment) for segment in unit.iter("{*}seg"))
    return {tuv.get(_XML_LANG) or tuv.get("lang", ""): segment for tuv, segment in variants}
