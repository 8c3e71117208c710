"""What an existing catalogue lacks of its source, and where that goes."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator
from itertools import chain

from mtrans.formats.document import Edit, Text
from mtrans.formats.keyed_values import (
    BLANK_LINE,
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
        self.removed: list[str] = []  # the paths of messages that leave a list
        self._removals: list[Edit] = []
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
        # A program shows all of a list, and its items have no names but their positions.
        lists = (holder for holder in its_tree.walk() if holder.shape is Shape.LIST)
        items = (item for holder in lists for item in holder.members if item.id is None)
        self._in_lists = {value for item in items for value in item.walk()}
        self._settings = [
            {_setting(text, value) for value in root.walk() if not value.members}
            for text, root in ((source, tree), (existing, its_tree))
            if outdated
        ]
        self._compare(tree, its_tree, None)
        self.missing.sort(key=lambda value: value.start)

    def edits(
        self,
        translated: Callable[[int, int], str],
        fitted: Callable[[str, Value], str],
        has_columns: bool,
    ) -> Iterator[Edit]:
        """`translated` gives a stretch of the source, and `fitted` makes it suit its new holder."""

        def copied(start: int, value: Value, holder: Value, beside: Value) -> str:
            own = indentation(self._source, value)
            wanted = own if beside is holder else indentation(self._existing, beside)
            new = _indented(translated(start, value.tail), own, wanted, has_columns)
            return fitted(re.sub(r"\r?\n", self._existing.line_end, new), holder)

        yield from self._removals
        for value, blank, holder in self._blank:
            yield blank.lead, blank.tail, copied(value.lead, value, holder, blank)
        for position, found in self._absent.items():
            members = []
            for value, holder, beside in found:
                is_first = position < beside.tail
                new, gap = (
                    copied(value.top, value, holder, beside),
                    self._gap(value, holder, beside, is_first),
                )
                members.append(new + gap if is_first else gap + new)
            yield position, position, "".join(members)

    def _gap(self, value: Value, holder: Value, beside: Value, is_after: bool) -> str:
        """Between lines, a blank one stays."""
        gap, content = separator(self._existing, holder, beside), self._source.content
        if holder.has_commas:
            return gap
        if beside is holder:
            gap = self._existing.line_end + indentation(self._source, value)
        if is_after:
            is_apart = BLANK_LINE.match(content[value.tail : value.tail + 200].lstrip(" \t\r"))
        else:
            is_apart = BLANK_LINE.search(space_before(self._source, value.top))
        return self._existing.line_end * bool(is_apart) + gap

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
        elif its.shape is Shape.ALIAS or value.is_plural:
            self.kept += value.strings()  # one text may serve for all forms of a plural
        else:
            problem = f"{self._source.place(value.start)} has {value.shape.value} here"
            self._existing.refuse(its.start, f"{problem}. Make this one too, or remove it")

    def _compare_members(self, value: Value, its: Value) -> None:
        known = {member.path: member for member in its.members}
        paths = {member.path for member in value.members}
        extra = (one for one in its.members if one in self._in_lists and one.path not in paths)
        gone = {one: own for one in extra if (own := self._outdated_in(one))}
        if gone and len(gone) < len(its.members):
            self.removed += chain(*gone.values())
            self._removals += removing(self._existing, its, gone)
        is_other_item = its in self._in_lists and bool(self._outdated_in(its))
        if its.members:
            position, beside = its.members[0].top, its.members[0]
        else:  # a file with only comments
            position, beside = its.end, its
        for path, member in {member.path: member for member in value.members}.items():
            if path in known:
                beside, position = known[path], known[path].tail
                if is_other_item and self._is_other_setting(member, beside):
                    self._blank.append((member, beside, its))
                else:
                    self._compare(member, beside, its)
            elif not member.is_note and self._is_absent(member):
                self._absent[position].append((member, its, beside))

    def _is_other_setting(self, value: Value, its: Value) -> bool:
        """Such as an item's address, which must go with its messages when the items shift."""
        if value.is_message or value.members or its.members or value.key is None:
            return False
        own, other = _setting(self._source, value), _setting(self._existing, its)
        return own != other and (own in self._settings[1] or other in self._settings[0])

    def _outdated_in(self, value: Value) -> list[str]:
        return [string.path for string in value.strings() if string.path in self._outdated]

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


def _setting(text: Text, value: Value) -> tuple[str | None, str]:
    return value.key, value.string or text.content[value.start : value.end]


def _indented(text: str, own: str, wanted: str, has_columns: bool) -> str:
    """In proportion; but where columns have a meaning, all lines move alike."""

    def indented(found: re.Match[str]) -> str:
        if has_columns:
            return wanted + found[0][len(own) :]
        return wanted[0] * (len(found[0]) * len(wanted) // len(own)) if own and wanted else found[0]

    return re.sub(r"(?<=\n)[ \t]*+(?![\r\n])", indented, text)
