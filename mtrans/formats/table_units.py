"""From a table's rows to its units, whatever format the rows came in."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from mtrans.errors import UserError
from mtrans.formats.columns import find_columns, find_header
from mtrans.formats.comma_separated import TOP_ROWS, Lines, Row, csv_rows
from mtrans.formats.reading import Reading, Unit
from mtrans.formats.tab_separated import tsv_rows
from mtrans.lines import read_lines

log = logging.getLogger(__name__)


def read_csv(path: Path, reading: Reading) -> Iterator[Unit]:
    lines = _numbered_lines(path, reading)
    separator, rows = csv_rows(lines, str(path), lambda top: find_header(top, reading)[1])
    # After a comma, a cell too many is more likely half of a term than a remark.
    return units(rows, path, replace(reading, has_notes=reading.has_notes and separator == "\t"))


def read_tsv(path: Path, reading: Reading) -> Iterator[Unit]:
    return units(tsv_rows(_numbered_lines(path, reading)), path, reading)


def _numbered_lines(path: Path, reading: Reading) -> Lines:
    lines: Iterator[str] = read_lines(path, reading.encoding)
    top = list(islice(lines, TOP_ROWS))
    lines = chain(top, lines)
    if sum(line.strip().count("\r") for line in top) > len(top):
        # Excel on a Mac ends rows with CR, and has LF only for the breaks inside cells.
        lines = (part for line in lines for part in line.split("\r"))
    for number, line in enumerate(lines, 1):
        if not (reading.has_notes and _is_comment(line)):
            yield number, line


def _is_comment(line: str) -> bool:
    """`#tag` may be a term, if it has a translation."""
    return line.startswith("#") and (line[1:2] in " #" or not set(line) & set("\t,;|"))


def units(
    rows: Iterable[Row], path: Path, reading: Reading, has_header: bool = False
) -> Iterator[Unit]:
    filled = (row for row in rows if any(cell.strip() for cell in row[1]))
    top = list(islice(filled, TOP_ROWS))
    if not top:
        return
    rows_on_top = [cells for _, cells in top]
    # Plain text has a comma or a tab now and then.
    is_plain = 2 * sum(len(cells) > 1 for cells in rows_on_top) < len(top)
    if is_plain and not find_header(rows_on_top, reading, has_header)[1]:
        aligned = ", or give --data twice for two aligned files" * ("--from" in reading.options)
        raise UserError(
            f"{path}: it has one column. Put a tab between source and target, or name the file "
            f".csv if it has commas{aligned}."
        )
    skip, source, target, languages = find_columns(rows_on_top, reading, str(path), has_header)
    header = top[skip - 1][1] if skip else None
    widths = [len(cells) for _, cells in top[skip:] if len(cells) > 1]
    width = len(header) if header else max(widths, key=widths.count)
    if max(source, target) >= width:
        raise UserError(f"{path}: there is no column {max(source, target) + 1}.")
    for number, cells in top[: max(skip - 1, 0)]:
        if len(cells) == width and cells[source].strip() and cells[target].strip():
            log.warning("%s:%d is above the header, and is left out.", path, number)

    def stated() -> Iterator[tuple[str, str, Unit]]:
        """As in DeepL's glossaries, a row may have its own languages."""
        for number, cells in chain(top[skip:], filled):
            if len(cells) > width and not reading.has_notes:
                require_width(cells, width, f"{path}:{number}")
            if cells != header:  # files that were joined repeat it
                cells = cells + [""] * (width - len(cells))
                own = [cells[place].strip() for place in languages] if languages else ("", "")
                yield own[0], own[1], Unit(cells[source], cells[target], number)

    yield from reading.in_direction(stated(), path, "its rows are")


def require_width(cells: list[str], width: int, place: str) -> None:
    if "".join(cells[width:]).strip():
        raise UserError(
            f"{place}: {len(cells)} cells where the table has {width}. "
            "A text holds the separator: put that cell in quotation marks."
        )
