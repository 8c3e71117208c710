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
_NAME = re.compile(r"[a-z0-9/][a-z0-9_./#?=&:-]*|#[0-9a-fA-F]{3,8}")
_EITHER_OR = ("and/or", "on/off", "yes/no", "true/false", "read/write", "he/she", "his/her", "n/a")
_FOR_A_NAME = re.compile(
    r"(?:^|[._-]|(?<=[a-z])(?=[A-Z]))(?i:href|url|src|slug|route|path|icon|class(?:name)?)$"
)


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

    @property
    def is_code(self) -> bool:
        """A path, a colour, or a name under a key such as `icon`. A key may spell its message."""
        if not _NAME.fullmatch(self.string) or self.is_its_key or self.string in _EITHER_OR:
            return False
        is_kind = self.key == "type"  # as in {"type": "generated-index"}
        return is_kind or bool(re.search("[/#]", self.string) or _FOR_A_NAME.search(self.key or ""))

    @property
    def is_its_key(self) -> bool:
        key, string = (re.sub(r"[\W_]", "", text).lower() for text in (self.key or "", self.string))
        return key.endswith(string)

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
