"""Messages in ICU's syntax: `You have {n, plural, one {# dog} other {# dogs}}.`

The words around a choice are moved into each of its branches, so that each is a whole sentence.
A plural gets the branches that the target language needs.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import prod
from typing import Any, NamedTuple

from pyicumessageformat import Parser

from mtrans.errors import UserError
from mtrans.formats import icu_plurals
from mtrans.languages import locale_of
from mtrans.segments.fragment import Fragment, Inline, Kind, Part, word
from mtrans.segments.messages import Message
from mtrans.segments.segment import Segment
from mtrans.segments.variables import arguments

_IS_ICU = re.compile(r"(?<!\{)\{\s*\w+\s*,\s*(?:plural|select|selectordinal|number|date|time)\b")
HAS_CHOICE = re.compile(r"(?<!\{)\{\s*\w+\s*,\s*(?:plural|select|selectordinal)\s*,")
_PARSER = Parser({"include_indices": True, "require_other": False, "maximum_depth": 8})
_COUNT = Inline(Kind.WORD, "#", "count")
_MOST_SENTENCES, _MOST_COMBINATIONS = 2000, 100


class _Choice(NamedTuple):
    head: str
    is_plural: bool
    branches: dict[str, Any]  # at first lists of parts and choices; then a Message or a _Choice
    number: Inline | None = None  # its # by name, which one with an offset has not


class IcuMessage:
    """A message that may be in ICU's syntax. If it is not, it is one segment."""

    def __init__(
        self, parts: Sequence[Part], place: str, language: str, is_flutter: bool = False
    ) -> None:
        self.segments: list[Segment] = []
        self.source, self._place, self._language = list(parts), place, language
        self._is_flutter = is_flutter
        # Flutter quotes only if it is told to, and then an apostrophe is written twice.
        self._has_quoting = not is_flutter or "''" in str(parts[0])
        self._is_icu = any(isinstance(part, str) and _IS_ICU.search(part) for part in parts)
        self._root = self._sentences(self._parsed() if self._is_icu else self.source)

    def parts(self) -> list[Part]:
        """In which ICU's own syntax is text again."""
        if not any(segment.is_changed for segment in self.segments):
            return self.source
        return list(self._written(self._root, in_plural=False))

    def written(self) -> str:
        """For a format whose markup is text."""
        return "".join(part if isinstance(part, str) else part.raw for part in self.parts())

    def branches(self) -> dict[tuple[str, ...], str]:
        """Each whole sentence of the source, by the forms that lead to it."""

        def under(node: Message | _Choice, forms: tuple[str, ...]) -> Iterator[Any]:
            if isinstance(node, Message):
                yield forms, str(node.source)
                return
            for form, branch in node.branches.items():
                yield from under(branch, (*forms, form))

        return dict(under(self._root, ()))

    def _parsed(self) -> list[Any]:
        source = Fragment.of(self.source)  # in which the parser takes an inline for a letter
        text = source.text if self._has_quoting else source.text.replace("'", "''")

        def nodes(tree: list[Any]) -> Iterator[Any]:
            for node in tree:
                if isinstance(node, str):
                    yield from source.with_text(node).parts()
                elif "options" in node:
                    yield self._choice(
                        node, {k: list(nodes(v)) for k, v in node["options"].items()}
                    )
                elif node.get("hash"):
                    yield "#" if self._is_flutter else _COUNT
                else:
                    yield Inline(Kind.WORD, text[node["start"] : node["end"]])

        try:
            return list(nodes(_PARSER.parse(text)))
        except SyntaxError as error:
            raise UserError(f"{self._place}: not a valid ICU message ({error}).") from None

    def _choice(self, node: dict[str, Any], branches: dict[str, list[Any]]) -> _Choice:
        offset = f" offset:{node['offset']}" if node.get("offset") else ""
        head, is_plural = f"{{{node['name']}, {node['type']},{offset}", node["type"] != "select"
        count = word("{" + node["name"] + ", number}") if is_plural and not offset else None
        if not is_plural or not (locale := locale_of(self._language)) or "other" not in branches:
            return _Choice(head, is_plural, branches, count)
        rule = locale.ordinal_form if node["type"] == "selectordinal" else locale.plural_form
        lacking = {key for key, b in branches.items() if _words(b) < _words(branches["other"])}
        if self._is_flutter:
            chosen = icu_plurals.for_flutter(list(branches), lacking, rule)
        else:
            chosen = icu_plurals.for_icu(list(branches), lacking, rule, node["offset"])
        return _Choice(head, True, {key: branches[its] for key, its in chosen.items()}, count)

    def _sentences(self, nodes: list[Any], count: Inline | None = None) -> Message | _Choice:
        """`count` says what # does, but also inside a further choice."""
        choices = [index for index, node in enumerate(nodes) if isinstance(node, _Choice)]
        is_few = len(choices) == 1 or _size(nodes) <= _MOST_COMBINATIONS
        if choices and is_few and (count or _COUNT not in nodes):
            nodes = [count if node is _COUNT else node for node in nodes]
            at = min(choices, key=lambda index: nodes[index].is_plural)  # a select goes outside
            before, choice, after = nodes[:at], nodes[at], nodes[at + 1 :]
            wholes = {
                key: self._sentences(before + branch + after, choice.number)
                for key, branch in choice.branches.items()
            }
            return choice._replace(branches=wholes)
        if len(self.segments) > _MOST_SENTENCES:
            raise UserError(f"{self._place}: an ICU message has over {_MOST_SENTENCES:,} branches.")
        parts = [
            Inline(Kind.WORD, self._sentences([node])) if isinstance(node, _Choice) else node
            for node in nodes
        ]
        self.segments.append(message := Message(parts, self._place))
        return message

    def _written(self, node: Message | _Choice, in_plural: bool) -> Iterator[Part]:
        if isinstance(node, _Choice):
            yield node.head
            for key, branch in node.branches.items():
                yield from (f" {key} {{", *self._written(branch, node.is_plural), "}")
            yield "}"
            return
        for is_text, parts in groupby(node.parts(), lambda part: isinstance(part, str)):
            if is_text:
                yield self._quoted("".join(map(str, parts)), node.source.text, in_plural)
                continue
            for code in (part for part in parts if isinstance(part, Inline)):
                if isinstance(code.raw, _Choice):
                    yield from self._written(code.raw, in_plural)
                else:
                    yield code.raw if isinstance(code.raw, str) else code

    def _quoted(self, text: str, source: str, in_plural: bool) -> str:
        if not (self._is_icu and self._has_quoting):  # if read as ICU, l'{name} would hide the name
            return text if "'{" in source else text.replace("'{", "’{")
        special = "{}#" if in_plural and not self._is_flutter else "{}"
        quoted = rf"[{special}][{special}']*"
        return re.sub(
            rf"({quoted})|'(?=[{special}'<|]|$)|(?<=')'",
            lambda found: "'" + found[0].replace("'", "''") + "'" if found[1] else "''",
            text,
        )


def _size(nodes: list[Any]) -> int:
    """How many sentences they make."""
    return prod(sum(map(_size, n.branches.values())) for n in nodes if isinstance(n, _Choice))


def _words(nodes: list[Any]) -> int:
    """How many values a branch shows, such as #, {n} or {n, number}."""

    def count(node: Any) -> int:
        if isinstance(node, _Choice):
            return max(map(_words, node.branches.values()), default=0)
        return len(arguments(node)) if isinstance(node, str) else node.kind.is_word

    return sum(map(count, nodes))


def sentence_pairs(
    source: Sequence[Part], translation: Sequence[Part], language: str
) -> list[tuple[str, str]]:
    """A message and its translation, branch by branch, as a review shows them."""
    try:
        sides = [IcuMessage(s, "", language).segments for s in (source, translation)]
    except UserError:  # what people have written is kept, whatever its syntax
        return []
    pairs = zip(*sides, strict=False)
    return [(str(one.source), str(other.source)) for one, other in pairs if one.lines]
