"""Termbases (TBX), of 2008 (`martif`, `termEntry`) and of 2019 (`tbx`, `conceptEntry`)."""

import re
from collections.abc import Iterator
from pathlib import Path

from mtrans.formats.reading import Reading, Unit
from mtrans.formats.xml_files import XML_LANG, Element, elements, name_of

_ENTRIES = ("termEntry", "conceptEntry", "entry")
_STATUS = re.compile("status|normativeAuthorization|termType|flags", re.IGNORECASE)
_REJECTED = re.compile("deprecated|superseded|not ?recommended|obsolete|forbidden|rejected")
_PREFERRED, _UNRATED, _ADMITTED, _NO_TARGET = range(4)


def read_tbx(path: Path, reading: Reading) -> Iterator[Unit]:
    """Each of a concept's source terms with each of its target terms, the preferred one first."""
    labels = sorted({label for entry in elements(path, *_ENTRIES) for label in _terms(entry)})
    wanted = map(str, reading.columns or (reading.source, reading.target))
    source, target = (reading.labels_for(language, labels, path) for language in wanted)
    if labels and not (source and target):
        raise reading.other_languages(path, f"its languages are {', '.join(labels)}")
    for entry in elements(path, *_ENTRIES):
        terms = _terms(entry)
        targets = next((terms[label] for label in target if label in terms), [])
        for _, term in (each for label in source for each in terms.get(label, [])):
            for rank, translation in sorted(targets, key=lambda each: each[0]):
                if rank != _NO_TARGET:
                    yield Unit(term, translation, entry.sourceline)


def _terms(entry: Element) -> dict[str, list[tuple[int, str]]]:
    """By language, each with its rank."""
    found: dict[str, list[tuple[int, str]]] = {}
    for language in entry.iter("{*}langSet", "{*}langSec"):
        own = found.setdefault(language.get(XML_LANG) or language.get("lang", ""), [])
        texts = (
            (term, " ".join("".join(term.itertext()).split())) for term in language.iter("{*}term")
        )
        own += [(_rank(term), text) for term, text in texts if text]
    return found


def _rank(term: Element) -> int:
    """A note's kind is its `type`, or else its own name."""
    group = next(term.iterancestors("{*}tig", "{*}ntig", "{*}termSec"), term.getparent())
    notes = (each for each in group.iter("{*}*") if _STATUS.search(each.get("type", name_of(each))))
    status = " ".join(note.text or "" for note in notes).lower()
    if _REJECTED.search(status):
        return _NO_TARGET
    return _PREFERRED if "preferred" in status else _ADMITTED if "admitted" in status else _UNRATED
