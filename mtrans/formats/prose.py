"""Whether a file that was only found in a folder is for people to read, or for a program."""

import glob
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import regex

from mtrans.errors import UserError
from mtrans.files import open_bytes
from mtrans.formats.document import File, Text
from mtrans.formats.existing import language_in
from mtrans.formats.json_values import parse
from mtrans.formats.keyed_values import Shape, Value
from mtrans.formats.locale_names import LOCALES_FOLDER, language_of
from mtrans.formats.registry import TEXT, keyed_tree
from mtrans.languages import Direction, is_language
from mtrans.segments import grammar

# Those that may hold only names or phrases, so that their content does not tell.
_FOR_A_PROGRAM = re.compile(
    r"""(?:(?:.*[-_.])?(?:requirements|constraints)(?:[-_.](?:dev|tests?|docs|ci|prod|base))?
          |robots|CMakeLists)\.txt
      | (?:package|composer|[jt]sconfig(?:\..*)?)\.json
      | (?:mkdocs|_?config|_?toc|crowdin|docker-compose)(?:[-_.].*)?\.ya?ml
      | (?:gradle|local|application)(?:-.*)?\.properties""",
    re.VERBOSE,
)
_FOR_MESSAGES = re.compile(
    r"(?i)messages|strings|labels|texts?\b|bundle|i18n|translations|validators"
)
_FIRST_KEY = re.compile(
    rb"""\A(?:\xef\xbb\xbf)? (?:\s|\#.*+|---)*+
    ["':]? ([a-z]{2})(?:[-_]\w+)* ["']?: \s*?[\r\n\#&]""",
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
    if format in ("android", "yaml", "properties") and not _is_among_messages(path, format):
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
        elif format == "android" or (
            format in ("yaml", "properties") and not language_in(path.name)
        ):
            values = [value for value in keyed_tree(path, format).strings() if not value.is_fixed]
            votes.update(vote for value in values for vote in _votes_of_values(value))
            votes[False] += not values
    return votes[False] > votes[True]


def _is_among_messages(path: Path, format: str) -> bool:
    """Most files in these formats are settings, which have sentences too. So a sign is needed."""
    with suppress(OSError), open_bytes(path) as file:
        start = file.read(_ENOUGH).replace(b"\0", b"")
        if format == "android":
            return b"<resources" in start
        if (
            format == "yaml"
            and (root := _FIRST_KEY.search(start))
            and is_language(root[1].decode())
        ):
            return True  # as in Rails
    language = language_of(path, format)
    if any(LOCALES_FOLDER.fullmatch(folder.name) for folder in path.absolute().parents[:2]):
        return bool(language) or format == "properties"
    if format == "yaml":
        return bool(language and (path.stem == language or _FOR_MESSAGES.search(path.stem)))
    others = path.parent.glob(f"{glob.escape(path.stem)}_*.properties")
    has_translations = any(language_of(other, format) for other in others)
    return bool(language or has_translations or _FOR_MESSAGES.search(path.stem))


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
