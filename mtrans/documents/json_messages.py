"""JSON message files. Each string that is a value is a message, but for notes about messages."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mtrans.documents.document import Document, Edit, File, Text
from mtrans.documents.icu import IcuMessage
from mtrans.documents.segments import Code, Kind, Part
from mtrans.errors import UserError

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_MESSAGE_KEYS = {"message", "defaultMessage"}  # in browser extensions, Docusaurus and FormatJS
_NOTE_KEYS = {"description", "placeholders", "id"}
_REFERENCE = re.compile(r"(\$t\([^()]*\)|\$\w+\$|@(?:\.\w+)?:[\w.]*\w)")  # to another message
_SURROGATE = re.compile("[\ud800-\udfff]")


def read(file: File) -> Document:
    text = Text(file)
    try:
        tree = json.loads(text.content, object_pairs_hook=tuple, parse_int=float)
        strings = list(zip(_STRING.finditer(text.content), _strings(tree, True), strict=True))
    except json.JSONDecodeError as error:
        text.refuse(error.pos, f"not valid JSON ({error.msg})")
    except RecursionError:
        raise UserError(f"{file.name}: it is nested too deeply.") from None
    values = [(found, *value) for found, value in strings if value]
    messages = {
        found.span(): IcuMessage(_parts(value), text.place(found.start()), file.target)
        for found, value, is_message in values
        if is_message
    }
    in_ascii = text.content.isascii() and "\\u" in text.content

    def edits() -> Iterator[Edit]:
        for (start, end), message in messages.items():
            if any(segment.is_changed for segment in message.segments):
                new = "".join(p if isinstance(p, str) else p.markup for p in message.parts())
                escaped = in_ascii or bool(_SURROGATE.search(new))
                yield start, end, json.dumps(new, ensure_ascii=escaped)

    segments = [segment for message in messages.values() for segment in message.segments]
    return Document(segments, lambda: text.edited(edits()), skipped=len(values) - len(messages))


def _strings(node: Any, is_message: bool) -> Iterator[tuple[str, bool] | None]:
    """In the file's order, with None for a key. An object is a tuple of pairs."""
    if isinstance(node, str):
        yield node, is_message
    elif isinstance(node, list):
        for item in node:
            yield from _strings(item, is_message)
    elif isinstance(node, tuple):
        keys = {key for key, _ in node}
        has_notes = keys & _MESSAGE_KEYS and keys <= _MESSAGE_KEYS | _NOTE_KEYS
        for key, value in node:
            is_note = key.startswith(("@", "$schema")) or (has_notes and key in _NOTE_KEYS)
            yield None
            yield from _strings(value, is_message and not is_note)


def _parts(value: str) -> list[Part]:
    return [Code(Kind.WORD, p) if odd % 2 else p for odd, p in enumerate(_REFERENCE.split(value))]
