"""Which columns of a table hold the source and the target."""

from collections.abc import Sequence

from mtrans.config.schema import DataConfig
from mtrans.errors import UserError
from mtrans.languages import find_language, is_language, share_in_script

Record = tuple[int, str, str]  # the line number, the source and the target
Columns = list[int | str] | None

_GENERIC_NAMES = (("source", "target"), ("src", "tgt"), ("src", "trg"), ("original", "translation"))


def find_columns(
    top: Sequence[list[str]], columns: Columns, data: DataConfig, place: str
) -> tuple[int, tuple[int, int]]:
    """From a table's first rows: how many come before the data, and the two columns' indexes."""
    for skip, row in enumerate(top, 1):
        if chosen := _named_in(row, columns, data):
            return skip, chosen
    if columns:
        source, target = columns
        if isinstance(source, int) and isinstance(target, int):
            return 0, (source - 1, target - 1)
        raise UserError(f"{place}: no header has the columns {source} and {target}.")

    first = next((row for row in top if sum(bool(cell.strip()) for cell in row) > 1), [])
    languages = [cell for cell in first if is_language(cell)]
    # "No" and "It" are also sentences, so one such cell alone must be a wanted language.
    wanted = any(find_language(code, first) is not None for code in (data.source, data.target))
    if wanted or len(set(languages)) > 1:
        raise UserError(
            f"{place}: the header names {', '.join(first)}, but the languages are {data.source} "
            f"and {data.target}. Give --from and --to, or choose with --columns."
        )
    for index in (0, 1):
        cells = [row[index].strip() for row in top[1:] if len(row) > 1]
        if len(cells) > 2 and all(cell.isdigit() for cell in cells):
            raise UserError(f"{place}: column {index + 1} holds numbers. Choose with --columns.")
    return 0, (1, 0) if _looks_reversed(top, data) else (0, 1)


def _looks_reversed(rows: Sequence[list[str]], data: DataConfig) -> bool:
    """Where the two languages have different scripts, the text itself says which is which."""
    first, second = ("".join(row[index] for row in rows if len(row) > 1) for index in (0, 1))
    as_given = share_in_script(first, data.source) + share_in_script(second, data.target)
    swapped = share_in_script(second, data.source) + share_in_script(first, data.target)
    return swapped > as_given + 0.5


def _named_in(row: list[str], columns: Columns, data: DataConfig) -> tuple[int, int] | None:
    labels = [cell.strip().strip('"').casefold() for cell in row]
    by_language = (find_language(data.source, labels), find_language(data.target, labels))
    candidates = [by_language, *([_index(name, labels) for name in n] for n in _GENERIC_NAMES)]
    is_header = [(s, t) for s, t in candidates if s is not None and t is not None and s != t]
    if not columns:
        return is_header[0] if is_header else None
    source, target = (_index(column, labels) for column in columns)
    by_name = any(isinstance(column, str) for column in columns)
    if source is None or target is None or not (by_name or is_header):
        return None
    return source, target


def _index(column: int | str, labels: list[str]) -> int | None:
    if isinstance(column, int):
        return column - 1
    return labels.index(column.casefold()) if column.casefold() in labels else None
