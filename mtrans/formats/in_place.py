"""A catalogue that is filled where it is holds its own sources, which people may change."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mtrans.formats import po, po_entries, xcstrings_entries, xliff
from mtrans.formats.document import File
from mtrans.formats.xcstrings_entries import FOR_REVIEW, done_in, units_in, values_of
from mtrans.formats.xliff_units import unapprove
from mtrans.formats.xml_files import parse


class Translated(NamedTuple):
    source: str
    translation: str
    entry: Any  # as its format knows it


Marking = Callable[[Sequence[Translated]], bytes]  # the file, with those marked for review


def translations_in(file: File, format: str) -> tuple[list[Translated], Marking]:
    return {"po": _of_po, "xliff": _of_xliff, "xcstrings": _of_xcstrings}[format](file)


def _of_po(file: File) -> tuple[list[Translated], Marking]:
    catalogue = po_entries.Catalogue(file)

    def marked(stale: Sequence[Translated]) -> bytes:
        text = catalogue.text
        edits = (
            edit
            for one in stale
            for edit in po.made_fuzzy(one.entry.message, one.entry.found, text)
        )
        return text.edited((a, b, new.replace("\n", text.line_end)) for a, b, new in edits)

    found = []
    for entry in catalogue.entries:
        message, texts = entry.message, po_entries.translations(entry.message)
        if any(texts):
            found.append(Translated(f"{message.msgid}\0{message.msgid_plural}", str(texts), entry))
    return found, marked


def _of_xliff(file: File) -> tuple[list[Translated], Marking]:
    root = parse(file.content, file.name)

    def marked(stale: Sequence[Translated]) -> bytes:
        for one in stale:
            unapprove(one.entry)
        return xliff.written_like(file, root)

    found = []
    for unit in root.iter("{*}trans-unit", "{*}segment"):
        sides = unit.find("{*}source"), unit.find("{*}target")
        texts = [
            "" if side is None else "".join("".join(side.itertext()).split()) for side in sides
        ]
        found += [Translated(texts[0], texts[1], sides[1])] * bool(texts[1])
    return found, marked


def _of_xcstrings(file: File) -> tuple[list[Translated], Marking]:
    catalogue = xcstrings_entries.Catalogue(file)

    def marked(stale: Sequence[Translated]) -> bytes:
        for one in stale:
            one.entry["state"] = FOR_REVIEW
        return catalogue.written(catalogue.data)

    found, (own, *others) = list[Translated](), catalogue.languages
    for key in catalogue.entries:
        source = str(sorted(values_of(unit) for _, unit in units_in(catalogue.node(key, own))))
        for label in others:
            done = done_in(catalogue.node(key, label)).values()
            found += (Translated(source, f"{label} {values_of(unit)}", unit) for unit in done)
    return found, marked
