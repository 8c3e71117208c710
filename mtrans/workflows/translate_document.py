"""Translate one document that is already in memory, as a server has it."""

from collections.abc import Sequence
from typing import Any, AnyStr

from mtrans.errors import UserError
from mtrans.formats.document import File
from mtrans.formats.registry import FORMATS, read_document
from mtrans.translation.filling import Filler, SegmentTranslator


def translate_document(
    translator: SegmentTranslator,
    content: AnyStr,
    format: str,
    *,
    name: str = "input",
    columns: Sequence[str] = (),
    encoding: str = "utf-8",
    **decoding: Any,
) -> AnyStr:
    """Text for text and bytes for bytes. `format_of(name)` gives the format that a name implies."""
    if format not in FORMATS:
        raise UserError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    # With a BOM, an encoding that the text declares is not applied to it a second time.
    data = content.encode("utf-8-sig", "replace") if isinstance(content, str) else content
    file = File(name, data, translator.source, translator.target, encoding, columns)
    document = read_document(file, format)
    Filler(translator, None, **decoding).fill(document.segments)
    written = document.write()
    return written.decode("utf-8-sig") if isinstance(content, str) else written
