"""Chosen columns of a CSV or TSV table. Every other cell keeps its bytes."""

import re
from collections.abc import Iterator, Sequence
from statistics import mode

from mtrans.errors import UserError
from mtrans.formats.comma_separated import TOP_ROWS, Lines, Row, csv_rows
from mtrans.formats.document import LINE_END, Document, Edit, File, Spans, Text
from mtrans.formats.tab_separated import QUOTED, tsv_rows
from mtrans.formats.table_units import require_width
from mtrans.segments.messages import Message

_FORMULA = re.compile(r"\s*([=+\-@])")
_IN_QUOTES = re.compile(f" *({QUOTED.pattern})")


class WhichColumns(UserError):
    def __init__(self, message: str, labels: list[str]) -> None:
        super().__init__(message)
        self.labels = labels  # the cells of the row that would be the header


def read(file: File) -> Document:
    text = Text(file)
    separator, rows = csv_rows(_lines(text), text.name, lambda top: _named(top, file.columns))
    return _read(text, separator, rows, file.columns)


def read_tsv(file: File) -> Document:
    text = Text(file)
    return _read(text, "\t", tsv_rows(_lines(text)), file.columns)


def as_text(cell: str, source: str = "") -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    sign, own = _FORMULA.match(cell), _FORMULA.match(source)
    return f"'{cell}" if sign and not (own and own[1] == sign[1]) else cell


def _lines(text: Text) -> Lines:
    return enumerate(LINE_END.split(text.content), 1)


def _read(text: Text, separator: str, found: Iterator[Row], columns: Sequence[str]) -> Document:
    if not (rows := [row for row in found if any(map(str.strip, row[1]))]):
        raise UserError(f"{text.name}: the table is empty.")
    first, chosen, width = _chosen([cells for _, cells in rows[:TOP_ROWS]], columns, text.name)
    placed, messages, formulas = [list(_placed(text, row, separator)) for row in rows], {}, 0
    for (number, values), cells in zip(rows[first:], placed[first:], strict=True):
        require_width(values, width, f"{text.name}:{number}")
        for cell in (cells[i] for i in chosen if i < len(cells) and values[i].strip()):
            if cell[2].startswith("="):
                formulas += 1
            else:
                messages[cell] = Message([cell[2]], text.place(cell[0]))
    # In a tab-separated file that quotes no cell, a quotation mark is text.
    has_quotes = any(end - start > len(value) for cells in placed for start, end, value in cells)
    signs = f"\r\n{separator}" + '"' * (has_quotes or separator != "\t")

    def edits() -> Iterator[Edit]:
        for (start, end, value), message in messages.items():
            if message.is_changed:
                new = as_text(message.written(), value)
                is_quoted = end - start > len(value) or any(sign in new for sign in signs)
                yield start, end, _quoted(new) if is_quoted else new

    spans = Spans(text, [(start, end, one) for (start, end, _), one in messages.items()], edits)
    return Document([*messages.values()], lambda: text.edited(edits()), 0, formulas, spans=spans)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _placed(text: Text, row: Row, separator: str) -> Iterator[Edit]:
    """Where each cell starts and ends, and its text with the file's own line ends."""
    start, bare = text.line_starts[row[0] - 1], re.compile(rf"[^\r\n{separator}]*")
    for value in row[1]:
        found = _IN_QUOTES.match(text.content, start)
        if found and LINE_END.sub("\n", found[1]) == _quoted(value):
            yield *found.span(1), found[1][1:-1].replace('""', '"')
        elif found := bare.match(text.content, start):
            yield *found.span(), found[0]
        start = found.end() + 1 if found else start


def _chosen(top: list[list[str]], columns: Sequence[str], name: str) -> tuple[int, list[int], int]:
    """The first row of data, the chosen columns and the table's width."""
    if columns and all(map(str.isdecimal, columns)):
        width = max(len(top[0]), mode(map(len, top)))  # rows may leave out empty cells
        if (chosen := sorted({int(column) - 1 for column in columns}))[0] >= 0 and chosen[
            -1
        ] < width:
            return 0, chosen, width
    elif named := _named(top, columns):
        return named
    # A title above the header has few cells filled.
    labels = _labels(max(top[:10], key=lambda row: (len(row), 2 * row.count("") <= len(row))))
    shown = ", ".join(repr(label[:30]) for label in labels[:20])
    problem = f"there is no column {' and '.join(columns)}." if columns else "which columns?"
    advice = "by name, or by number if there is no header."
    raise WhichColumns(f"{name}: {problem} Choose among {shown} with --columns: {advice}", labels)


def _named(top: list[list[str]], columns: Sequence[str]) -> tuple[int, list[int], int] | None:
    names = {column.strip().casefold() for column in columns}
    for number, row in enumerate([] if all(map(str.isdecimal, names)) else top, 1):
        labels = [label.casefold() for label in _labels(row)]
        if names <= set(labels):
            return number, [i for i, label in enumerate(labels) if label in names], len(row)
    return None


def _labels(row: list[str]) -> list[str]:
    return [cell.strip().strip('"').strip() for cell in row]
