"""From a table's rows to its pairs, whatever format the rows came in."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from mtrans.data.formats.columns import Layout, find_header, find_layout
from mtrans.data.formats.reading import Directions, Reading, Record
from mtrans.errors import UserError
from mtrans.lines import read_lines

log = logging.getLogger(__name__)

Row = tuple[int, list[str]]  # the line number and the cells
TOP_ROWS = 200  # what a table is judged by
TOP_LINES = 10_000  # where those rows are sought, as a quoted cell may hold many lines


def numbered_lines(path: Path, reading: Reading) -> Iterator[tuple[int, str]]:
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


def records(
    rows: Iterable[Row], path: Path, reading: Reading, has_header: bool = False
) -> Iterator[Record]:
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
    layout = find_layout(rows_on_top, reading, str(path), has_header)
    skip, source, target, _ = layout
    header = top[skip - 1][1] if skip else None
    widths = [len(cells) for _, cells in top[skip:] if len(cells) > 1]
    width = len(header) if header else max(widths, key=widths.count)
    if max(source, target) >= width:
        raise UserError(f"{path}: there is no column {max(source, target) + 1}.")
    for number, cells in top[: max(skip - 1, 0)]:
        if len(cells) == width and cells[source].strip() and cells[target].strip():
            log.warning("%s:%d is above the header, and is left out.", path, number)

    def whole_rows() -> Iterator[Row]:
        for number, cells in chain(top[skip:], filled):
            if len(cells) > width and not reading.has_notes and "".join(cells[width:]).strip():
                raise UserError(
                    f"{path}:{number}: {len(cells)} cells where the table has {width}. "
                    "A text holds the separator: put that cell in quotation marks."
                )
            if cells != header:  # files that were joined repeat it
                yield number, cells + [""] * (width - len(cells))

    if layout.languages:
        yield from _by_own_languages(whole_rows(), layout, path, reading)
    else:
        yield from ((number, cells[source], cells[target]) for number, cells in whole_rows())


def _by_own_languages(
    rows: Iterable[Row], layout: Layout, path: Path, reading: Reading
) -> Iterator[Record]:
    """Each row states its languages, as in DeepL's glossaries. Rows for others are passed over."""
    directions = Directions(reading, path)
    for number, cells in rows:
        stated = (cells[place].strip() for place in layout.languages or ())
        if (backwards := directions.is_backwards(*stated)) is not None:
            first, second = cells[layout.source], cells[layout.target]
            yield (number, second, first) if backwards else (number, first, second)
    directions.require_any("its rows are in")
