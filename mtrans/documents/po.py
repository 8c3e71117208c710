"""Gettext catalogues and templates. Only empty translations, their flags and the header change."""

import codecs
import gettext
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import polib

from mtrans.documents import directives
from mtrans.documents.document import Document, Edit, File, Text, spliced
from mtrans.documents.messages import Message
from mtrans.documents.plurals import gettext_rule
from mtrans.errors import UserError

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_BAD_LINE = re.compile(rf"^(?![ \t]*(?:#.*|(?:msg[\w\[\]]+[ \t]+)?{_STRING}\s*?|\r?)$)", re.M)
_STRINGS = rf"(?:\s*{_STRING})+"
_ENTRY = re.compile(
    rf"""(?P<comments>(?:\s*\#.*+)*+) \s*
    (?P<source>(?:msgctxt{_STRINGS}\s*)? (?P<msgid>msgid){_STRINGS} (?:\s*msgid_plural{_STRINGS})?)
    \s*(?P<msgstr>msgstr(?:\[0\])?{_STRINGS} (?:\s*msgstr\[\d+\]{_STRINGS})*)""",
    re.VERBOSE,
)
_FLAGS = re.compile(r"^[ \t]*#,.*?(?=\r?$)", re.M)
_PREVIOUS_OR_END = re.compile(r"^[ \t]*#\||\Z", re.M)
_CHARSET = re.compile(rb'"Content-Type:[^"]*?charset=(?!CHARSET)([\w-]+)')
_UNKNOWN_TO_POLIB = re.compile(r"\\\\|(?:\\(?:a|[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}))+")
_NOT_LINE_ENDS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")  # though polib would split there
_CONTROL = re.compile(r"[\0-\t\v-\x1f]")
_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]*)")
_CREDITS = ("translator-credits", "translator_credits", "Your names", "Your emails")


class _Unfinished(NamedTuple):
    entry: polib.POEntry
    found: re.Match[str]
    forms: list[str | Message]  # a text is one that it has already


def read(file: File) -> Document:
    declared = _CHARSET.search(file.content)
    text = Text(file, declared and declared[1].decode())
    catalogue = _parsed(text)
    places = list(_entries(text))
    top = next((found for found in places if re.fullmatch(r'msgid\s*""', found["source"])), None)
    header = _completed(catalogue.metadata, file)
    entries = [entry for entry in catalogue if not entry.obsolete]
    unfinished, skipped = [], 0
    for entry, found in zip(entries, (p for p in places if p is not top), strict=True):
        if entry.msgstr or (entry.msgstr_plural and all(entry.msgstr_plural.values())):
            continue
        if not entry.msgid or entry.msgid in _CREDITS:
            skipped += 1
        else:
            forms = _forms(entry, header.get("Plural-Forms", ""), text.place(found.start("msgid")))
            unfinished.append(_Unfinished(entry, found, forms))

    def write() -> bytes:
        edits = [edit for entry in unfinished for edit in _filled(entry, text)]
        if not edits:
            return file.content
        new = _field("msgstr", "".join(f"{key}: {value}\n" for key, value in header.items()))
        if top and header != catalogue.metadata:
            edits.append((*top.span("msgstr"), new))
        first = "" if top else f'msgid ""\n{new}\n\n'.replace("\n", text.line_end)
        edits = [(start, end, new.replace("\n", text.line_end)) for start, end, new in edits]
        return (first + spliced(text.content, edits)).encode()

    segments = [form for entry in unfinished for form in entry.forms if isinstance(form, Message)]
    return Document(list(segments), write, len(entries) - len(unfinished) - skipped, skipped)


def _parsed(text: Text) -> polib.POFile:
    def decoded(found: re.Match[str]) -> str:
        return polib.escape(codecs.escape_decode(found[0].encode())[0].decode(errors="replace"))

    if bad := re.search(r"\r(?!\n)", text.content):
        text.refuse(bad.start(), "a line ends in CR alone. Save the file with LF or CRLF")
    if bad := _BAD_LINE.search(text.content):  # polib lets an open quotation mark pass
        text.refuse(bad.start(), "not valid PO. A line is a comment, or ends in a quoted text")
    content = _NOT_LINE_ENDS.sub(" ", _UNKNOWN_TO_POLIB.sub(decoded, text.content))
    try:
        return polib.pofile(content + "\n", encoding="utf-8")
    except (OSError, ValueError) as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        raise UserError(f"{text.name}:{line[1] if line else 1}: not valid PO.") from None


def _entries(text: Text) -> Iterator[re.Match[str]]:
    """Where each stands, which polib does not say. Its own writer would wrap every line anew."""
    done = 0
    while found := _ENTRY.match(text.content, done):
        yield found
        done = found.end()
    if rest := re.compile(r"^[ \t]*[^#\s]", re.M).search(text.content, done):
        text.refuse(rest.start(), "not valid PO. An entry needs a msgid and then a msgstr")


def _completed(header: dict[str, str], file: File) -> dict[str, str]:
    """With what a template leaves open."""
    file.check_languages(header.get("X-Source-Language"), header.get("Language"))
    new = header | {"Language": header.get("Language") or file.target.replace("-", "_")}
    if "charset=utf-8" not in header.get("Content-Type", "").lower():
        new["Content-Type"] = "text/plain; charset=UTF-8"
    if not _counts(header.get("Plural-Forms", "")) and (rule := gettext_rule(new["Language"])):
        new["Plural-Forms"] = rule
    return new


@cache
def _counts(rule: str) -> list[list[int]]:
    """For each plural form, the small numbers that take it. Nothing, if that is no rule."""
    if not (found := _RULE.search(rule)):
        return []
    try:
        form_of = gettext.c2py(found[2].strip())
        return [[n for n in range(200) if form_of(n) == form] for form in range(int(found[1]))]
    except (ValueError, ZeroDivisionError):
        return []


def _forms(entry: polib.POEntry, rule: str, place: str) -> list[str | Message]:
    pattern = directives.for_flags(entry.flags)

    def message(source: str) -> Message:
        return Message([source.replace("''", "'") if _doubles(entry) else source], place, pattern)

    if not entry.msgid_plural:
        return [message(entry.msgid)]
    if not (counts := _counts(rule)):
        raise UserError(f"{place}: this language's plurals are unknown. Give Plural-Forms above.")
    one, many = (directives.arguments(text, pattern) for text in (entry.msgid, entry.msgid_plural))

    def source(numbers: list[int]) -> str:  # "One file" will not do for a form that 21 takes too
        is_singular = 1 in numbers and 2 not in numbers
        fits = one == many or (numbers == [1] and one < many)
        return entry.msgid if is_singular and fits else entry.msgid_plural

    return [entry.msgstr_plural.get(i) or message(source(some)) for i, some in enumerate(counts)]


def _doubles(entry: polib.POEntry) -> bool:
    """Java's formats write an apostrophe twice."""
    return "java-format" in entry.flags and "'" not in entry.msgid.replace("''", "")


def _filled(unfinished: _Unfinished, text: Text) -> Iterator[Edit]:
    entry, found, forms = unfinished
    if any(isinstance(form, Message) and form.translation is None for form in forms):
        return
    apostrophe = "''" if _doubles(entry) else "'"
    texts = [f if isinstance(f, str) else f.plain().replace("'", apostrophe) for f in forms]
    fields = (
        _field(f"msgstr[{i}]" if entry.msgid_plural else "msgstr", new)
        for i, new in enumerate(texts)
    )
    yield *found.span("msgstr"), "\n".join(fields)
    if not entry.fuzzy:
        start, end = found.start("comments"), found.start("source")
        # Comments above an obsolete entry are its own.
        start = max(start, text.content.rfind("\n#~", start, end) + 1)
        # Of several lines of flags, msgfmt heeds the last.
        if flags := list(_FLAGS.finditer(text.content, start, end)):
            yield *flags[-1].span(), flags[-1][0].replace("#,", "#, fuzzy,", 1).rstrip(", ")
        elif before := _PREVIOUS_OR_END.search(text.content, start, end):
            yield before.start(), before.start(), "#, fuzzy\n"


def _field(keyword: str, value: str) -> str:
    lines = re.findall(r"[^\n]*\n|[^\n]+", value)
    quoted = (f'"{polib.escape(line)}"' for line in (lines if len(lines) == 1 else ["", *lines]))
    return f"{keyword} " + _CONTROL.sub(lambda found: f"\\{ord(found[0]):03o}", "\n".join(quoted))
