"""The table of formats, and the files that are refused."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from mtrans.errors import UserError
from mtrans.files import plain_suffix
from mtrans.formats.document import Document, File
from mtrans.formats.existing import check_language
from mtrans.formats.keyed_values import Value
from mtrans.formats.reading import Reading, Unit
from mtrans.languages import Direction


class Format(NamedTuple):
    """Its functions are only named here, and imported when they are needed."""

    suffixes: str
    document: str = ""  # (File) -> Document, to translate it
    units: str = ""  # (Path, Reading) -> a stream of units, to learn from it
    holds_messages: bool = False  # a program's, with their layout and accelerators


TEXT = "text"
_FORMATS = {
    TEXT: Format(".txt", "plain_text:read"),
    "po": Format(".po .pot", "po:read", "po_units:read_po", holds_messages=True),
    "mo": Format(".mo .gmo", "", "po_units:read_mo", holds_messages=True),
    "xliff": Format(
        ".xlf .xliff .sdlxliff .mqxliff",
        "xliff:read",
        "xliff_units:read_xliff",
        holds_messages=True,
    ),
    "tmx": Format(".tmx", "", "tmx:read_tmx"),
    "tbx": Format(".tbx .tbxm", "", "tbx:read_tbx"),
    "json": Format(".json .arb", "json_messages:JsonFile.read", "json_records:read_json"),
    "android": Format(".xml", "android:AndroidFile.read"),
    "strings": Format(".strings", "apple_strings:StringsFile.read"),
    "xcstrings": Format(".xcstrings", "xcstrings:read", "xcstrings_units:read_xcstrings", True),
    "yaml": Format(".yml .yaml", "yaml_messages:YamlFile.read"),
    "properties": Format(".properties", "java_properties:PropertiesFile.read"),
    "jsonl": Format(".jsonl .ndjson", "", "json_records:read_json"),
    "markdown": Format(".md .markdown .mdx", "markdown:read"),
    "html": Format(".html .htm .xhtml", "html:read"),
    "srt": Format(".srt", "subtitles:read"),
    "vtt": Format(".vtt", "subtitles:read"),
    "csv": Format(".csv", "table_columns:read", "table_units:read_csv"),
    "tsv": Format(".tsv", "table_columns:read_tsv", "table_units:read_tsv"),
    "docx": Format(".docx", "docx:read"),
}
DOCUMENTS = {s: name for name, f in _FORMATS.items() for s in f.suffixes.split() if f.document}
_CORPORA = {s: name for name, f in _FORMATS.items() for s in f.suffixes.split() if f.units}
_NO_CORPORA = (".xlsx", ".xls", ".ods", ".parquet", ".zip", ".tar", ".tgz", ".docx", ".pdf")
KEYED = ("json", "android", "strings", "yaml", "properties")  # a file for each language
CATALOGUES = ("po", "xliff", "xcstrings", *KEYED)  # their readers merge into `File.existing`

_REFUSED = {
    "Save it as DOCX": "pdf doc odt rtf pages epub",
    "Save it as CSV": "xlsx xlsm xls ods numbers parquet",
    "Turn it into PO with msgunfmt": "mo gmo",
    "Unpack it": "zip tar tgz 7z rar",
    "Extract its messages into PO or XLIFF": "py js jsx mjs ts tsx vue c h cc cpp hpp cs java kt "
    "go rs rb php pl swift sh css sql ipynb svg toml ini stringsdict resx ftl jsonl tmx tbx",
    "Convert it to Markdown, HTML or DOCX": "tex rst adoc pptx ppt odp",
    "Convert it to SRT": "ass ssa sub ttml",
    "It holds no text": "png jpg jpeg gif webp mp3 mp4 wav exe dll",
}
_ADVICE = {f".{kind}": advice for advice, kinds in _REFUSED.items() for kind in kinds.split()}
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def format_of(name: str) -> str | None:
    return DOCUMENTS.get(plain_suffix(Path(name)))


def format_named(name: str) -> str:
    """A suffix will do too, such as md."""
    known = dict.fromkeys(DOCUMENTS.values())
    if found := (name.lower() if name.lower() in known else format_of(f"a.{name}")):
        return found
    raise UserError(f"There is no format {name!r}. Choose from {', '.join(known)}.")


def corpus_format(path: Path) -> str:
    if (suffix := plain_suffix(path)) in _NO_CORPORA:
        raise UserError(f"{path}: mtrans does not read {suffix} files. Save it as CSV or TSV.")
    return _CORPORA.get(suffix, "tsv")


def has_units(path: Path) -> bool:
    return plain_suffix(path) in _CORPORA


def holds_messages(path: Path) -> bool:
    return _FORMATS[corpus_format(path)].holds_messages


def read_units(path: Path, reading: Reading) -> Iterator[Unit]:
    return resolve_name(f"mtrans.formats.{_FORMATS[corpus_format(path)].units}")(path, reading)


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
    if file.existing and not file.existing.content.removeprefix(BOM_UTF8).strip():
        check_language(file, None, [])
        file = file._replace(existing=None)
    return resolve_name(f"mtrans.formats.{_FORMATS[format].document}")(file.checked())


def keyed_tree(path: Path, format: str) -> Value:
    """Its values as they stand, whatever its language."""
    kind = resolve_name(f"mtrans.formats.{_FORMATS[format].document.removesuffix('.read')}")
    return kind(File("", b"", Direction("", "")).read(path)).tree
