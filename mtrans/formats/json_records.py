"""JSON Lines, or a JSON array. Each record is an object, or a list of cells."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mtrans.errors import UserError
from mtrans.formats.comma_separated import TOP_ROWS, Row
from mtrans.formats.reading import Reading, Unit
from mtrans.formats.table_units import units
from mtrans.lines import read_chunks, read_lines, read_text

# Numbers stay as they were written: 1.50 is text.
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str, parse_constant=str)
_ARRAY_OF_RECORDS = re.compile(r"\s*\[\s*[\[\]{]")
_BETWEEN = re.compile(r"[\s,]*")
_NOT_TEXT = "\0[…]"


def read_json(path: Path, reading: Reading) -> Iterator[Unit]:
    is_array = _ARRAY_OF_RECORDS.match(next(read_chunks(path, reading.encoding)))
    values = (_in_array if is_array else _on_lines)(path, reading)
    found = ((number, _record(value, path, number)) for number, value in values)
    top = list(islice(found, TOP_ROWS))
    keys = list(dict.fromkeys(key for _, record in top for key in record))
    has_names = bool(keys) and isinstance(keys[0], str)
    rows: Iterator[Row] = (
        (number, [_cell(record.get(key)) for key in keys]) for number, record in chain(top, found)
    )
    if has_names:
        rows = chain([(0, [str(key) for key in keys])], rows)
    for unit in units(rows, path, reading, has_header=has_names):
        if _NOT_TEXT in unit:
            raise UserError(f"{path}:{unit.line}: the source and the target must hold text.")
        yield unit


def holds_records(path: Path) -> bool:
    """Or is it one object or list, of a program's messages?"""
    start = "".join(islice(read_chunks(path, "cp437"), 8))  # that reads any bytes
    first, _, rest = start.lstrip().partition("\n")
    is_first_of_many = first.rstrip().endswith(("}", "]")) and rest.lstrip().startswith(("{", "["))
    return bool(is_first_of_many or _ARRAY_OF_RECORDS.match(start))


def _on_lines(path: Path, reading: Reading) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(read_lines(path, reading.encoding), 1):
        if line.strip():
            try:
                yield number, _DECODER.decode(line)
            except (json.JSONDecodeError, RecursionError):
                yield number, None


def _in_array(path: Path, reading: Reading) -> Iterator[tuple[int, Any]]:
    """One value at a time, so that each has its line."""
    text = read_text(path, reading.encoding).rstrip()
    number, counted, place = 1, 0, text.index("[") + 1
    while True:
        place = _BETWEEN.match(text, place).end()  # type: ignore[union-attr]
        if place == len(text) - 1 and text[place] == "]":
            return
        number, counted = number + text.count("\n", counted, place), place
        try:
            value, place = _DECODER.raw_decode(text, place)
        except json.JSONDecodeError as error:
            raise UserError(f"{path}:{error.lineno}: not valid JSON ({error.msg}).") from None
        except RecursionError:
            value = None
        yield number, value


def _record(value: Any, path: Path, number: int) -> dict[Any, Any]:
    if isinstance(value, list):
        return dict(enumerate(value))
    if not isinstance(value, dict):
        raise UserError(
            f"{path}:{number}: not a JSON object. Put one object for each pair on a line of its "
            "own, or all of them in an array."
        )
    inner = value.get("translation")
    return inner if isinstance(inner, dict) else value  # Hugging Face's shape


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else _NOT_TEXT
