"""A JSON file as a tree of values."""

import json
import re
from collections.abc import Iterator

from mtrans.errors import UserError
from mtrans.formats.document import Text
from mtrans.formats.keyed_values import Shape, Value, completed

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]]|[^\s,:{}\[\]"]+')
_MESSAGE_KEYS = {"message", "defaultMessage"}  # in browser extensions, Docusaurus and FormatJS
_NOTE_KEYS = {"description", "placeholders", "id"}
_DISPLAYS = ("browser", "fullscreen", "minimal-ui", "standalone")
_IN_MANIFEST = ("name", "short_name", "description", "label")  # all that it has for people
_SHAPES = {'"': Shape.STRING, "{": Shape.MAP, "[": Shape.LIST, "n": Shape.NULL}
_SHAPES |= dict.fromkeys("tf", Shape.BOOLEAN)


def parse(text: Text) -> Value:
    try:
        json.loads(text.content, parse_int=float)
        tokens = _TOKEN.finditer(text.content)
        tree = _value(next(tokens), None, tokens)
        for value in tree.strings() if _is_web_manifest(tree) else ():
            value.is_note = value.key not in _IN_MANIFEST
        return completed(tree, text)
    except json.JSONDecodeError as error:
        text.refuse(error.pos, f"not valid JSON ({error.msg})")
    except RecursionError:
        raise UserError(f"{text.name}: it is nested too deeply.") from None


def _is_web_manifest(tree: Value) -> bool:
    start, display = tree.get("start_url"), tree.get("display")
    is_app = (start and re.match(r"[./]|\S*[./]\w", start.string)) or (
        display and display.string in _DISPLAYS
    )
    return bool(is_app and (tree.get("name") or tree.get("short_name")))


def _value(first: re.Match[str], key: re.Match[str] | None, tokens: Iterator[re.Match]) -> Value:
    shape, last, members = _SHAPES.get(first[0][0], Shape.OTHER), first, []
    while shape in (Shape.MAP, Shape.LIST) and (last := next(tokens))[0] not in "}]":
        token, its_key = (next(tokens), last) if shape is Shape.MAP else (last, None)
        members.append(_value(token, its_key, tokens))
    keys = {member.key for member in members}
    if keys & _MESSAGE_KEYS and keys <= _MESSAGE_KEYS | _NOTE_KEYS:
        for member in members:
            member.is_note = member.key in _NOTE_KEYS
    if shape is Shape.LIST:
        _give_ids(members, first.string)
    name = json.loads(key[0]) if key else None
    string = json.loads(first[0]) if shape is Shape.STRING else ""
    is_note = bool(name and name.startswith(("@", "$schema")))
    span = (key or first).start(), first.start(), last.end()
    return Value(shape, name, *span, string, members, has_commas=True, is_note=is_note)


def _give_ids(items: list[Value], content: str) -> None:
    """A list's items go by position, unless each has an id that is not translated."""
    found = filter(None, (item.get("id") for item in items))
    ids = [content[id.start : id.end] for id in found if id.is_note or id.shape is not Shape.STRING]
    if len(set(ids)) == len(items):
        for item, id in zip(items, ids, strict=True):
            item.id = "id=" + id.strip('"')
