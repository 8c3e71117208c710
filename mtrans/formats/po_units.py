"""The units of a gettext catalogue, as text (PO) or compiled (MO)."""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polib

from mtrans.errors import UserError
from mtrans.formats.document import File, Finished
from mtrans.formats.existing import language_in
from mtrans.formats.po_entries import Catalogue, plural_forms, state_of
from mtrans.formats.reading import Reading, Unit
from mtrans.languages import Direction, is_same
from mtrans.segments.segment import Label

_MANY = 100  # a count that takes each language's most general plural


def read_po(path: Path, reading: Reading) -> Iterator[Unit]:
    file = File("", b"", Direction(reading.source, reading.target), reading.encoding or "utf-8")
    catalogue = Catalogue(file.read(path))
    lines = (catalogue.text.line_at(found.start("source")) for _, found in catalogue.entries)
    entries = zip(lines, (entry for entry, _ in catalogue.entries), strict=True)
    return _units(entries, catalogue.header, path, reading)


def read_mo(path: Path, reading: Reading) -> Iterator[Unit]:
    """It has no lines, so its entries are numbered instead."""
    content: Any = File("", b"", Direction(reading.source, reading.target)).read(path).content
    try:
        if not content.endswith(b"\0"):  # polib would take half of the last text
            raise ValueError("it does not end as one")
        catalogue = polib.mofile(content)
    except (OSError, ValueError, struct.error) as error:
        raise UserError(f"{path}: not a whole MO file ({error}).") from None
    return _units(enumerate(catalogue, 1), catalogue.metadata, path, reading)


def _units(
    entries: Iterable[tuple[int, Any]], header: dict[str, str], path: Path, reading: Reading
) -> Iterator[Unit]:
    """With no header, its language is in its path: de/LC_MESSAGES/make.mo, po/de.po, de/app.po."""
    is_installed = path.parent.name == "LC_MESSAGES"
    named = path.parent.parent.name if is_installed else language_in(path.name)
    target = header.get("Language") or named or language_in(path.parent.name) or ""
    # By custom, the messages are in English.
    is_into_english = is_same(reading.target, "en") and not is_same(reading.source, "en")
    source = header.get("X-Source-Language", "") if target else "en" * is_into_english
    units = (
        (source, target, Unit(one, other, line, state_of(entry), label))
        for line, entry in entries
        for one, other, label in pairs_of(entry, header.get("Plural-Forms", ""), reading.for_memory)
    )
    return reading.in_direction(units, path, "it is")


def label_of(entry: Any, form: int | None = None) -> Label:
    return Label("" if form is None else f"[{form}]", entry.msgctxt or "")


def pairs_of(entry: Any, rule: str, with_all_forms: bool) -> list[Finished]:
    if not entry.msgid_plural:
        return [Finished(entry.msgid, entry.msgstr, label_of(entry))]
    forms = plural_forms(rule) or plural_forms("plural=n != 1")
    wanted = [(entry.msgid, forms[1]), (entry.msgid_plural, forms[_MANY])]
    if with_all_forms and len(entry.msgstr_plural) > 2:
        wanted += [(entry.msgid_plural, form) for form in sorted(entry.msgstr_plural)]
    texts = entry.msgstr_plural
    return [Finished(own, texts.get(form, ""), label_of(entry, form)) for own, form in wanted]
