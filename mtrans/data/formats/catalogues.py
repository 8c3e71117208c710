"""Gettext catalogues, as text (PO) or compiled (MO)."""

import gettext
import logging
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polib

from mtrans.data.formats.reading import Reading, Record
from mtrans.errors import UserError
from mtrans.files import open_bytes
from mtrans.languages import Language, is_language
from mtrans.lines import NotInEncoding, read_text

log = logging.getLogger(__name__)

# Their translations are the translators' names.
_CREDITS = ("translator-credits", "translator_credits", "Your names", "Your emails")
_NOT_LINE_ENDS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")  # though polib would split there
_MANY = 100  # a count that takes each language's most general plural


def read_po(path: Path, reading: Reading) -> Iterator[Record]:
    with open_bytes(path) as file:
        declared = polib.detect_encoding(file.read())
    try:
        text = read_text(path, declared)
    except NotInEncoding as error:
        fix = "Save it so, or correct the charset in its header."
        raise UserError(f"{error.problem} {fix}") from None
    try:
        catalogue = polib.pofile(_NOT_LINE_ENDS.sub(" ", text) + "\n")
    except OSError as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        raise UserError(f"{path}:{line[1] if line else 1}: not valid PO.") from None
    entries = [entry for entry in catalogue if not entry.obsolete]
    done = [(max(entry.linenum or 1, 1), entry) for entry in entries if entry.translated()]
    if left_out := len(entries) - len(done):
        log.info("%s: fuzzy or untranslated entries are left out: %d.", path.name, left_out)
    return _records(done, catalogue.metadata, path, reading)


def read_mo(path: Path, reading: Reading) -> Iterator[Record]:
    """It has no lines, so its entries are numbered instead."""
    with open_bytes(path) as file:
        content: Any = file.read()
    try:
        if not content.endswith(b"\0"):  # polib would take half of the last text
            raise ValueError("it does not end as one")
        catalogue = polib.mofile(content)
    except (OSError, ValueError, struct.error) as error:
        raise UserError(f"{path}: not a whole MO file ({error}).") from None
    return _records(list(enumerate(catalogue, 1)), catalogue.metadata, path, reading)


def _records(
    entries: list[tuple[int, Any]], header: dict[str, str], path: Path, reading: Reading
) -> Iterator[Record]:
    if language := header.get("Language") or _language_in_path(path):
        backwards = reading.is_backwards(header.get("X-Source-Language", ""), language, path)
    else:  # by custom, the messages are in English
        backwards = Language.of(reading.target).code == "en" != Language.of(reading.source).code
    one, many = _plural_forms(header)
    for number, entry in entries:
        if entry.msgid_plural:
            forms = entry.msgstr_plural
            pairs = [(entry.msgid, forms.get(one)), (entry.msgid_plural, forms.get(many))]
        else:
            pairs = [(entry.msgid, entry.msgstr)]
        for message, translation in pairs:
            if translation and message not in _CREDITS:
                yield (
                    (number, translation, message) if backwards else (number, message, translation)
                )


def _language_in_path(path: Path) -> str | None:
    """As in locale/de/LC_MESSAGES/make.mo, or po/de.po."""
    if path.parent.name == "LC_MESSAGES":
        return path.parent.parent.name
    return stem if is_language(stem := path.name.partition(".")[0]) else None


def _plural_forms(header: dict[str, str]) -> tuple[int, int]:
    """Which of the forms translates the singular, and which the plural."""
    rule = re.search(r"\bplural\s*=([^;]*)", header.get("Plural-Forms", ""))
    try:
        form = gettext.c2py(rule[1].strip() if rule else "n != 1")
        return form(1), form(_MANY)
    except (ValueError, ZeroDivisionError):  # a template's `plural=EXPRESSION`
        return 0, 1
