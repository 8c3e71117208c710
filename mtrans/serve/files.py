"""The translation of an uploaded file."""

import re
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import webencodings
from fastapi import HTTPException

from mtrans.errors import UserError
from mtrans.formats.document import File
from mtrans.formats.registry import DOCUMENTS, TEXT, format_of, read_document, refuse_unless_text
from mtrans.formats.table_columns import WhichColumns
from mtrans.languages import Direction
from mtrans.segments.fragment import ID
from mtrans.serve.downloads import bare_name
from mtrans.serve.models import AUTO, Models
from mtrans.serve.requests import FileQuery, Upload
from mtrans.workflows.translate_document import filled

SUFFIXES = list(DOCUMENTS)
_OPTION = re.compile(r"(?<=with |give )--(encoding|columns)\b")


def translate_upload(models: Models, query: FileQuery) -> tuple[Upload, dict[str, Any]]:
    """The translation, and what else the reply holds."""
    path = PurePath(bare_name(query.file.name))
    if path.suffix.lower() not in SUFFIXES or not (format := format_of(path.name)):
        raise UserError(f"{path.name}: a file's name must end in one of {' '.join(SUFFIXES)}")
    if not webencodings.lookup(query.encoding):
        raise UserError("Unknown encoding. Use a name such as cp1252 or gbk.")
    source, target = asked = query.source, query.target
    file = File(path.name, query.file.content, Direction(*asked), query.encoding, query.columns)
    reply: dict[str, Any] = {}
    if source == AUTO:
        guess = models.detect_source(words_of(file, format, models.codes), target)
        source, reply["detectedLanguage"] = guess.language, guess._asdict()
    source, target, _ = (route := models.route(source, target)).direction
    if not route.translators:
        raise UserError(f"{path.name}: it is in the target language, {target}, already.")
    try:
        if format == TEXT:
            refuse_unless_text(file.name, file.content[:4096], source, file.encoding)
        document = filled(route, file._replace(direction=route.direction), format)
        content = document.write()
    except UserError as error:
        raise _refusal(error) from None
    if untranslated := sum(segment.is_left_untranslated for segment in document.segments):
        reply["untranslatedSegments"] = untranslated
    return Upload(f"{path.stem}.{target}{path.suffix}", content), reply


def words_of(file: File, format: str, languages: list[str]) -> str:
    """Without markup, which looks like English. What is translated may depend on the language."""
    for source in languages:
        direction = file.direction._replace(source=source)
        with suppress(UserError):  # translating will name the fault
            if segments := read_document(file._replace(direction=direction), format).segments:
                return ID.sub(" ", " ".join(segment.source.text for segment in segments))
    return ""


def _refusal(error: UserError) -> HTTPException:
    """The command's options are the request's fields. A client learns which one to ask for."""
    reply: dict[str, Any] = {"error": _OPTION.sub(r"the field \1", str(error))}
    if options := _OPTION.findall(str(error)):
        reply["field"] = options[-1]
    if isinstance(error, WhichColumns):
        reply["columns"] = error.labels
    return HTTPException(400, reply)
