"""CSV, with whichever separator the spreadsheet's country uses."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, product

from mtrans.errors import UserError
from mtrans.formats.document import MAX_BYTES

Lines = Iterator[tuple[int, str]]  # with their numbers, and without their ends
Row = tuple[int, list[str]]  # the number of its first line, and its cells
TOP_ROWS = 200  # what a table is judged by
TOP_LINES = 100_000  # where those rows are sought, as a quoted cell may hold many lines
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t|]*')  # Excel's own way to say
_NEARLY_AS_MANY = 0.8


def csv_rows(
    lines: Lines, name: str, has_header: Callable[[list], object]
) -> tuple[str, Iterator[Row]]:
    """With the separator: one that gives a header, or else the one that gives even rows."""
    top = list(islice(lines, TOP_LINES))
    if top and (declared := _DECLARED.fullmatch(top[0][1])):
        separator, top = declared[1], top[1:]
    else:
        separator = _separator([line for _, line in top], name, has_header)
    return separator, _rows(chain(top, lines), separator, name)


def sound_rows(lines: list[str], separator: str, fewest_cells: int = 2) -> list[list[str]]:
    """Those rows of a sample that have no stray quotation mark."""
    reader, rows = _reader(lines, separator), []
    for _ in lines[:TOP_ROWS]:
        try:
            rows.append(next(reader, []))
        except csv.Error:
            continue
    return [row for row in rows if len(row) >= fewest_cells]


def _separator(top: list[str], name: str, has_header: Callable[[list], object]) -> str:
    for fewest_cells, separator in product((2, 1), SEPARATORS):
        if has_header(sound_rows(top, separator, fewest_cells)):
            return separator
    tables = {separator: sound_rows(top, separator) for separator in SEPARATORS}
    text = "\n".join(top[:TOP_ROWS])
    even = {s: max(Counter(map(len, rows)).values(), default=0) for s, rows in tables.items()}
    likely = [s for s in SEPARATORS if even[s] and 2 * even[s] >= max(even.values())]
    likely = [s for s in likely if not _is_punctuation(s, text)] or likely
    likely = [s for s in likely if even[s] >= _NEARLY_AS_MANY * max(even[s] for s in likely)]
    if len(likely) > 1 and "\t" not in likely:
        raise UserError(
            f"{name}: both {SEPARATORS[likely[0]]} ({likely[0]}) and {SEPARATORS[likely[1]]} "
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


def _rows(lines: Iterable[tuple[int, str]], separator: str, name: str) -> Iterator[Row]:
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
            f"{name}:{numbers[0]}: a quotation mark is out of place ({error}). In CSV, a cell with "
            "quotation marks is itself quoted, with the inner ones doubled."
        ) from None
