"""Tab-separated text. In published corpora a quotation mark is text; spreadsheets quote cells."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from statistics import mode

from mtrans.formats.comma_separated import TOP_LINES, TOP_ROWS, Lines, Row

QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_CELL = re.compile(rf'\t({QUOTED.pattern}|[^"\t\n]*+)')
_ROW = re.compile(rf"(?:{_CELL.pattern})++")
_MOST_LINES_WITH_TABS = 200  # in one row; more are rows themselves, between two stray marks


def tsv_rows(lines: Lines) -> Iterator[Row]:
    rows = _rows(lines)
    top = list(islice(rows, TOP_ROWS))
    unquoted = _unquoter([cell for _, cells in top for cell in cells])
    return ((number, unquoted(cells)) for number, cells in chain(top, rows))


def _rows(lines: Lines) -> Iterator[Row]:
    """Quotation marks join lines or cells only where that repairs a row of the wrong width."""
    ahead = deque(islice(lines, TOP_LINES))
    width = _usual_width([line for _, line in ahead])
    while ahead:
        number, line = ahead[0]
        cells, used = ('"' in line and _quoted_row(ahead, width)) or (line.split("\t"), 1)
        yield number, cells
        for _ in range(used):
            ahead.popleft()
        ahead.extend(islice(lines, used))


def _usual_width(lines: list[str]) -> int:
    """By the lines that leave no quotation open, if there are any."""
    rows = (line.split("\t") for line in lines if "\t" in line)
    closed = (len(cells) for cells in rows if all(cell.count('"') % 2 == 0 for cell in cells))
    widths = list(islice(closed, TOP_ROWS))
    return mode(widths) if widths else 1 + max((line.count("\t") for line in lines), default=0)


def _quoted_row(ahead: deque[tuple[int, str]], width: int) -> tuple[list[str], int] | None:
    """The cells of the row that starts here if it is read as CSV, and how many lines it takes."""
    taken, marks, with_tabs = [], 0, 0
    for _, line in ahead:
        taken.append(line)
        marks += line.count('"')
        with_tabs += "\t" in line
        if marks % 2 == 0 or with_tabs == _MOST_LINES_WITH_TABS:
            break
    text = "\n".join(taken)
    if all(line.count("\t") + 1 == width for line in taken) or not _ROW.fullmatch(f"\t{text}"):
        return None
    cells = _CELL.findall(f"\t{text}")
    return (cells, len(taken)) if len(cells) == width else None


def _unquoter(sample: list[str]) -> Callable[[list[str]], list[str]]:
    """A spreadsheet quotes every cell, or every cell with certain characters, and no other.

    It leaves no quotation mark in a bare cell: where there is one, the marks are text.
    """
    bare = "".join(cell for cell in sample if not QUOTED.fullmatch(cell))
    quotes_all = len(sample) > 2 and not any(map(str.isalpha, bare))
    signs = ["\n", "\t", *(s for s in ('""', ",", ";") if s not in bare and '"' not in bare)]

    def unquoted(cells: list[str]) -> list[str]:
        if not all(QUOTED.fullmatch(cell) for cell in cells if '"' in cell):
            return cells
        return [
            cell[1:-1].replace('""', '"')
            if cell.startswith('"') and (quotes_all or any(sign in cell for sign in signs))
            else cell
            for cell in cells
        ]

    return unquoted
