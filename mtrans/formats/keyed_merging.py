"""What an existing catalogue lacks of its source, and where that goes."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator

from mtrans.formats.document import Edit, Text
from mtrans.formats.icu_plurals import FORMS
from mtrans.formats.keyed_values import (
    Shape,
    Value,
    indentation,
    removing,
    separator,
    space_before,
)


class Merge:
    def __init__(
        self, source: Text, tree: Value, existing: Text, its_tree: Value, outdated: Container[str]
    ) -> None:
        self.found: dict[Value, Value] = {}  # for a message, what stands in its place
        self.kept: list[Value] = []  # those of them for which that stays
        self.missing: list[Value] = []  # values that are copied, with their messages translated
        self.omissions: list[Edit] = []  # from those, of what stands elsewhere
        self._source, self._existing, self._outdated = source, existing, outdated
        self._blank: list[tuple[Value, Value, Value]] = []  # with the blank, and its holder
        # By where they go, with their holder, and the member whose indentation they take.
        self._absent: dict[int, list[tuple[Value, Value, Value]]] = defaultdict(list)
        # `a.b: c` is `a: {b: c}` too, unless the source has both.
        paths = Counter(value.path for value in tree.walk())
        self._elsewhere = {
            member.path: (member, holder)
            for holder in its_tree.walk()
            for member in holder.members
            if paths[member.path] == 1 and not member.is_unnamed
        }
        self._compare(tree, its_tree, None)
        self.missing.sort(key=lambda value: value.start)

    def edits(
        self, translated: Callable[[int, int], str], fitted: Callable[[str, Value], str]
    ) -> Iterator[Edit]:
        """`translated` gives a stretch of the source, and `fitted` makes it suit its new holder."""
        for value, blank, holder in self._blank:
            new = self._indented(translated(value.lead, value.tail), value, holder, blank)
            yield blank.lead, blank.tail, fitted(new, holder)
        for position, found in self._absent.items():
            members = []
            for value, holder, beside in found:
                new = self._indented(translated(value.top, value.tail), value, holder, beside)
                new, gap = fitted(new, holder), separator(self._existing, holder, beside)
                if not holder.has_commas and space_before(self._source, value.top).count("\n") > 1:
                    gap = self._existing.line_end + gap
                members.append(new + gap if position < beside.tail else gap + new)
            yield position, position, "".join(members)

    def _compare(self, value: Value, its: Value, holder: Value | None) -> None:
        if value.is_note or not (value.string or value.members):
            return
        is_empty = its.shape in (Shape.STRING, value.shape) and not (its.string or its.members)
        if value.shape is its.shape is Shape.STRING:
            self.found[value] = its
            (self.missing if is_empty or value.path in self._outdated else self.kept).append(value)
        elif its.shape is Shape.NULL or (is_empty and (holder or its.has_commas)):
            if self._is_absent(value, is_blank=True):
                self._blank.append((value, its, holder or its))
        elif value.shape is its.shape:
            self._compare_members(value, its)
        elif value.shape is Shape.STRING:
            self.kept.append(value)
        elif its.shape is Shape.ALIAS or all(member.key in FORMS for member in value.members):
            self.kept += value.strings()  # one text may serve for all forms of a plural
        else:
            problem = f"{self._source.place(value.start)} has {value.shape.value} here"
            self._existing.refuse(its.start, f"{problem}. Make this one too, or remove it")

    def _compare_members(self, value: Value, its: Value) -> None:
        known = {member.path: member for member in its.members}
        if its.members:
            position, beside = its.members[0].top, its.members[0]
        else:  # a file with only comments
            position, beside = its.end, its
        for path, member in {member.path: member for member in value.members}.items():
            if path in known:
                self._compare(member, beside := known[path], its)
                position = beside.tail
            elif not member.is_note and self._is_absent(member):
                self._absent[position].append((member, its, beside))

    def _is_absent(self, value: Value, is_blank: bool = False) -> bool:
        """If only in part, it is copied without the rest."""
        if value.path in self._elsewhere and not is_blank:
            self._compare(value, *self._elsewhere[value.path])
            return False
        if not value.members:
            self.missing.append(value)
        elif present := [member for member in value.members if not self._is_absent(member)]:
            self.omissions += removing(self._source, value, present)
            return len(present) < len(value.members)
        return True

    def _indented(self, new: str, value: Value, holder: Value, beside: Value) -> str:
        """In proportion; but where indentation may have a meaning, all lines move alike."""
        own, wanted = indentation(self._source, value), indentation(self._existing, beside)

        def indented(found: re.Match[str]) -> str:
            if not holder.has_commas:
                spaces = wanted + found[1][len(own) :] if found[1] or found[2] else ""
            elif own and wanted:
                spaces = wanted[0] * (len(found[1]) * len(wanted) // len(own))
            else:
                spaces = found[1]
            return self._existing.line_end + spaces

        return re.sub(r"\r?\n([ \t]*)(?=(\S?))", indented, new)
