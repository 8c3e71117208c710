"""Xcode's string catalogue, .xcstrings: one JSON file with every language of each message."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

from mtrans.formats.document import Document, File, Text, Unapproved
from mtrans.formats.icu_plurals import for_keys
from mtrans.formats.json_values import parse
from mtrans.formats.keyed_values import Shape
from mtrans.formats.reading import Reading, State, Unit
from mtrans.languages import Direction, matching
from mtrans.segments.messages import Message
from mtrans.segments.variables import for_printf

Node = dict[str, Any]  # a language's part of an entry: a text, its variations and substitutions
Keys = tuple[str, ...]  # down from there to one text
_UNIT, _SET, _BY_LANGUAGE = "stringUnit", "stringSet", "localizations"
_FOR_REVIEW = "needs_review"


class _Catalogue:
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
        used = (code for entry in self.entries.values() for code in entry.get(_BY_LANGUAGE, ()))
        self.languages = list(dict.fromkeys([str(self.data["sourceLanguage"]), *used]))

    def label(self, language: str) -> str | None:
        return next((self.languages[at] for at in matching(language, self.languages)), None)

    def node(self, key: str, label: str | None) -> Node:
        """In the source language, a message is its key unless it has a text of its own."""
        node = self.entries.get(key, {}).get(_BY_LANGUAGE, {}).get(label, {})
        return node or ({_UNIT: {"value": key}} if label == self.languages[0] else {})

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


def read(file: File) -> Document:
    source = _Catalogue(file)
    file.check_languages(source.languages[0], None)
    output = _Catalogue(file.existing) if file.existing else source
    language = file.direction.target
    label = output.label(language) or source.label(language) or language.replace("_", "-")
    data, own = deepcopy(output.data), source.languages[0]
    new: list[tuple[str, Keys, Node, list[Message]]] = []
    kept, skipped, unapproved = 0, 0, list[Unapproved]()
    for key, entry in source.entries.items():
        data["strings"][key] = _merged(entry, output.entries.get(key, entry), own)
        if entry.get("shouldTranslate") is False or entry.get("extractionState") == "stale":
            skipped += 1
            continue
        place, wanted = source.text.place(source.starts[key]), source.node(key, own)
        its = data["strings"][key].get(_BY_LANGUAGE, {}).get(label, {})
        if key in output.entries and _texts(output.node(key, own)) != _texts(wanted):
            for _, unit in _units(its):  # as Xcode does when a source changes
                unit["state"] = _FOR_REVIEW
        if not _done(its):  # what is only begun may have another shape
            its.clear()
        for path, unit, old in _paired(_with_forms(wanted, language), its):
            if old is None and any(_values(unit)):
                messages = [Message([text], place, for_printf(text)) for text in _values(unit)]
                new.append((key, path, wanted, messages))
            elif old is not None:
                kept += 1
                pairs = zip(_values(unit), _values(old), strict=False)
                if old.get("state") == _FOR_REVIEW:
                    unapproved += (Unapproved(place, *pair) for pair in pairs)

    def write() -> bytes:
        filled = deepcopy(data)
        for key, path, wanted, messages in new:
            node = _member(_member(filled["strings"][key], _BY_LANGUAGE), label)
            _fill(node, wanted, path, messages)
        return output.text.edited([]) if filled == output.data else output.written(filled)

    segments = [message for *_, messages in new for message in messages]
    return Document(list(segments), write, kept, skipped, unapproved)


def read_units(path: Path, reading: Reading) -> Iterator[Unit]:
    direction = Direction(reading.source, reading.target)
    catalogue = _Catalogue(File("", b"", direction, reading.encoding or "utf-8").read(path))
    source, target = (reading.labels_for(code, catalogue.languages, path) for code in direction[:2])
    if not (source and target):
        raise reading.other_languages(path, f"it is in {', '.join(catalogue.languages)}")
    for key, entry in catalogue.entries.items():
        line = catalogue.text.line_at(catalogue.starts[key])
        its = dict(_units(catalogue.node(key, target[0])))
        for at, unit in _units(catalogue.node(key, source[0])):
            other = its.get(at, {})
            sides = zip((source[0], target[0]), (unit, other), strict=True)
            is_open = any(
                side.get("state") in (_FOR_REVIEW, "new")
                for label, side in sides
                if label != catalogue.languages[0]
            )
            state = State.UNAPPROVED if is_open else State.FINISHED if other else State.NEW
            state = State.SKIPPED if entry.get("shouldTranslate") is False else state
            # The phrases of a set are alternatives, and need not be in the same order.
            if "value" in unit:
                yield Unit(unit["value"], other.get("value", ""), line, state)


def _is_sound(entry: Any) -> bool:
    """Whether objects and texts stand where they are looked for."""
    nodes = entry.get(_BY_LANGUAGE, {}) if isinstance(entry, dict) else None
    if not isinstance(nodes, dict) or not all(isinstance(node, dict) for node in nodes.values()):
        return False
    texts = (_values(unit) if isinstance(unit, dict) else None for _, unit in _units(nodes))
    return all(isinstance(one, list) and all(isinstance(t, str) for t in one) for one in texts)


def _merged(entry: Node, existing: Node, source_language: str) -> Node:
    """The source's entry, with the translations that the output has."""
    entry = deepcopy(entry)
    for label, node in existing.get(_BY_LANGUAGE, {}).items():
        if label != source_language:
            _put(_member(entry, _BY_LANGUAGE), label, deepcopy(node))
    return entry


def _units(node: Node) -> Iterator[tuple[Keys, Node]]:
    for key, member in node.items():
        if key in (_UNIT, _SET):
            yield (key,), member
        elif isinstance(member, dict):
            yield from (((key, *path), unit) for path, unit in _units(member))


def _values(unit: Node) -> list[str]:
    return unit.get("values", [unit.get("value", "")])


def _texts(node: Node) -> list[tuple[Keys, list[str]]]:
    return [(path, _values(unit)) for path, unit in _units(node)]


def _with_forms(node: Node, language: str) -> Node:
    new = {k: _with_forms(v, language) if isinstance(v, dict) else v for k, v in node.items()}
    if "other" in (forms := new.get("plural", {})):
        texts = {
            form: " ".join(t for _, ts in _texts(one) for t in ts) for form, one in forms.items()
        }
        new["plural"] = {form: forms[its] for form, its in for_keys(texts, language, True).items()}
    return new


def _done(node: Node) -> dict[Keys, Node]:
    units = _units(node)
    return {path: unit for path, unit in units if any(_values(unit)) and unit.get("state") != "new"}


def _paired(wanted: Node, its: Node) -> Iterator[tuple[Keys, Node, Node | None]]:
    """Each unit with its translation. People may vary a message otherwise than its source does."""
    done, paths = _done(its), [path for path, _ in _units(its)]
    begun = {path[:-2] or path for path in paths}  # a plain text, a plural, or a set of devices
    for path, unit in _units(wanted):
        is_wanted = not done or (path[:-2] or path) in begun
        yield path, unit, done.get(path, None if is_wanted else {})


def _fill(node: Node, wanted: Node, path: Keys, messages: list[Message]) -> None:
    """What is left untranslated stays `new`, which Xcode counts as missing."""
    for key in path[:-1]:
        wanted = wanted.get(key, {})
        if key not in node:  # a substitution says which argument it is for
            _put(node, key, {k: v for k, v in wanted.items() if not isinstance(v, dict)})
        node = node[key]
    texts = [message.written() for message in messages]
    state = "new" if any(message.is_left_untranslated for message in messages) else _FOR_REVIEW
    values = {"values": texts} if path[-1] == _SET else {"value": texts[0]}
    _put(node, path[-1], {"state": state} | values)


def _member(holder: Node, key: str) -> Node:
    _put(holder, key, holder.get(key, {}))
    return holder[key]


def _put(holder: Node, key: str, member: Node) -> None:
    """In its place by the alphabet, as Xcode has them."""
    later = [] if key in holder else [other for other in holder if other > key]
    holder[key] = member
    for other in later:
        holder[other] = holder.pop(other)
