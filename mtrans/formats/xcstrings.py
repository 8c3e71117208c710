"""Filling a language of a string catalogue. Its translations are marked for review."""

from collections.abc import Iterator
from copy import deepcopy

from mtrans.formats.document import Document, File, Unapproved
from mtrans.formats.icu_plurals import for_keys
from mtrans.formats.locale_names import on_apple
from mtrans.formats.xcstrings_entries import (
    BY_LANGUAGE,
    FOR_REVIEW,
    SET,
    Catalogue,
    Keys,
    Node,
    done_in,
    units_in,
    values_of,
)
from mtrans.segments.messages import Message
from mtrans.segments.variables import for_printf


def read(file: File) -> Document:
    source = Catalogue(file)
    file.check_languages(source.languages[0], None)
    output = Catalogue(file.existing) if file.existing else source
    language = file.direction.target
    label = output.label(language) or source.label(language) or on_apple(language)
    data, own = deepcopy(output.data), source.languages[0]
    new: list[tuple[str, Keys, Node, list[Message]]] = []
    kept, skipped, unapproved = 0, 0, list[Unapproved]()
    for key, entry in source.entries.items():
        data["strings"][key] = _merged(entry, output.entries.get(key, entry), own)
        if entry.get("shouldTranslate") is False or entry.get("extractionState") == "stale":
            skipped += 1
            continue
        place, wanted = source.text.place(source.starts[key]), source.node(key, own)
        its = data["strings"][key].get(BY_LANGUAGE, {}).get(label, {})
        if key in output.entries and _texts(output.node(key, own)) != _texts(wanted):
            for _, unit in units_in(its):  # as Xcode does when a source changes
                unit["state"] = FOR_REVIEW
        if not done_in(its):  # what is only begun may have another shape
            its.clear()
        for path, unit, old in _paired(_with_forms(wanted, language), its):
            if old is None and any(values_of(unit)):
                messages = [Message([text], place, for_printf(text)) for text in values_of(unit)]
                new.append((key, path, wanted, messages))
            elif old is not None:
                kept += 1
                pairs = zip(values_of(unit), values_of(old), strict=False)
                if old.get("state") == FOR_REVIEW:
                    unapproved += (Unapproved(place, *pair) for pair in pairs)

    def write() -> bytes:
        filled = deepcopy(data)
        for key, path, wanted, messages in new:
            node = _member(_member(filled["strings"][key], BY_LANGUAGE), label)
            _fill(node, wanted, path, messages)
        return output.text.edited([]) if filled == output.data else output.written(filled)

    segments = [message for *_, messages in new for message in messages]
    return Document(list(segments), write, kept, skipped, unapproved)


def _merged(entry: Node, existing: Node, source_language: str) -> Node:
    """The source's entry, with the translations that the output has."""
    entry = deepcopy(entry)
    for label, node in existing.get(BY_LANGUAGE, {}).items():
        if label != source_language:
            _put(_member(entry, BY_LANGUAGE), label, deepcopy(node))
    return entry


def _texts(node: Node) -> list[tuple[Keys, list[str]]]:
    return [(path, values_of(unit)) for path, unit in units_in(node)]


def _with_forms(node: Node, language: str) -> Node:
    new = {k: _with_forms(v, language) if isinstance(v, dict) else v for k, v in node.items()}
    if "other" in (forms := new.get("plural", {})):
        texts = {
            form: " ".join(t for _, ts in _texts(one) for t in ts) for form, one in forms.items()
        }
        new["plural"] = {form: forms[its] for form, its in for_keys(texts, language, True).items()}
    return new


def _paired(wanted: Node, its: Node) -> Iterator[tuple[Keys, Node, Node | None]]:
    """Each unit with its translation. People may vary a message otherwise than its source does."""
    done, paths = done_in(its), [path for path, _ in units_in(its)]
    begun = {path[:-2] or path for path in paths}  # a plain text, a plural, or a set of devices
    for path, unit in units_in(wanted):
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
    state = "new" if any(message.is_left_untranslated for message in messages) else FOR_REVIEW
    values = {"values": texts} if path[-1] == SET else {"value": texts[0]}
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
