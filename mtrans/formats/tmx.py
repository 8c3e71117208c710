"""Translation memories (TMX)."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mtrans.formats.reading import Reading, Unit
from mtrans.formats.xml_files import XML_LANG, Element, elements
from mtrans.formats.xml_inlines import texts_of
from mtrans.languages import Language, matching


def read_tmx(path: Path, reading: Reading) -> Iterator[Unit]:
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
            texts = texts_of(segments[chosen[0]], segments[chosen[1]], path, reading.for_memory)
            yield from (Unit(*pair, unit.sourceline) for pair in texts)
        else:
            yield Unit("", "", unit.sourceline)
    if seen and not any_pair:
        found = f"no unit has both {wanted[0]} and {wanted[1]}"
        raise reading.other_languages(path, f"{found}. Its languages are {', '.join(sorted(seen))}")


def _segments(unit: Element) -> dict[str, Element]:
    variants = ((segment.getparent(), segment) for segment in unit.iter("{*}seg"))
    return {tuv.get(XML_LANG) or tuv.get("lang", ""): segment for tuv, segment in variants}
