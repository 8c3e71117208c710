"""Tab- and comma-separated tables."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from mtrans.config.schema import DataConfig
from mtrans.data.columns import Columns, Record, find_columns
from mtrans.errors import UserError
from mtrans.lines import read_lines

Row = tuple[int, list[str]]  # the line number and the cells
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_TOP_ROWS = 10  # a header may stand below a title


def read_tsv(path: Path, columns: Columns, data: DataConfig) -> Iterator[Record]:
    """A quotation mark is text here, as in published corpora, and never joins lines."""
    lines = enumerate(read_lines(path, data.encoding), 1)
    top = list(islice(lines, _TOP_ROWS))
    cells = [cell for _, line in top for cell in line.split("\t") if cell]
    all_quoted = len(cells) > 2 and all(map(_QUOTED.fullmatch, cells))

    def text_of(cell: str) -> str:  # unless a spreadsheet has plainly quoted the cell
        is_quoted = (all_quoted or '""' in cell) and _QUOTED.fullmatch(cell)
        return cell[1:-1].replace('""', '"') if is_quoted else cell

    rows = ((n, [text_of(cell) for cell in line.split("\t")]) for n, line in chain(top, lines))
    return _records(rows, path, columns, data)


def read_csv(path: Path, columns: Columns, data: DataConfig) -> Iterator[Record]:
    top = list(islice(_lines(path, data), 100))
    delimiter = max(",;\t|", key=lambda candidate: _rows_of_equal_width(top, candidate))
    return _records(_csv_rows(path, delimiter, data), path, columns, data)


def _lines(path: Path, data: DataConfig) -> Iterator[str]:
    return (line.replace("\r", " ") + "\n" for line in read_lines(path, data.encoding))


def _rows_of_equal_width(lines: list[str], delimiter: str) -> int:
    try:
        widths = [len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1]
    except csv.Error:
        return 0
    return max(map(widths.count, widths), default=0)


def _csv_rows(path: Path, delimiter: str, data: DataConfig) -> Iterator[Row]:
    reader = csv.reader(_lines(path, data), delimiter=delimiter, strict=True, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}:{start}: a quotation mark is out of place ({error}). In CSV, a cell with "
            "quotation marks is itself quoted, with the inner ones doubled."
        ) from None


def _records(
    rows: Iterable[Row], path: Path, columns: Columns, data: DataConfig
) -> Iterator[Record]:
    filled = (row for row in rows if any(cell.strip() for cell in row[1]))
    top = list(islice(filled, _TOP_ROWS))
    if top and all(len(cells) == 1 for _, cells in top):
        raise UserError(
            f"{path}: it has one column. Put a tab between source and target, name the file "
            ".csv if it has commas, or give --data twice for two aligned files."
        )
    skip, (source, target) = find_columns([cells for _, cells in top], columns, data, str(path))
    header = top[skip - 1][1] if skip else None
    widths = [len(cells) for _, cells in top[max(skip - 1, 0) :]]
    width = len(header) if header else max(widths, key=widths.count, default=2)
    if max(source, target) >= width:
        raise UserError(f"{path}: there is no column {max(source, target) + 1}.")
    for number, cells in chain(top[skip:], filled):
        if any(cell.strip() for cell in cells[width:]):
            raise UserError(
                f"{path}:{number}: {len(cells)} cells where the table has {width}. "
                "A text holds the separator: quote that cell in CSV, or remove its tab in TSV."
            )
        if cells != header:  # files that were joined repeat it
            cells += [""] * (width - len(cells))
            yield number, cells[source], cells[target]
