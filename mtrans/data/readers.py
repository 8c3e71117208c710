"""Corpus files of every kind as a stream of pairs."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from mtrans.config.schema import DataConfig, Files
from mtrans.data.formats.catalogues import read_mo, read_po
from mtrans.data.formats.comma_separated import SEPARATORS, read_csv, sound_rows
from mtrans.data.formats.json_records import read_json
from mtrans.data.formats.reading import OtherLanguages, Reading, Record
from mtrans.data.formats.tmx import read_tmx
from mtrans.data.formats.tsv import read_tsv
from mtrans.data.formats.xliff import read_xliff
from mtrans.errors import UserError
from mtrans.files import plain_suffix
from mtrans.lines import read_lines, tidy
from mtrans.segments.messages import line_pairs

log = logging.getLogger(__name__)


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int


class Format(NamedTuple):
    read: Callable[[Path, Reading], Iterator[Record]]
    holds_messages: bool = False  # a program's, with their layout and accelerators


_TSV = Format(read_tsv)
_FORMATS = {
    ".csv": Format(read_csv),
    ".jsonl": Format(read_json),
    ".ndjson": Format(read_json),
    ".json": Format(read_json),
    ".tmx": Format(read_tmx),
    ".xlf": Format(read_xliff, holds_messages=True),
    ".xliff": Format(read_xliff, holds_messages=True),
    ".po": Format(read_po, holds_messages=True),
    ".pot": Format(read_po, holds_messages=True),
    ".mo": Format(read_mo, holds_messages=True),
    ".gmo": Format(read_mo, holds_messages=True),
}
REVIEW_COLUMNS = ("place", "source", "translation", "reasons", "confidence")
_REVIEW_HEADER = re.compile(r"\W*" + r"\W+".join(REVIEW_COLUMNS))  # however it was saved again
_NOT_TEXT = (".xlsx", ".xls", ".ods", ".parquet", ".zip", ".tar", ".tgz", ".docx", ".pdf")


def read_pairs(
    files: Files, wanted: DataConfig | Reading, *, as_written: bool = False
) -> Iterator[Pair]:
    """Tidy text to learn from, in which a long message is several pairs. Or else `as_written`.

    A command that has no --columns, --from or --encoding passes `Reading(source, target)`, and
    its errors then give other advice.
    """
    if isinstance(wanted, DataConfig):
        wanted = Reading(wanted.source, wanted.target, wanted.encoding, ("--columns", "--from"))
    reading = replace(wanted, columns=files.columns or wanted.columns)
    for name, records, holds_messages in _opened(files, reading):
        for line, source, target in records:
            if as_written:
                yield Pair(source, target, name, line)
            elif holds_messages:
                for one, other in line_pairs(source, target):
                    yield Pair(tidy(one), tidy(other), name, line)
            else:
                yield Pair(tidy(source), tidy(target), name, line)


def corpus_files(files: Files) -> list[Path]:
    """A review holds a model's translations, so one that lies in a folder is left out."""
    paths = [Path(path) for path in files.paths]
    in_folder = files.table and Path(files.table).is_dir()
    return [path for path in paths if not (in_folder and is_review(path))]


def is_review(path: Path) -> bool:
    with suppress(UserError, OSError):  # whoever reads it will name the fault
        lines = read_lines(path, "cp437") if path.is_file() else ()
        return any(map(_REVIEW_HEADER.match, islice(lines, 1)))
    return False


def _opened(files: Files, reading: Reading) -> Iterator[tuple[str, Iterator[Record], bool]]:
    paths = corpus_files(files)
    if not files.table:
        yield paths[0].name, read_aligned(paths[0], paths[1], reading.encoding), False
    elif not (folder := Path(files.table)).is_dir():
        read, holds_messages = _format_of(paths[0])
        yield paths[0].name, read(paths[0], reading), holds_messages
    else:
        others: list[OtherLanguages] = []
        for path in paths:
            records = _unless_in_other_languages(path, replace(reading, in_folder=True), others)
            yield path.relative_to(folder).as_posix(), records, _format_of(path).holds_messages
        if not paths:
            raise UserError(f"{folder}: no file in it is named {', '.join(Files.IN_FOLDERS)}.")
        if len(others) == len(paths):
            raise others[0]
        if others:
            log.info("%s: files in other languages are left out: %d.", folder.name, len(others))


def _unless_in_other_languages(
    path: Path, reading: Reading, others: list[OtherLanguages]
) -> Iterator[Record]:
    try:
        yield from (record for record in _format_of(path).read(path, reading) if any(record[1:]))
    except OtherLanguages as error:
        others.append(error)


def _format_of(path: Path) -> Format:
    if (kind := plain_suffix(path)) in _NOT_TEXT:
        raise UserError(f"{path}: mtrans does not read {kind} files. Save it as CSV or TSV.")
    return _FORMATS.get(kind, _TSV)


def as_corpora(
    paths: Sequence[str | Path], columns: Sequence[int | str] | None, encoding: str | None
) -> list[dict[str, Any]]:
    """What --data names, as a config would list it. Files of one language each pair off."""
    encoding = encoding or "cp437"  # a config may name another; this one reads any bytes
    left = list(map(str, paths))
    corpora: list[dict[str, Any]] = []
    while left:
        two = [Path(path).expanduser() for path in left[:2]]
        if len(two) == 2 and not any(_holds_pairs(path, encoding) for path in two):
            corpora.append({"source": left.pop(0), "target": left.pop(0)})
        else:
            corpora.append({"table": left.pop(0), "columns": list(columns) if columns else None})
    if columns and not any("table" in corpus for corpus in corpora):
        raise UserError("--columns goes with a table that --data names.")
    return corpora


def is_bilingual(path: Path) -> bool:
    """By its name alone: a catalogue or a translation memory, whose lines are not sentences."""
    return _FORMATS.get(plain_suffix(path), _TSV).read not in (read_tsv, read_csv, read_json)


def _holds_pairs(path: Path, encoding: str) -> bool:
    """Or is it one side of two aligned files? Only a table has cells on nearly every line."""
    if path.is_dir() or _format_of(path).read not in (read_tsv, read_csv):
        return True
    top = [line for line in islice(read_lines(path, encoding), 200) if line.strip()]
    if _format_of(path) is _TSV:
        return 2 * sum("\t" in line.strip() for line in top) > len(top)
    # A sentence has a space after its commas.
    top = [line.replace(", ", " ").replace("; ", " ") for line in top]
    return any(2 * len(sound_rows(top, separator)) > len(top) for separator in SEPARATORS)


def read_aligned(first: Path, second: Path, encoding: str | None) -> Iterator[Record]:
    both = zip_longest(read_lines(first, encoding), read_lines(second, encoding))
    for number, (one, other) in enumerate(both, 1):
        if one is not None and other is not None:
            yield number, one, other
        elif (one or other or "").strip():  # blank lines at the end of one file shift nothing
            counts = [sum(1 for _ in read_lines(path, encoding)) for path in (first, second)]
            raise UserError(
                f"{first} has {counts[0]:,} lines, but {second} has {counts[1]:,}. "
                "Each line of one must match the same line of the other."
            )
