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
_KEY_END = r"(?:^|[._-]|(?<=[a-z])(?=[A-Z]))(?i:{})$"
_FOR_A_NAME = re.compile(
    _KEY_END.format("href|url|src|slug|route|path|icon")
    + "|^(?:type|target|rel|locale|lang|dir|display|orientation|layout|variant|align|method)$"
)
_FOR_CLASSES = re.compile(_KEY_END.format("class(?:es|names?)?|css"))
_CLASSES = re.compile(r"[a-z][\w:/\[\].-]*+(?: -?[a-z][\w:/\[\].-]*+)*+", re.ASCII)
# Under any key: a link's target, a locale, and a class with its variant, as in `btn btn-primary`.
_CODE = re.compile(
    r"""_(?:blank|self|parent|top)
    | [a-z]{2,3} (?:[-_](?:Han[st]|Latn|Cyrl|Arab|[A-Z]{2}|419))+
    | ([a-z]++) (?:\ \1-[a-z0-9-]++)++""",
    re.VERBOSE,
)
_DISPLAYS = ("browser", "fullscreen", "minimal-ui", "standalone")
_IN_MANIFEST = ("name", "short_name", "description", "label")  # all that it has for people


class Value(NamedTuple):
    key: str | None  # in its object
    lead: int  # where its key starts, or else the value
    start: int
    end: int
    kind: str  # its first character
    string: str
    members: list["Value"]
    is_note: bool = False  # about a message, and so not one itself
    path: str = ""  # the keys down to it, as in menu.items.0

    def strings(self, in_note: bool = False) -> Iterator[tuple["Value", bool]]:
        """All that it holds, each with whether it is part of a note."""
        if self.kind == '"':
            yield self, in_note or self.is_note
        for member in self.members:
            yield from member.strings(in_note or self.is_note)

    @property
    def is_code(self) -> bool:
        """A path, a colour, or a name under a key such as `icon`. A key may spell its message."""
        key, string = self.key or "", self.string
        if self.is_its_key or string in _EITHER_OR:
            return False
        if _NAME.fullmatch(string) and (re.search("[/#]", string) or _FOR_A_NAME.search(key)):
            return True
        is_token = " " not in string or "-" in string or key in ("class", "className")
        is_class = is_token and _FOR_CLASSES.search(key) and _CLASSES.fullmatch(string)
        return bool(is_class or _CODE.fullmatch(string))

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
        tree = _with_paths(_value(next(tokens), None, tokens), text, "")
        return _as_manifest(tree) if _is_web_manifest(tree) else tree
    except json.JSONDecodeError as error:
        text.refuse(error.pos, f"not valid JSON ({error.msg})")
    except RecursionError:
        raise UserError(f"{text.name}: it is nested too deeply.") from None


def by_key(text: Text, holder: Value) -> dict[str, Value]:
    """A list's items go by position, unless each has an id that is not translated."""
    return dict(zip(_keys(text, holder), holder.members, strict=True))


def _keys(text: Text, holder: Value) -> list[str]:
    if holder.kind == "{":
        return [member.key or "" for member in holder.members]
    ids = [
        "id=" + text.content[found.start : found.end].strip('"')
        for member in holder.members
        if (found := member.get("id")) and (found.is_note or found.kind != '"')
    ]
    return ids if len(set(ids)) == len(holder.members) else [*map(str, range(len(holder.members)))]


def _with_paths(value: Value, text: Text, path: str) -> Value:
    keyed = zip(_keys(text, value), value.members, strict=True)
    members = [_with_paths(one, text, f"{path}.{key}" if path else key) for key, one in keyed]
    return value._replace(path=path, members=members)


def _is_web_manifest(tree: Value) -> bool:
    start, display = tree.get("start_url"), tree.get("display")
    is_app = (start and re.match(r"[./]|\S*[./]\w", start.string)) or (
        display and display.string in _DISPLAYS
    )
    return bool(is_app and (tree.get("name") or tree.get("short_name")))


def _as_manifest(value: Value) -> Value:
    is_note = value.kind == '"' and value.key not in _IN_MANIFEST
    return value._replace(members=list(map(_as_manifest, value.members)), is_note=is_note)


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
