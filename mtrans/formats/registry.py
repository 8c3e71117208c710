"""The table of formats, and the files that are refused. A format is `read(File) -> Document`."""

import re
from codecs import BOM_UTF8
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from mtrans.errors import UserError
from mtrans.files import plain_suffix
from mtrans.formats.document import MAX_BYTES, Document, File
from mtrans.formats.existing import check_language


class Format(NamedTuple):
    reader: str  # imported when it is needed
    suffixes: tuple[str, ...]


TEXT = "text"
FORMATS = {
    TEXT: Format("plain_text:read", (".txt",)),
    "po": Format("po:read", (".po", ".pot")),
    "xliff": Format("xliff:read", (".xlf", ".xliff")),
    "json": Format("json_messages:read", (".json", ".arb")),
    "markdown": Format("markdown:read", (".md", ".markdown")),
    "html": Format("html:read", (".html", ".htm", ".xhtml")),
    "srt": Format("subtitles:read", (".srt",)),
    "vtt": Format("subtitles:read", (".vtt",)),
    "csv": Format("table_columns:read", (".csv",)),
    "tsv": Format("table_columns:read_tsv", (".tsv",)),
    "docx": Format("docx:read", (".docx",)),
}
CATALOGUES = ("po", "xliff", "json")  # their readers merge into `File.existing`

_REFUSED = {
    "Save it as DOCX": "pdf doc odt rtf pages epub",
    "Save it as CSV": "xlsx xlsm xls ods numbers parquet",
    "Turn it into PO with msgunfmt": "mo gmo",
    "Unpack it": "zip tar tgz 7z rar",
    "Extract its messages into PO or XLIFF": "py js jsx mjs ts tsx vue c h cc cpp hpp cs java kt "
    "go rs rb php pl swift sh css sql ipynb xml svg yaml yml toml ini properties strings resx ftl "
    "jsonl tmx sdlxliff mqxliff",
    "Convert it to Markdown, HTML or DOCX": "tex rst adoc mdx pptx ppt odp",
    "Convert it to SRT": "ass ssa sub ttml",
    "It holds no text": "png jpg jpeg gif webp mp3 mp4 wav exe dll",
}
_ADVICE = {f".{kind}": advice for advice, kinds in _REFUSED.items() for kind in kinds.split()}
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def format_of(name: str) -> str | None:
    suffix = plain_suffix(Path(name))
    return next((format for format, known in FORMATS.items() if suffix in known.suffixes), None)


def format_named(name: str) -> str:
    """A suffix will do too, such as md."""
    if found := (name.lower() if name.lower() in FORMATS else format_of(f"a.{name}")):
        return found
    raise UserError(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}.")


def refuse_unless_text(name: str, start: bytes, language: str, encoding: str) -> None:
    """For a file in none of the formats. A corpus may be named for its language: Czech is .cs."""
    suffix = plain_suffix(Path(name))
    if suffix in _ADVICE and suffix != f".{language}":
        raise UserError(
            f"{name}: mtrans does not translate {suffix} files. {_ADVICE[suffix]}. "
            "If it is plain text, give --format text."
        )
    is_wide = start.startswith((b"\xff\xfe", b"\xfe\xff")) or re.search("16|32$", encoding)
    has_controls = len(_CONTROL_BYTE.findall(start)) > max(4, len(start) / 50)
    if start.startswith((b"%PDF-", b"PK\3\4")) or (has_controls and not is_wide):
        raise UserError(f"{name}: a binary file. If it is text in UTF-16, give --encoding utf-16.")


def is_other_kind(name: str, format: str) -> bool:
    """Whether the name promises something else than the format."""
    return plain_suffix(Path(name)) in _ADVICE or format_of(name) not in (None, TEXT, format)


def read_document(file: File, format: str) -> Document:
    for one in filter(None, (file, file.existing)):
        if len(one.content) > MAX_BYTES:
            raise UserError(f"{one.name}: a document may be at most {MAX_BYTES // 10**6} MB.")
    if file.existing and not file.existing.content.removeprefix(BOM_UTF8).strip():
        check_language(file, None, [])
        file = file._replace(existing=None)
    return resolve_name(f"mtrans.formats.{FORMATS[format].reader}")(file)
