"""Android's resources: strings, plurals and arrays of strings.

A translation holds nothing else. For colours, styles and all that is not to be translated, Android
takes the default resources, and a copy would hide later changes to them.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self
from xml.parsers import expat

from mtrans.formats.android_text import AndroidMessage, plain_text
from mtrans.formats.document import Edit, File, Text
from mtrans.formats.existing import ANDROID_FOLDER
from mtrans.formats.icu_plurals import FORMS
from mtrans.formats.keyed import KeyedFile, Plural
from mtrans.formats.keyed_values import Shape, Value, completed, removing

_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}?encoding=["']([\w-]+)""")
_ATTRIBUTE = re.compile(r"""\s([^\s=]++)\s*=\s*("[^"]*"|'[^']*')""")
_NAME = re.compile(r"<([^\s/>]+)")
_ON_ITS_LINE = re.compile(r"[ \t]*<!--(?:(?!-->).)*+-->")
_ENTITY = re.compile(r"""<!ENTITY\s+([^\s%]+)\s+(?:"[^"]*"|'[^']*')\s*>""")
_KINDS = {"string": "", "plurals": "plurals/", "string-array": "array/", "array": "array/"}
_SHAPES = {"plurals": Shape.MAP, "string-array": Shape.LIST, "array": Shape.LIST}
_REFERENCE = re.compile(r"\s*[@?]")
# What a preference is stored under, or as. `key_backup` may well be "Backup".
_FOR_A_SETTING = re.compile(
    r"(?:^|[_./]|(?<=[a-z])(?=[A-Z]))(?i:keys?|values?|vals|ids?|codes?)(?![a-z])"
)
_SETTING = re.compile(r"[a-z0-9-][\w.:-]*|[A-Z0-9_]+|[\w-]{30,}", re.ASCII)


class AndroidFile(KeyedFile):
    def decoded(self, file: File) -> Text:
        declared = _ENCODING.match(file.content)
        return Text(file, declared[1].decode() if declared else None)

    def parse(self) -> Value:
        self._tags: dict[Value, tuple[int, int]] = {}  # where an element's content starts and ends
        self._root = self._elements()
        if self._name(self._root) != "resources":
            self.text.refuse(
                self._root.start,
                "mtrans translates no XML but Android's <resources> and XLIFF. "
                "Extract its messages into PO or XLIFF",
            )
        start, end = self._tags[self._root]
        if start == self._root.end:  # <resources/>, which has no room for more
            self.text = self.text.rewritten([(start - 2, start, ">\n</resources>")])
            return self.parse()
        end = start + len(self.text.content[start:end].rstrip())
        is_fixed = self._attributes(self._root).get("translatable") == "false"
        is_fixed |= "donottranslate" in self.file.name.lower()
        members = [self._resource(element, is_fixed) for element in self._root.members]
        return completed(Value(Shape.MAP, None, start, start, end, members=members), self.text)

    def language(self) -> str | None:
        return self._attributes(self._root).get("tools:locale")

    def message(self, value: Value, place: str) -> AndroidMessage:
        content, (start, end) = self.text.content, self._tags[value]
        tags = content[value.start : start], content[end : value.end]
        return AndroidMessage(content[start:end], tags, place)

    def literal(self, string: str, value: Value) -> str:
        return string

    def adaptations(self, existing: Self | None) -> Iterator[Edit]:
        for found in _ATTRIBUTE.finditer(self.text.content, self._root.start, self.tree.start):
            if found[1] == "tools:locale":
                yield *found.span(2), f'"{self.file.direction.target}"'
        others = [one for one in self.tree.members if one.is_fixed or not _has_text(one)]
        yield from removing(self.text, self.tree, others)

    def neighbours(self, output: Path) -> Iterable[Path]:
        folder = ANDROID_FOLDER.fullmatch(output.absolute().parent.name)
        return output.parent.glob("*.xml") if folder and folder[1] else ()

    def plurals(self) -> Iterator[Plural]:
        for holder in (one for one in self.tree.members if one.get("other")):
            yield Plural(holder, {one.key: one for one in holder.members if one.key in FORMS})

    def declarations(self, new: str) -> Iterator[Edit]:
        """Namespaces, such as xliff's, and entities."""
        source, root = self.source or self, self._root
        own = self._attributes(root)
        for name, address in source._attributes(source._root).items():
            prefix = name.removeprefix("xmlns:")
            if prefix != name and name not in own and f"{prefix}:" in new:
                yield self.tree.start - 1, self.tree.start - 1, f' {name}="{address}"'
        prologue = self.text.content[: root.start]
        known = {found[1] for found in _ENTITY.finditer(prologue)}
        entities = list(_ENTITY.finditer(source.text.content, 0, source._root.start))
        if any(found[1] not in known and f"&{found[1]};" in new for found in entities):
            lacking = "".join(found[0] for found in entities if found[1] not in known)
            if old := re.search(r"<!DOCTYPE\s+resources\s*(\[|(?=>))", prologue):
                yield old.end(), old.end(), lacking if old[1] else f" [{lacking}]"
            else:
                yield (
                    root.start,
                    root.start,
                    f"<!DOCTYPE resources [{lacking}]>{self.text.line_end}",
                )

    def _elements(self) -> Value:
        """Expat hands over each piece of markup as it is written, and expands no entity."""
        content, position, in_data = self.text.content, 0, False
        inside = [Value(Shape.OTHER, None, 0, 0, 0)]

        def take(piece: str) -> None:
            nonlocal position, in_data
            start, position = position, position + len(piece)
            in_data = piece != "]]>" if in_data else piece == "<![CDATA["
            if in_data or not re.match(r"<[^!?]", piece):
                return
            if piece[1] != "/":
                inside[-1].members.append(element := Value(Shape.OTHER, None, start, start, 0))
                inside.append(element)
                self._tags[element] = position, position
            if piece[1] == "/" or piece.endswith("/>"):
                element, comment = inside.pop(), _ON_ITS_LINE.match(content, position)
                element.end, element.tail = position, comment.end() if comment else position
                self._tags[element] = self._tags[element][0], max(start, self._tags[element][0])

        parser = expat.ParserCreate("utf-8")
        parser.DefaultHandler = take
        try:
            parser.Parse(content.encode(), True)
        except expat.ExpatError as error:
            self.text.refuse(position, f"not valid XML ({expat.ErrorString(error.code)})")
        return inside[0].members[0]

    def _resource(self, element: Value, is_fixed: bool) -> Value:
        attributes = self._attributes(element)
        kind = attributes.get("type", "") if (name := self._name(element)) == "item" else name
        product = f"/{attributes['product']}" if "product" in attributes else ""
        element.key = _KINDS.get(kind, f"{kind}/") + attributes.get("name", "") + product
        element.is_fixed = is_fixed or attributes.get("translatable") == "false"
        if kind == "string":
            self._make_string(element)
        elif kind in _SHAPES:
            element.shape, element.start = _SHAPES[kind], self._tags[element][0]
            for item in element.members:
                item.key = self._attributes(item).get("quantity")
                self._make_string(item)
        else:
            element.members = []
        if kind != "plurals" and _FOR_A_SETTING.search(element.key):
            element.is_fixed |= all(_SETTING.fullmatch(one.string) for one in element.strings())
        return element

    def _make_string(self, element: Value) -> None:
        content = self.text.content[slice(*self._tags[element])]
        element.shape = Shape.ALIAS if _REFERENCE.match(content) else Shape.STRING
        element.string, element.members = plain_text(content), []
        element.is_fixed |= self._attributes(element).get("translatable") == "false"

    def _name(self, element: Value) -> str:
        return found[1] if (found := _NAME.match(self.text.content, element.lead)) else ""

    def _attributes(self, element: Value) -> dict[str, str]:
        found = _ATTRIBUTE.findall(self.text.content, element.lead, self._tags[element][0])
        return {name: quoted[1:-1] for name, quoted in found}


def _has_text(resource: Value) -> bool:
    """An empty string or a reference is often there for a flavour or an application to replace."""
    return any(value.string for value in resource.strings())
