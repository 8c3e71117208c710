"""Translate one document that is already in memory, as a server has it."""

from collections.abc import Sequence
from typing import Any, AnyStr

from mtrans.formats.document import Document, File
from mtrans.formats.registry import format_named, read_document
from mtrans.translation.filling import Filler, Translates


def translate_document(
    translator: Translates,
    content: AnyStr,
    format: str,
    *,
    name: str = "input",
    columns: Sequence[str] = (),
    encoding: str = "utf-8",
    **decoding: Any,
) -> AnyStr:
    """Text for text and bytes for bytes. `format_of(name)` gives the format that a name implies."""
    # With a BOM, an encoding that the text declares is not applied to it a second time.
    data = content.encode("utf-8-sig", "replace") if isinstance(content, str) else content
    file = File(name, data, translator.direction, encoding, columns)
    written = filled(translator, file, format_named(format), **decoding).write()
    return written.decode("utf-8-sig") if isinstance(content, str) else written


def filled(translator: Translates, file: File, format: str, **decoding: Any) -> Document:
    document = read_document(file, format)
    filler = Filler(translator, None, **decoding)
    filler.learn_from(document)
    filler.fill(document.segments)
    return document
