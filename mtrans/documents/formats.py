"""The table of formats. Each is a module with `read(file: File) -> Document`."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import PurePath
from typing import AnyStr, NamedTuple

from mtrans.documents.document import MAX_BYTES, Document, File
from mtrans.documents.segments import Line
from mtrans.errors import UserError


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...]
    keeps_source: bool = False  # so the translation may replace the original


FORMATS = {
    "html": Format("html", (".html", ".htm", ".xhtml")),
}
Translate = Callable[[list[Line]], Sequence[str]]


def format_of(name: str) -> str | None:
    suffix = PurePath(name).suffix.lower()
    return next((format for format, known in FORMATS.items() if suffix in known.suffixes), None)


def read_document(file: File, format: str) -> Document:
    if len(file.content) > MAX_BYTES:
        raise UserError(f"{file.name}: a document may be at most {MAX_BYTES // 10**6} MB.")
    return import_module(f"mtrans.documents.{FORMATS[format].module}").read(file)


def translate_document(
    content: AnyStr,
    format: str,
    translate: Translate,
    *,
    source: str,
    target: str,
    name: str = "input",
    columns: Sequence[str] = (),
) -> AnyStr:
    """`translate` is called once, with each distinct (text, spans), and gives a text for each."""
    # With a BOM, an encoding that the text declares is not applied to it a second time.
    data = content.encode("utf-8-sig", "replace") if isinstance(content, str) else content
    document = read_document(File(name, data, source, target, columns=columns), format)
    lines = list(dict.fromkeys(line for segment in document.segments for line in segment.lines))
    translations = dict(zip(lines, translate(lines), strict=True))
    for segment in document.segments:
        segment.put([translations[line] for line in segment.lines])
    written = document.write()
    return written.decode("utf-8-sig") if isinstance(content, str) else written
