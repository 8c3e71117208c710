"""Whether a file that was only found in a folder is for people to read, or for a program."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import regex

from mtrans.errors import UserError
from mtrans.files import open_bytes
from mtrans.formats.document import File, Text
from mtrans.formats.json_values import parse
from mtrans.formats.keyed_values import Shape, Value
from mtrans.formats.registry import TEXT
from mtrans.languages import Direction
from mtrans.segments import grammar

# Those that may hold only names or phrases, so that their content does not tell.
_FOR_A_PROGRAM = re.compile(
    r"""(?:(?:.*[-_.])?(?:requirements|constraints)(?:[-_.](?:dev|tests?|docs|ci|prod|base))?
          |robots|CMakeLists)\.txt
      | (?:package|composer|[jt]sconfig(?:\..*)?)\.json""",
    re.VERBOSE,
)
_WORD = r"[\p{L}\p{M}'’]++"
_PHRASE = regex.compile(
    rf"(?<![^\s\p{{Ps}}\p{{Pi}}\"]){_WORD}[,;]? {_WORD}(?![^\s\p{{P}}]|[-_./]\w)"
)
_LABEL = regex.compile(r"\p{Lu}[\p{L}\p{M}'’-]*+[.!?:…]*|.*?[\p{L}--\p{ASCII}].*", regex.V1)
_BARE = regex.compile(r"\p{L}[\p{L}'’-]*+[.!?:…]*")
_SETTING = regex.compile(r"[\w.\[\],-]++ ?(?:[=<>~!]=?|: ?[/*\d]|: ?\w+://|\(\S)|-+\w|.*&&")
_VERSION = re.compile(r"[\^~>=v]*\d+(?:\.\d+)+\S*")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_ENOUGH = 20_000  # bytes of a text, and characters of a line


def is_for_a_program(path: Path, format: str) -> bool:
    """By whether more of its lines or values are code than prose. In doubt, its reader decides."""
    if _FOR_A_PROGRAM.fullmatch(path.name):
        return True
    votes = Counter[bool | None]()
    with suppress(UserError, OSError):
        if format == TEXT:
            votes.update(_votes_of_lines(path))
        elif format == "json":
            tree = parse(Text(File("", b"", Direction("", "")).read(path)))
            if _is_manifest_or_schema(tree):
                return True
            votes.update(_votes_of_values(tree))
    return votes[False] > votes[True]


def _is_manifest_or_schema(tree: Value) -> bool:
    """These describe themselves in sentences."""
    version, schema = tree.get("version"), tree.get("$schema")
    is_manifest = tree.get("name") and version and _VERSION.fullmatch(version.string)
    return bool(is_manifest or (schema and "json-schema.org" in schema.string))


def _votes_of_lines(path: Path) -> Iterator[bool | None]:
    with open_bytes(path) as file:
        start = file.read(_ENOUGH)
    if b"\0" not in start:  # as in UTF-16
        text = start.decode("utf-8-sig", "replace").replace("\ufffd", "é")  # in any encoding
        lines = [line.strip() for line in _COMMENT.sub("", text).splitlines() if line.strip()]
        yield from (_is_prose(line, bare=False if lines[1:] else None) for line in lines)


def _votes_of_values(value: Value) -> Iterator[bool | None]:
    if value.is_note:
        return
    if value.shape is Shape.STRING:
        yield False if value.is_code else _is_prose(value.string, bare=value.is_its_key or None)
    elif value.shape is Shape.BOOLEAN:
        yield False
    for member in value.members:
        yield from _votes_of_values(member)


def _is_prose(text: str, bare: bool | None) -> bool | None:
    """None if it might be either. `bare` is the answer for a word in lower case."""
    text = text[:_ENOUGH]
    if _SETTING.match(text) and not _PHRASE.search(grammar.blanked(text).partition("(")[0]):
        return False
    if _PHRASE.search(grammar.blanked(text)) or _LABEL.fullmatch(text):
        return True
    if _BARE.fullmatch(text):
        return bare
    is_token = not re.search("[ <]", text) and not grammar.VARIABLE.search(text)
    return (
        False if is_token and (_VERSION.fullmatch(text) or regex.search(r"\p{L}", text)) else None
    )
