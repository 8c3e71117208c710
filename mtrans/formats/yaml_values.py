"""A YAML file as a tree of values. Nothing in it is run, and no alias is followed."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from mtrans.errors import UserError
from mtrans.formats.document import Edit, Text
from mtrans.formats.keyed_values import Shape, Value

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
MERGE = "<<"
_PROPERTIES = re.compile(r"(?:[&!][^\s,\]}]*+\s*+)*+")  # an anchor and a tag
_TO_THE_DASH = re.compile(r"(?:\s|#.*|[&!]\S*)*+")
_COMMENT = re.compile(r"[ \t]*+#[^\r\n]*+")
_COMMENT_BELOW = re.compile(r"\s*\n( *)#[^\r\n]*+")
_TO_THE_COMMENT = re.compile(r"[^\r\n]*+")
_SHAPES = {"str": Shape.STRING, "null": Shape.NULL, "bool": Shape.BOOLEAN}
_MOST_EXPANDED = 10_000_000  # characters


class Parser:
    def __init__(self, text: Text) -> None:
        self._text, self._content = text, text.content
        self._anchors: dict[str, Value] = {}
        self._aliases: dict[Value, Value] = {}  # each with what it stands for
        self._events: Iterator[Any] = yaml.parse(text.content, LOADER)
        self._expanded = 0
        try:
            documents: Iterator[Any] = (e for e in self._events if isinstance(e, yaml.NodeEvent))
            roots = [self._value(event, None, event.start_mark.index) for event in documents]
        except yaml.MarkedYAMLError as error:
            at = error.problem_mark.index if error.problem_mark else 0
            text.refuse(at, f"not valid YAML ({error.problem})")
        except yaml.YAMLError as error:
            text.refuse(getattr(error, "position", 0), "not valid YAML (a control character)")
        except RecursionError:
            raise UserError(f"{text.name}: it is nested too deeply.") from None
        roots = [root for root in roots if root.start < root.end]
        if roots[1:] or (roots and roots[0].shape not in (Shape.MAP, Shape.LIST)):
            text.refuse(roots[-1].start, "a file of messages is one YAML document, of keys")
        end = len(text.content.rstrip())
        self.tree = roots[0] if roots else Value(Shape.MAP, None, end, end, end)

    def expansions(self) -> Iterator[Edit]:
        """Each alias written out, so that it can be copied to a file that lacks its anchor."""
        for holder in self.tree.walk():
            for member in holder.members:
                if member.key == MERGE:
                    own = {one.key for one in holder.members}
                    inherited = [one for one in self._members(holder) if one.key not in own]
                    yield member.lead, member.end, f"{MERGE}: {self._map(inherited)}"
                elif member in self._aliases and holder.key != MERGE:
                    yield member.start, member.end, self._inline(member)

    def _value(self, event: Any, key: str | None, lead: int) -> Value:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                self._text.refuse(start, f"not valid YAML (there is no anchor &{event.anchor})")
            value = Value(Shape.ALIAS, key, lead, start, end)
            self._aliases[value] = self._anchors[event.anchor]
            return value
        if isinstance(event, yaml.ScalarEvent):
            end = start + len(self._content[start:end].rstrip(" \t\r\n"))
            start = _end_of(_PROPERTIES, self._content, start, end)
            shape = _shape(event)
            value = Value(shape, key, lead, start, end, event.value * (shape is Shape.STRING))
        else:
            value = self._collection(event, key, lead)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _collection(self, event: Any, key: str | None, lead: int) -> Value:
        shape = Shape.MAP if isinstance(event, yaml.MappingStartEvent) else Shape.LIST
        members, done = list[Value](), event.start_mark.index
        for last in self._events:
            at = last.start_mark.index
            if isinstance(last, yaml.CollectionEndEvent):
                break
            if shape is Shape.LIST:
                at = at if event.flow_style else _end_of(_TO_THE_DASH, self._content, done, at)
                member = self._value(last, None, at)
            elif isinstance(last, yaml.ScalarEvent):
                name = last.value if last.style else last.value.removeprefix(":")  # Ruby's symbol
                member = self._value(next(self._events), name, at)
            else:
                self._text.refuse(at, "a key must be a text")
            if not event.flow_style:
                member.tail = self._after_comments(member)
            members.append(member)
            done = member.tail
        start, end = event.start_mark.index, at + 1 if event.flow_style else done
        if not event.flow_style and key is not None:  # a comment below its key is a member's
            start = _end_of(_TO_THE_COMMENT, self._content, lead, members[0].lead)
        has_commas, is_merge = bool(event.flow_style), key == MERGE
        return Value(
            shape, key, lead, start, end, "", members, has_commas=has_commas, is_unnamed=is_merge
        )

    def _after_comments(self, value: Value) -> int:
        """On its line; and those that are indented further, which a new block would take in."""
        end = _end_of(_COMMENT, self._content, value.end, len(self._content))
        column = value.lead - self._content.rfind("\n", 0, value.lead) - 1
        while (below := _COMMENT_BELOW.match(self._content, end)) and len(below[1]) > column:
            end = below.end()
        return end

    def _members(self, value: Value) -> list[Value]:
        """Of a map with those that it inherits, or of a list of maps. The first of a name wins."""
        value = self._aliases.get(value, value)
        own = [one for one in value.members if one.key not in (MERGE, None)]
        parents = (one for one in value.members if one.key in (MERGE, None))
        members: dict[str | None, Value] = {}
        for member in [*own, *(one for parent in parents for one in self._members(parent))]:
            members.setdefault(member.key, self._counted(member))
        return list(members.values())

    def _inline(self, value: Value) -> str:
        value = self._counted(self._aliases.get(value, value))
        if value.shape is Shape.MAP:
            return self._map(self._members(value))
        if value.shape is Shape.LIST:
            return f"[{', '.join(map(self._inline, value.members))}]"
        if value.shape is Shape.STRING:
            return quoted(value.string)
        return re.sub("^:", "!ruby/symbol ", self._content[value.start : value.end]) or "~"

    def _map(self, members: list[Value]) -> str:
        return "{" + ", ".join(f"{quoted(m.key or '')}: {self._inline(m)}" for m in members) + "}"

    def _counted(self, value: Value) -> Value:
        self._expanded += 100 + len(value.string)
        if self._expanded > _MOST_EXPANDED:
            self._text.refuse(value.start, "its aliases stand for too much. Write them out")
        return value


def in_flow(member: str, text: Text) -> str:
    """A member as a map or list in braces or brackets can hold it."""
    parser = Parser(text.rewritten([(0, len(text.content), member)]))
    return parser._inline(parser.tree)[1:-1]


def quoted(string: str) -> str:
    """JSON's escapes are YAML's too, but YAML has more characters that need one."""
    new = json.dumps(string, ensure_ascii=False)
    return re.sub(
        r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda c: rf"\u{ord(c[0]):04X}", new
    )


def _shape(event: Any) -> Shape:
    if event.tag:
        return Shape.STRING if event.tag == "!" or event.tag.endswith(":str") else Shape.OTHER
    if not event.style and event.value.startswith(":"):  # Ruby's symbol, which names another key
        return Shape.OTHER
    if event.value in ("Yes", "No", "On", "Off"):  # labels, which Symfony reads as such
        return Shape.STRING
    tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, event.value, event.implicit)
    return _SHAPES.get(tag.rpartition(":")[2], Shape.OTHER)


def _end_of(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    return found.end() if (found := pattern.match(text, start, end)) else start
