"""The table of formats. Each is a module with `read(file: File) -> Document`."""

from importlib import import_module
from pathlib import PurePath
from typing import NamedTuple

from mtrans.documents.document import MAX_BYTES, Document, File
from mtrans.errors import UserError


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...]
    keeps_source: bool = False  # so the translation may replace the original


FORMATS = {
    "html": Format("html", (".html", ".htm", ".xhtml")),
}


def format_of(name: str) -> str | None:
    suffix = PurePath(name).suffix.lower()
    return next((format for format, known in FORMATS.items() if suffix in known.suffixes), None)


def read_document(file: File, format: str) -> Document:
    if len(file.content) > MAX_BYTES:
        raise UserError(f"{file.name}: a document may be at most {MAX_BYTES // 10**6} MB.")
    return import_module(f"mtrans.documents.{FORMATS[format].module}").read(file)
