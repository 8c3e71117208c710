"""CSV, with whichever separator the spreadsheet's country uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from mtrans.data.formats.columns import find_header
from mtrans.data.formats.reading import Reading, Record
from mtrans.data.formats.tables import TOP_LINES, TOP_ROWS, Row, numbered_lines, records
from mtrans.errors import UserError
from mtrans.formats.document import MAX_BYTES

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t|]*')  # Excel's own way to say
_NEARLY_AS_MANY = 0.8


def read_csv(path: Path, reading: Reading) -> Iterator[Record]:
    lines = numbered_lines(path, reading)
    top = list(islice(lines, TOP_LINES))
    if top and (declared := _DECLARED.fullmatch(top[0][1])):
        separator, top = declared[1], top[1:]
    else:
        separator = _separator([line for _, line in top], path, reading)
    # After a comma, a cell too many is more likely half of a term than a remark.
    reading = replace(reading, has_notes=reading.has_notes and separator == "\t")
    return records(_rows(chain(top, lines), separator, path), path, reading)


def sound_rows(lines: list[str], separator: str) -> list[list[str]]:
    """Those rows of a sample that have several cells and no stray quotation mark."""
    reader, rows = _reader(lines, separator), []
    for _ in lines[:TOP_ROWS]:
        try:
            rows.append(next(reader, []))
        except csv.Error:
            continue
    return [row for row in rows if len(row) > 1]


def _separator(top: list[str], path: Path, reading: Reading) -> str:
    """One that gives a header, or else the one that gives rows of equal width."""
    tables = {separator: sound_rows(top, separator) for separator in SEPARATORS}
    for separator, rows in tables.items():
        if find_header(rows, reading)[1]:
            return separator
    text = "\n".join(top[:TOP_ROWS])
    even = {s: max(Counter(map(len, rows)).values(), default=0) for s, rows in tables.items()}
    likely = [s for s in SEPARATORS if even[s] and 2 * even[s] >= max(even.values())]
    likely = [s for s in likely if not _is_punctuation(s, text)] or likely
    likely = [s for s in likely if even[s] >= _NEARLY_AS_MANY * max(even[s] for s in likely)]
    if len(likely) > 1 and "\t" not in likely:
        raise UserError(
            f"{path}: both {SEPARATORS[likely[0]]} ({likely[0]}) and {SEPARATORS[likely[1]]} "
            f"({likely[1]}) could separate its cells. Add a first line such as sep={likely[1]}"
        )
    return "\t" if "\t" in likely else next(iter(likely), max(SEPARATORS, key=text.count))


def _is_punctuation(separator: str, text: str) -> bool:
    """In prose, a space follows it, or it stands inside a number."""
    mark = re.escape(separator)
    in_prose = re.findall(rf'{mark} (?!")|(?<=\d){mark}(?=\d)(?<=,)', text)
    return len(in_prose) > 0.9 * text.count(separator)


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_BYTES)  # only a quotation that never ends should reach this
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=True)


def _rows(lines: Iterable[tuple[int, str]], separator: str, path: Path) -> Iterator[Row]:
    numbers: list[int] = []  # of the lines in the row that is being read

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield line

    try:
        for cells in _reader(texts(), separator):
            yield numbers[0], cells
            numbers.clear()
    except csv.Error as error:
        raise UserError(
            f"{path}:{numbers[0]}: a quotation mark is out of place ({error}). In CSV, a cell with "
            "quotation marks is itself quoted, with the inner ones doubled."
        ) from None
