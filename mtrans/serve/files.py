"""The translation of an uploaded file."""

import re
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import webencodings
from fastapi import HTTPException

from mtrans.errors import UserError
from mtrans.formats.document import Document, File, Text
from mtrans.formats.plain_text import PlainLine
from mtrans.formats.registry import FORMATS, format_of, read_document, refuse_unless_text
from mtrans.formats.table_columns import WhichColumns
from mtrans.lines import refuse_long_lines
from mtrans.segments.segment import STAND_IN
from mtrans.serve.downloads import bare_name
from mtrans.serve.models import AUTO, Models
from mtrans.serve.requests import FileQuery, Upload
from mtrans.serve.route import Route
from mtrans.translation.filling import Filler

SUFFIXES = [".txt", *(suffix for format in FORMATS.values() for suffix in format.suffixes)]
_OPTION = re.compile(r"(?<=with |give )--(encoding|columns)\b")


def translate_upload(models: Models, query: FileQuery) -> tuple[Upload, dict[str, Any]]:
    """The translation, and what else the reply holds."""
    path = PurePath(bare_name(query.file.name))
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"{path.name}: a file's name must end in one of {' '.join(SUFFIXES)}")
    if not webencodings.lookup(query.encoding):
        raise UserError("Unknown encoding. Use a name such as cp1252 or gbk.")
    file = File(
        path.name, query.file.content, query.source, query.target, query.encoding, query.columns
    )
    source, format = query.source, format_of(path.name)
    reply: dict[str, Any] = {}
    if source == AUTO:
        guess = models.detect_source(words_of(file, format, models.codes), query.target)
        source, reply["detectedLanguage"] = guess.language, guess._asdict()
    route = models.route(source, query.target)
    if not route.translators:
        raise UserError(f"{path.name}: it is in the target language, {route.target}, already.")
    file = file._replace(source=route.source, target=route.target)
    try:
        content, untranslated = _translated(route, file, format)
    except UserError as error:
        raise _refusal(error) from None
    if untranslated:
        reply["untranslatedSegments"] = untranslated
    return Upload(f"{path.stem}.{route.target}{path.suffix}", content), reply


def words_of(file: File, format: str | None, languages: list[str]) -> str:
    """Without markup, which looks like English. What is translated may depend on the language."""
    for source in languages:
        with suppress(UserError):  # translating will name the fault
            if not format:
                return Text(file).content
            segments = read_document(file._replace(source=source), format).segments
            if segments:
                return STAND_IN.sub(" ", " ".join(segment.text for segment in segments))
    return ""


def _refusal(error: UserError) -> HTTPException:
    """The command's options are the request's fields. A client learns which one to ask for."""
    reply: dict[str, Any] = {"error": _OPTION.sub(r"the field \1", str(error))}
    if options := _OPTION.findall(str(error)):
        reply["field"] = options[-1]
    if isinstance(error, WhichColumns):
        reply["columns"] = error.labels
    return HTTPException(400, reply)


def _translated(route: Route, file: File, format: str | None) -> tuple[bytes, int]:
    """With the number of segments that are left untranslated."""
    document = read_document(file, format) if format else _as_lines(file)
    Filler(route, None).fill(document.segments)
    return document.write(), sum(segment.is_left_untranslated for segment in document.segments)


def _as_lines(file: File) -> Document:
    refuse_unless_text(file.name, file.content[:4096], file.source, file.encoding)
    text = Text(file)
    refuse_long_lines(text.content.split("\n"), file.name, 0)
    # As in `mtrans translate`, a stray CR ends no line.
    pattern = r"[^\r\n]+(?:\r+[^\r\n]+)*" if "\n" in text.content else r"[^\r]+"
    lines = {
        line.span(): PlainLine(line[0], file.name) for line in re.finditer(pattern, text.content)
    }
    return Document(
        list(lines.values()),
        lambda: text.edited((*span, line.translation or "") for span, line in lines.items()),
    )
