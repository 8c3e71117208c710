"""What an existing JSON catalogue lacks of its source, and the edits that put it in."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator

from mtrans.formats.document import Edit, Text
from mtrans.formats.json_values import Value, by_key

_KINDS = {"{": "an object", "[": "a list"}


class Merge:
    def __init__(
        self, source: Text, tree: Value, existing: Text, its_tree: Value, outdated: Container[str]
    ) -> None:
        self.found: dict[int, str] = {}  # each existing translation, by where its message starts
        self._outdated = outdated
        self.kept: list[tuple[Value, Value]] = []  # a message, and its translation
        self._source, self._existing = source, existing
        self._blank: list[tuple[Value, Value]] = []
        # By where they go, with the member whose indentation they take.
        self._absent: dict[int, list[tuple[Value, Value]]] = defaultdict(list)
        self._compare(tree, its_tree)

    @property
    def missing(self) -> list[Value]:
        absent = (pair for pairs in self._absent.values() for pair in pairs)
        return sorted((value for value, _ in (*self._blank, *absent)), key=lambda v: v.start)

    def edits(self, translated: Callable[[int, int], str]) -> Iterator[Edit]:
        """`translated` gives the source's text between two positions, with its translations."""
        for value, blank in self._blank:
            new = self._indented(translated(value.start, value.end), value, blank)
            yield blank.start, blank.end, new
        for position, pairs in self._absent.items():
            members = []
            for value, beside in pairs:
                gap = _gap(self._existing, beside) or " "
                new = self._indented(translated(value.lead, value.end), value, beside)
                members.append(f"{new},{gap}" if position == beside.lead else f",{gap}{new}")
            yield position, position, "".join(members)

    def _compare(self, value: Value, its: Value) -> None:
        if value.is_note or value.kind not in '"{[' or not (value.string or value.members):
            return
        if its.kind == "n" or (its.kind in ('"', value.kind) and not (its.string or its.members)):
            self._blank.append((value, its))
        elif value.kind == '"':
            self.found[value.start] = its.string
            is_outdated = its.kind == '"' and value.path in self._outdated
            (self._blank if is_outdated else self.kept).append((value, its))
        elif value.kind != its.kind:
            problem = f"{self._source.place(value.start)} has {_KINDS[value.kind]} here"
            self._existing.refuse(its.start, f"{problem}. Make this one too, or remove it")
        else:
            known = by_key(self._existing, its)
            position, beside = its.members[0].lead, its.members[0]
            for key, member in by_key(self._source, value).items():
                if key in known:
                    self._compare(member, beside := known[key])
                    position = beside.end
                elif not member.is_note:
                    self._absent[position].append((member, beside))

    def _indented(self, new: str, value: Value, beside: Value) -> str:
        own = _gap(self._source, value).rpartition("\n")[2]
        wanted = _gap(self._existing, beside).rpartition("\n")[2]

        def indented(found: re.Match[str]) -> str:
            width = len(found[1]) * len(wanted) // max(1, len(own))
            return self._existing.line_end + (wanted[0] * width if own and wanted else found[1])

        return re.sub(r"\r?\n([ \t]*)", indented, new)


def _gap(text: Text, value: Value) -> str:
    """The white space before it."""
    before = text.content[max(0, value.lead - 200) : value.lead]
    return before[len(before.rstrip()) :]
