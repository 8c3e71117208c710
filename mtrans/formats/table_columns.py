"""Chosen columns of a CSV or TSV table. Every other cell keeps its bytes."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple

from mtrans.errors import UserError
from mtrans.formats.document import MAX_BYTES, Document, Edit, File, Text
from mtrans.segments.messages import Message

_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t|]*(?=[\r\n])')  # Excel's own way to say
_TOP_ROWS = 50  # a header may stand below a title
_FORMULA = re.compile(r"\s*([=+\-@])")


class WhichColumns(UserError):
    def __init__(self, message: str, labels: list[str]) -> None:
        super().__init__(message)
        self.labels = labels  # the cells of the row that would be the header


class _Cell(NamedTuple):
    start: int
    end: int
    text: str


class _Dialect(NamedTuple):
    separator: str
    quotes: bool = True


def read(file: File) -> Document:
    text = Text(file)
    return _read(text, _dialect(text, file.columns), file.columns)


def read_tsv(file: File) -> Document:
    """A spreadsheet quotes some cells. Elsewhere a quotation mark is text, and joins no lines."""
    text, quotes = Text(file), False
    with suppress(UserError):
        rows = list(_rows(text, _Dialect("\t")))
        cells = [cell.text for row in rows for cell in row if text.content.startswith('"', cell[0])]
        needs_them = any(re.search(r'["\n]', cell) for cell in cells)
        quotes = needs_them and not any("\t" in cell and "\n" in cell for cell in cells)
    return _read(text, _Dialect("\t", quotes), file.columns)


def as_text(cell: str, source: str = "") -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    sign, own = _FORMULA.match(cell), _FORMULA.match(source)
    return f"'{cell}" if sign and not (own and own[1] == sign[1]) else cell


def _read(text: Text, dialect: _Dialect, columns: Sequence[str]) -> Document:
    rows = list(_rows(text, dialect))
    if not rows:
        raise UserError(f"{text.name}: the table is empty.")
    if not (layout := _layout(rows[:_TOP_ROWS], columns)):
        labels = _labels(max(rows[:10], key=lambda row: (len(row), not _is_title(row))))
        shown = ", ".join(repr(label[:30]) for label in labels[:20])
        problem = f"there is no column {' and '.join(columns)}" if columns else "which columns?"
        raise WhichColumns(
            f"{text.name}: {problem}{'.' * bool(columns)} Choose among {shown} with --columns: "
            "by name, or by number if there is no header.",
            labels,
        )
    first, chosen, width = layout
    cells = []
    for row in rows[first:]:
        if any(cell.text.strip() for cell in row[width:]):
            problem = f"{len(row)} cells where the table has {width}"
            text.refuse(row[0].start, f"{problem}. Quote a cell that holds the separator")
        cells += [row[index] for index in chosen if index < len(row) and row[index].text.strip()]
    messages = {
        cell: Message([cell.text], text.place(cell.start))
        for cell in cells
        if not cell.text.startswith("=")
    }

    def edits() -> Iterator[Edit]:
        for cell, message in messages.items():
            if message.is_changed:
                new = as_text(message.plain(), cell.text)
                yield *cell[:2], _written(new, text.content.startswith('"', cell.start), dialect)

    segments = list(messages.values())
    return Document([*segments], lambda: text.edited(edits()), skipped=len(cells) - len(segments))


def _written(cell: str, was_quoted: bool, dialect: _Dialect) -> str:
    if not dialect.quotes:
        return re.sub(r"[\t\r\n]", " ", cell)
    if was_quoted or any(mark in cell for mark in f'"\r\n{dialect.separator}'):
        return '"' + cell.replace('"', '""') + '"'
    return cell


def _rows(text: Text, dialect: _Dialect) -> Iterator[list[_Cell]]:
    """Those that are not blank. A cell's place follows from the lengths of those before it."""
    starts, done = [*text.line_starts, len(text.content)], 0
    csv.field_size_limit(MAX_BYTES)  # only a cell that is translated has a limit of its own
    reader = csv.reader(
        (text.content[start:end] for start, end in pairwise(starts)),
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quotes else csv.QUOTE_NONE,
        strict=True,
    )
    try:
        for values in reader:
            row, start = [], starts[done]
            for value in values:
                is_quoted = dialect.quotes and text.content.startswith('"', start)
                end = start + len(value) + is_quoted * (2 + value.count('"'))
                row.append(_Cell(start, end, value))
                start = end + 1
            if any(map(str.strip, values)) and (done or not _DECLARED.match(text.content)):
                yield row
            done = reader.line_num
    except csv.Error as error:
        text.refuse(starts[done], f"a quotation mark is out of place ({error})")


def _labels(row: list[_Cell]) -> list[str]:
    return [cell.text.strip().strip('"').strip() for cell in row]


def _is_title(row: list[_Cell]) -> bool:
    return 2 * sum(map(bool, _labels(row))) < len(row)


def _layout(top: list[list[_Cell]], columns: Sequence[str]) -> tuple[int, list[int], int] | None:
    """The first row of data, the chosen columns and the table's width."""
    if columns and all(map(str.isdecimal, columns)):
        widths = [len(row) for row in top] or [max(map(int, columns))]
        width = max(widths[0], max(widths, key=widths.count))  # rows may leave out empty cells
        chosen = sorted({int(column) - 1 for column in columns})
        return (0, chosen, width) if chosen[0] >= 0 and chosen[-1] < width else None
    wanted = {column.strip().casefold() for column in columns}
    for number, row in enumerate(top, 1):
        labels = [label.casefold() for label in _labels(row)]
        if wanted and wanted <= set(labels):
            return number, [i for i, label in enumerate(labels) if label in wanted], len(row)
    return None


def _dialect(text: Text, columns: Sequence[str]) -> _Dialect:
    """The separator that gives the named columns; or else the one that gives even rows."""
    if declared := _DECLARED.match(text.content):
        return _Dialect(declared[1])
    named, even = {}, []
    for separator in ",;\t|":
        top: list[list[_Cell]] = []
        with suppress(UserError):  # the whole file is read later, with its errors
            top.extend(islice(_rows(text, _Dialect(separator)), _TOP_ROWS))
        if (layout := _layout(top, columns)) and layout[0]:
            named[separator] = layout[2]
        elif top and len(top[0]) > 1 and all(len(row) == len(top[0]) for row in top):
            even += [separator] * (len(top) > 1 or len(text.line_starts) < 3)
    if named:
        return _Dialect(max(named, key=named.__getitem__))
    if len(even) > 1 and columns:
        problem = f"both {even[0]!r} and {even[1]!r} could separate its cells"
        text.refuse(0, f"{problem}. Add a first line such as sep={even[1]}")
    first_line = re.split(r"[\r\n]", text.content.lstrip(), maxsplit=1)[0]
    return _Dialect(even[0] if even else max(",;\t|", key=first_line.count))
