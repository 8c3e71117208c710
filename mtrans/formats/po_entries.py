"""A gettext catalogue's entries: what each says, and where it stands."""

import codecs
import gettext
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import polib
import webencodings

from mtrans.errors import UserError
from mtrans.formats.document import File, Text, known_encoding
from mtrans.formats.reading import State

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_BAD_LINE = re.compile(rf"^(?![ \t]*(?:#.*|(?:msg[\w\[\]]+[ \t]+)?{_STRING}\s*?|\r?)$)", re.M)
_STRINGS = rf"(?:\s*{_STRING})+"
_MESSAGE = re.compile(rf"msgid(?:_plural)?({_STRINGS})")
_ENTRY = re.compile(
    rf"""(?P<comments>(?:\s*\#.*+)*+) \s*
    (?P<source>(?:msgctxt{_STRINGS}\s*)? (?P<msgid>msgid){_STRINGS} (?:\s*msgid_plural{_STRINGS})?)
    \s*(?P<msgstr>msgstr(?:\[0\])?{_STRINGS} (?:\s*msgstr\[\d+\]{_STRINGS})*)""",
    re.VERBOSE,
)
_CHARSET = re.compile(rb'"Content-Type:[^"]*?charset=(?!CHARSET)([\w-]+)')
_UNKNOWN_TO_POLIB = re.compile(r"\\\\|(?:\\(?:a|[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}))+")
_NOT_LINE_ENDS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")  # though polib would split there
_STICKY_FLAGS = re.compile(r"^([ \t]*#)=", re.M)  # which newer tools write beside `#,`
_BARE_COMMENT = re.compile(r"^([ \t]*#[.:,]?+)(?=[^\s|~])", re.M)  # polib needs a space after it
_CREDITS = ("translator-credits", "translator_credits", "Your names", "Your emails")
_CONTROL = re.compile(r"[\0-\t\v-\x1f]")


class Entry(NamedTuple):
    message: polib.POEntry
    found: re.Match[str]


class Catalogue:
    """Without its obsolete entries, which are comments."""

    def __init__(self, file: File) -> None:
        declared = _CHARSET.search(file.content)
        self.text = Text(file, charset := declared[1].decode() if declared else None)
        parsed = _parsed(self.text, known_encoding(charset) or webencodings.UTF8)
        places = list(_places(self.text))
        self.header: dict[str, str] = parsed.metadata
        self.top = next((p for p in places if re.fullmatch(r'msgid\s*""', p["source"])), None)
        messages = (message for message in parsed if not message.obsolete)
        others = (place for place in places if place is not self.top)
        self.entries = [Entry(*both) for both in zip(messages, others, strict=True)]


def state_of(entry: polib.POEntry) -> State:
    if not entry.msgid or entry.msgid in _CREDITS:
        return State.SKIPPED
    if not all(translations(entry)):
        return State.NEW
    return State.UNAPPROVED if "fuzzy" in getattr(entry, "flags", ()) else State.FINISHED


def translations(entry: polib.POEntry) -> list[str]:
    return [text for _, text in sorted(entry.msgstr_plural.items())] or [entry.msgstr]


@cache
def plural_forms(rule: str) -> list[int]:
    """The form that each small number takes. Nothing, for a template's `plural=EXPRESSION`."""
    with suppress(ValueError, ZeroDivisionError):
        if found := re.search(r"\bplural\s*=([^;]*)", rule):
            return list(map(gettext.c2py(found[1].strip()), range(200)))
    return []


def _parsed(text: Text, charset: webencodings.Encoding) -> polib.POFile:
    def decoded(found: re.Match[str]) -> str:
        escaped, _ = codecs.escape_decode(found[0].encode())
        try:
            return polib.escape(charset.codec_info.decode(escaped)[0])
        except UnicodeDecodeError:
            text.refuse(found.start(), f"{found[0]} is not {charset.name}, the catalogue's charset")

    for found in _MESSAGE.finditer(text.content):  # polib's time grows with its square
        text.check_length(len(found[1]) - 3 * (1 + found[1].count("\n")), found.start())
    if bad := re.search(r"\r(?!\n)", text.content):
        text.refuse(bad.start(), "a line ends in CR alone. Save the file with LF or CRLF")
    if bad := _BAD_LINE.search(text.content):  # polib lets an open quotation mark pass
        text.refuse(bad.start(), "not valid PO. A line is a comment, or ends in a quoted text")
    content = _NOT_LINE_ENDS.sub(" ", _UNKNOWN_TO_POLIB.sub(decoded, text.content))
    content = _BARE_COMMENT.sub(r"\1 ", _STICKY_FLAGS.sub(r"\1,", content))
    try:
        return polib.pofile(content + "\n", encoding="utf-8")
    except (OSError, ValueError) as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        raise UserError(f"{text.name}:{line[1] if line else 1}: not valid PO.") from None


def _places(text: Text) -> Iterator[re.Match[str]]:
    """Where each stands, which polib does not say. Its own writer would wrap every line anew."""
    done = 0
    while found := _ENTRY.match(text.content, done):
        yield found
        done = found.end()
    if rest := re.compile(r"^[ \t]*[^#\s]", re.M).search(text.content, done):
        text.refuse(rest.start(), "not valid PO. An entry needs a msgid and then a msgstr")


def field(keyword: str, value: str) -> str:
    lines = re.findall(r"[^\n]*\n|[^\n]+", value)
    quoted = (f'"{polib.escape(line)}"' for line in (lines if len(lines) == 1 else ["", *lines]))
    return f"{keyword} " + _CONTROL.sub(lambda found: f"\\{ord(found[0]):03o}", "\n".join(quoted))
