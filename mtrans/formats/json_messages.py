"""JSON message files. Each string that is a value is a message, but for notes about messages."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

from mtrans.files import plain_suffix
from mtrans.formats.document import Document, Edit, File, Keyed, Text, Unapproved, spliced
from mtrans.formats.existing import check_language
from mtrans.formats.icu import IcuMessage, sentence_pairs
from mtrans.formats.json_merging import Merge
from mtrans.formats.json_values import Value, parse
from mtrans.segments.segment import Segment

_SURROGATE = re.compile("[\ud800-\udfff]")
_LOCALE = "@@locale"  # where ARB states its language


class _Messages:
    """Those in some values of a file, and the edits that put their translations in."""

    def __init__(self, file: File, text: Text, values: list[Value], is_flutter: bool) -> None:
        strings = [string for value in values for string in value.strings()]
        for value in (value for value, is_note in strings if not is_note):
            text.check_length(len(value.string), value.start)
        language = file.direction.target
        self._messages = [
            (value, IcuMessage([value.string], text.place(value.start), language, is_flutter))
            for value, is_note in strings
            if not is_note and not value.is_code
        ]
        self._locales = [value for value, _ in strings if value.key == _LOCALE]
        self._language = json.dumps(language.replace("-", "_"))
        self.skipped = len(strings) - len(self._messages)
        self.segments: list[Segment] = [s for _, one in self._messages for s in one.segments]

    def keyed(self, text: Text, tree: Value, found: dict[int, str]) -> list[Keyed]:
        own = {value.start: message.segments for value, message in self._messages}
        return [
            Keyed(v.path, text.place(v.start), v.string, found.get(v.start), own.get(v.start, ()))
            for v, is_note in tree.strings()
            if not is_note and not v.is_code
        ]

    def edits(self, in_ascii: bool) -> Iterator[Edit]:
        yield from ((value.start, value.end, self._language) for value in self._locales)
        for value, message in self._messages:
            if any(segment.is_changed for segment in message.segments):
                new = message.written()
                escaped = in_ascii or bool(_SURROGATE.search(new))
                yield value.start, value.end, json.dumps(new, ensure_ascii=escaped)


def read(file: File) -> Document:
    tree = parse(text := Text(file))
    file.check_languages(_locale(tree), None)
    if file.existing:
        return _merged(file, text, tree, Text(file.existing))
    messages = _Messages(file, text, [tree], _is_arb(file, tree))

    def write() -> bytes:
        return text.edited(messages.edits(_is_escaped(text)))

    keyed = messages.keyed(text, tree, {})
    return Document(messages.segments, write, skipped=messages.skipped, keyed=keyed)


def _merged(file: File, text: Text, tree: Value, existing: Text) -> Document:
    its_tree = parse(existing)
    sources = {value.string for value, _ in tree.strings()}
    own = (v.string for v, is_note in its_tree.strings() if not is_note and v.string not in sources)
    check_language(file, _locale(its_tree), (("", string) for string in own))
    merge = Merge(text, tree, existing, its_tree, file.outdated)
    messages = _Messages(file, text, merge.missing, is_arb := _is_arb(file, tree))
    # --encoding may be the source's alone, and escapes are right in any.
    in_ascii = _is_escaped(existing) or file.encoding != "utf-8"

    def write() -> bytes:
        edits = sorted(messages.edits(in_ascii))

        def translated(start: int, end: int) -> str:
            inside = edits[bisect_left(edits, (start,)) : bisect_left(edits, (end,))]
            new = spliced(text.content, inside, start, end)
            return re.sub(r"[^\0-~]", lambda c: json.dumps(c[0])[1:-1], new) if in_ascii else new

        return existing.edited(merge.edits(translated))

    unapproved = [
        Unapproved(text.place(value.start), *pair, is_marked=False)
        for value, its in merge.kept
        for pair in sentence_pairs([value.string], [its.string], file.direction.target, is_arb)
    ]
    keyed = messages.keyed(text, tree, merge.found)
    return Document(messages.segments, write, len(merge.kept), messages.skipped, unapproved, keyed)


def _is_arb(file: File, tree: Value) -> bool:
    """By its name; or by `@@locale`, or a message's `@key`."""
    keys = {member.key for member in tree.members}
    has_notes = _LOCALE in keys or any(f"@{key}" in keys for key in keys)
    return has_notes or plain_suffix(Path(file.name)) == ".arb"


def _locale(tree: Value) -> str | None:
    return found.string if (found := tree.get(_LOCALE)) else None


def _is_escaped(text: Text) -> bool:
    return text.content.isascii() and "\\u" in text.content
