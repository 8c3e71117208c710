"""A page's front matter, in YAML or TOML. Only the fields that a reader sees are translated."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from mtrans.formats.document import Edit, Text
from mtrans.segments.page_text import PageText
from mtrans.segments.segment import Segment, out_of_reach

FRONT_MATTER = re.compile(
    r"""\s*+ (---|\+\+\+) [ \t]* (?:\r\n?+|\n)
    (?P<fields> (?: (?:\S|\s++(?=(?:\#[^\n]*+\s++)*+[\w-]++\ *[:=])) .*? [\r\n] )?? )
    (?:\1|\.\.\.) [ \t]* (?![^\r\n])""",
    re.DOTALL | re.VERBOSE,
)
# A Jekyll page names those above it by their titles.
_NAMES = "(?i:(?:sub|link|nav_?)?title|description|summary|excerpt|sidebar_label|(?:grand_)?parent)"
_FIELD = re.compile(rf"^{_NAMES} *[:=][\s>|-]*(.+)", re.MULTILINE)
_IN_TOML = re.compile(
    rf"""^(?:\[|{_NAMES} *= *("{{3}}[^"]*"{{3}}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'))""", re.MULTILINE
)


class Field(NamedTuple):
    start: int
    end: int
    segment: Segment
    is_bare: bool = False  # of quotation marks

    def edit(self) -> Edit:
        new = self.segment.written().strip()
        is_bare = self.is_bare and _yaml_value(new) == new and "\n" not in new
        return self.start, self.end, new if is_bare else json.dumps(new, ensure_ascii=False)


def fields_of(text: Text, front: re.Match[str]) -> list[Field]:
    fields, offset = front["fields"], front.start("fields")
    try:
        found = list(_toml_values(fields) if front[1] == "+++" else _yaml_values(fields))
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError):
        where = "front matter that cannot be read"
        left = (out_of_reach(value, text.place(0), where) for value in _FIELD.findall(fields))
        return [Field(0, 0, segment) for segment in left]
    return [
        Field(offset + start, offset + end, PageText([value], text.place(offset + start)), is_bare)
        for start, end, value, is_bare in found
    ]


def _yaml_values(fields: str) -> Iterator[tuple[int, int, str, bool]]:
    root = yaml.compose(fields.replace("\t", " "), yaml.SafeLoader)
    for key, node in root.value if isinstance(root, yaml.MappingNode) else ():
        start, end = node.start_mark.index, node.end_mark.index
        is_own = start >= key.end_mark.index and not fields.startswith(("&", "!"), start)
        if re.fullmatch(_NAMES, str(key.value)) and node.tag.endswith(":str") and is_own:
            yield start, start + len(fields[start:end].rstrip()), node.value, node.style is None


def _toml_values(fields: str) -> Iterator[tuple[int, int, str, bool]]:
    for found in _IN_TOML.finditer(fields):
        if not found[1]:  # a table, whose fields are not the page's own
            return
        yield *found.span(1), tomllib.loads(f"a = {found[1]}")["a"], False


def _yaml_value(text: str) -> object:
    try:
        return yaml.safe_load(f"a: {text}")["a"]
    except (yaml.YAMLError, ValueError):
        return None
