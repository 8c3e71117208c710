"""Corpus files of every kind as a stream of tidy pairs."""

import json
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from mtrans.config.schema import DataConfig, Files
from mtrans.data.columns import Columns, Record, find_columns
from mtrans.data.tables import read_csv, read_tsv
from mtrans.data.tmx import read_tmx
from mtrans.errors import UserError
from mtrans.lines import read_lines, tidy


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int


def read_pairs(files: Files, data: DataConfig) -> Iterator[Pair]:
    path = Path(files.paths[0])
    if files.table:
        kind = Path(path.name.lower().removesuffix(".gz")).suffix
        if kind in _NOT_TEXT:
            raise UserError(f"{path}: mtrans does not read {kind} files. Save it as CSV or TSV.")
        records = _TABLE_READERS.get(kind, read_tsv)(path, files.columns, data)
    else:
        records = read_aligned(path, Path(files.paths[1]), data.encoding)
    name = path.name
    for line, source, target in records:
        yield Pair(tidy(source), tidy(target), name, line)


def read_aligned(first: Path, second: Path, encoding: str) -> Iterator[Record]:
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


def read_jsonl(path: Path, columns: Columns, data: DataConfig) -> Iterator[Record]:
    keys: list[str] = []
    for number, line in enumerate(read_lines(path, data.encoding), 1):
        if not line.strip():
            continue
        try:
            # Numbers stay as they were written: 1.50 is text.
            record = json.loads(line, strict=False, parse_int=str, parse_float=str)
        except (json.JSONDecodeError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise UserError(f"{path}:{number}: not a JSON object. Put one object on each line.")
        if isinstance(record.get("translation"), dict):  # Hugging Face's shape
            record = record["translation"]
        keys = keys or _choose_keys(list(record), columns, data, f"{path}:{number}")
        texts = [record.get(key) for key in keys]
        if not all(isinstance(text, str | None) for text in texts):
            raise UserError(f"{path}:{number}: {keys[0]!r} and {keys[1]!r} must hold text.")
        yield number, texts[0] or "", texts[1] or ""


def _choose_keys(keys: list[str], columns: Columns, data: DataConfig, place: str) -> list[str]:
    are_named, chosen = find_columns([keys], columns, data, place)
    if max(chosen) >= len(keys) or (len(keys) > 2 and not are_named and not columns):
        raise UserError(
            f"{place}: cannot tell the source and the target among the keys {', '.join(keys)}. "
            "Name them with --columns."
        )
    # With no names to go by, it is the first key and then the second.
    return [keys[index] for index in chosen] if are_named or columns else keys


_NOT_TEXT = (".xlsx", ".xls", ".ods", ".parquet", ".zip", ".bz2", ".xz", ".docx", ".pdf")
_TABLE_READERS: dict[str, Callable[[Path, Columns, DataConfig], Iterator[Record]]] = {
    ".csv": read_csv,
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".json": read_jsonl,
    ".tmx": read_tmx,
}
