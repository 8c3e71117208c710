"""Xcode's string catalogue, .xcstrings: one JSON file with every language of each message."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mtrans.formats.document import File, Text
from mtrans.formats.json_values import parse
from mtrans.formats.keyed_values import Shape
from mtrans.formats.locale_names import is_same_locale

Node = dict[str, Any]  # a language's part of an entry: a text, its variations and substitutions
Keys = tuple[str, ...]  # down from there to one text
UNIT, SET, BY_LANGUAGE = "stringUnit", "stringSet", "localizations"
FOR_REVIEW = "needs_review"


class Catalogue:
    def __init__(self, file: File) -> None:
        self.text = Text(file)
        strings = parse(self.text).get("strings")
        self.data: Node = json.loads(self.text.content)
        if not (strings and strings.shape is Shape.MAP and self.data.get("sourceLanguage")):
            self.text.refuse(0, 'a string catalogue has a "sourceLanguage" and "strings"')
        self.entries: dict[str, Node] = self.data["strings"]
        self.starts = {entry.key: entry.lead for entry in strings.members}
        for key in (key for key, entry in self.entries.items() if not _is_sound(entry)):
            self.text.refuse(self.starts[key], "not an entry as Xcode writes one")
        used = (code for entry in self.entries.values() for code in entry.get(BY_LANGUAGE, ()))
        self.languages, stated = list(dict.fromkeys(used)), str(self.data["sourceLanguage"])
        self.languages = list(dict.fromkeys([self.label(stated) or stated, *self.languages]))

    def label(self, language: str) -> str | None:
        same = [label for label in self.languages if is_same_locale(label, language)]
        return language if language in same else next(iter(same), None)

    def node(self, key: str, label: str | None) -> Node:
        """In the source language, a message is its key unless it has a text of its own."""
        node = self.entries.get(key, {}).get(BY_LANGUAGE, {}).get(label, {})
        return node or ({UNIT: {"value": key}} if label == self.languages[0] else {})

    def written(self, data: Node) -> bytes:
        """In its own layout. Xcode's has a space before a colon, and a line in an empty object."""
        content = self.text.content
        indent = found[1] if (found := re.search(r"\n([ \t]+)", content)) else None
        colon = found[1] if (found := re.search(r'"strings"(\s*:\s*)', content)) else ": "
        new = json.dumps(data, ensure_ascii=False, indent=indent, separators=(",", colon))
        if colon == " : ":
            new = re.sub(r"(?m)^(([ \t]*+).*\{)(\},?)$", r"\1\n\n\2\3", new)
        new = new.replace("\n", self.text.line_end).encode(errors="backslashreplace").decode()
        return self.text.edited([(0, len(content.rstrip()), new)])


def _is_sound(entry: Any) -> bool:
    """Whether objects and texts stand where they are looked for."""
    nodes = entry.get(BY_LANGUAGE, {}) if isinstance(entry, dict) else None
    if not isinstance(nodes, dict) or not all(isinstance(node, dict) for node in nodes.values()):
        return False
    texts = (values_of(unit) if isinstance(unit, dict) else None for _, unit in units_in(nodes))
    return all(isinstance(one, list) and all(isinstance(t, str) for t in one) for one in texts)


def units_in(node: Node) -> Iterator[tuple[Keys, Node]]:
    for key, member in node.items():
        if key in (UNIT, SET):
            yield (key,), member
        elif isinstance(member, dict):
            yield from (((key, *path), unit) for path, unit in units_in(member))


def done_in(node: Node) -> dict[Keys, Node]:
    units = units_in(node)
    return {
        path: unit for path, unit in units if any(values_of(unit)) and unit.get("state") != "new"
    }


def values_of(unit: Node) -> list[str]:
    return unit.get("values", [unit.get("value", "")])
