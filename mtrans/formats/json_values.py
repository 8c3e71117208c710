"""A JSON file as a tree of values, each with its place in the text."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from mtrans.errors import UserError
from mtrans.formats.document import Text

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]]|[^\s,:{}\[\]"]+')
_MESSAGE_KEYS = {"message", "defaultMessage"}  # in browser extensions, Docusaurus and FormatJS
_NOTE_KEYS = {"description", "placeholders", "id"}


class Value(NamedTuple):
    key: str | None  # in its object
    lead: int  # where its key starts, or else the value
    start: int
    end: int
    kind: str  # its first character
    string: str
    members: list["Value"]
    is_note: bool = False  # about a message, and so not one itself

    def strings(self, in_note: bool = False) -> Iterator[tuple["Value", bool]]:
        """All that it holds, each with whether it is part of a note."""
        if self.kind == '"':
            yield self, in_note or self.is_note
        for member in self.members:
            yield from member.strings(in_note or self.is_note)

    def get(self, key: str) -> "Value | None":
        return next((member for member in self.members if member.key == key), None)


def parse(text: Text) -> Value:
    try:
        json.loads(text.content, parse_int=float)
        tokens = _TOKEN.finditer(text.content)
        return _value(next(tokens), None, tokens)
    except json.JSONDecodeError as error:
        text.refuse(error.pos, f"not valid JSON ({error.msg})")
    except RecursionError:
        raise UserError(f"{text.name}: it is nested too deeply.") from None


def _value(first: re.Match[str], key: re.Match[str] | None, tokens: Iterator[re.Match]) -> Value:
    kind, last, members = first[0][0], first, []
    while kind in "{[" and (last := next(tokens))[0] not in "}]":
        value, its_key = (next(tokens), last) if kind == "{" else (last, None)
        members.append(_value(value, its_key, tokens))
    keys = {member.key for member in members}
    if keys & _MESSAGE_KEYS and keys <= _MESSAGE_KEYS | _NOTE_KEYS:
        members = [member._replace(is_note=member.key in _NOTE_KEYS) for member in members]
    name = json.loads(key[0]) if key else None
    string = json.loads(first[0]) if kind == '"' else ""
    is_note = bool(name and name.startswith(("@", "$schema")))
    start = first.start()
    return Value(name, (key or first).start(), start, last.end(), kind, string, members, is_note)
