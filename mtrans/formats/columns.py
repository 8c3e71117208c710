"""Which columns of a table hold the source and the target. Where that is unclear, it says so."""

import logging
from collections.abc import Sequence
from textwrap import shorten
from typing import NamedTuple

import regex

from mtrans.errors import UserError
from mtrans.formats.headers import Header
from mtrans.formats.reading import Reading
from mtrans.identification import likeness
from mtrans.languages import Language, is_language

log = logging.getLogger(__name__)

Rows = Sequence[list[str]]

_HEADER_ROWS = 10  # a header may stand below a title
_FEWEST_TO_JUDGE = 3
_NO_WORDS = regex.compile(r"\P{L}+|[-+.\d]+[eE][-+]?\d+|(?i:true|false|[-\d]+T[-+:.\d]+Z?)")
_ADDRESS = regex.compile(r"(?:[a-z]+://|www\.|[\w.+-]+@)\S+")
_KEY = regex.compile(r"(?=.*(?:\d|_|\w[./:]\w|[a-z][A-Z]))[!-~]+")
_CODE = regex.compile(r"(?i:[a-z]{2,3}(?:[-_][a-z]{2,4})*)")


class Columns(NamedTuple):
    skip: int  # rows before the data, of which the last is the header
    source: int
    target: int
    languages: tuple[int, int] | None = None  # columns that give each row's own two languages


def find_columns(top: Rows, reading: Reading, place: str, has_header: bool = False) -> Columns:
    """From a table's first rows."""
    skip, named = find_header(top, reading, has_header)
    if reading.columns:
        return _as_chosen(top, max(skip, has_header), reading, place)
    if named:
        return Columns(skip, *named, _language_columns(top[skip:], reading, but=named))

    first = next((row for row in top if sum(bool(cell.strip()) for cell in row) > 1), top[0])
    skip = top.index(first) + 1
    languages = _language_columns(top[skip - 1 + has_header :], reading)
    if not languages and Header(first, reading).names_languages():
        raise reading.other_languages(place, f"the header names {', '.join(first)}")
    # A word above a column of numbers or addresses shows a header with names of its own.
    above = zip(first, _columns(top[skip:]), strict=False)
    if not has_header and not any(
        cell.strip() and _is_data(cells) and not _is_data([cell]) for cell, cells in above
    ):
        skip = 0
    rows = [row for row in top[skip:] if len(row) > 1]
    columns = _columns(rows)
    texts = [i for i, cells in enumerate(columns) if cells and not _is_data(cells)]
    texts = [i for i in texts if i not in (languages or ())]
    if len(first) == 2 and len(texts) < 2 and (not texts or len(rows) < _FEWEST_TO_JUDGE):
        texts = [0, 1]
        columns += [[], []]
    elif doubt := _doubt(columns, texts, has_header):
        raise unclear(place, doubt, top, reading)
    if not languages and _scripts_are_reversed(columns[texts[0]], columns[texts[1]], reading):
        texts[:2] = texts[1], texts[0]
    if not languages and (doubt := _language_elsewhere(columns, texts, reading)):
        raise unclear(place, doubt, top, reading)
    if skip and not has_header:  # it may also be a pair whose score is `n/a`
        log.warning("%s: this row is taken as its header: %s", place, _shown(first))
    return Columns(skip, texts[0], texts[1], languages)


def find_header(
    top: Rows, reading: Reading, is_first: bool = False
) -> tuple[int, tuple[int, int] | None]:
    """How many rows there are down to one that names both sides, and the two columns."""
    for skip, row in enumerate(top[: 1 if is_first else _HEADER_ROWS], 1):
        # `bicycle,Velo,EN,DE` is no header: it states its own languages, as do the rows below.
        if not is_first and (languages := _language_columns(top[skip - 1 :], reading)):
            beside = [cell for i, cell in enumerate(row) if i not in languages and cell.strip()]
            if len(beside) > 1:
                continue
        below = _columns(top[skip:])
        texts = [i for i, cells in enumerate(below) if not _is_data(cells)]
        if named := Header(row, reading).columns(texts):
            return skip, named
    return 0, None


def unclear(place: str, problem: str, top: Rows, reading: Reading) -> UserError:
    shown = "; ".join(
        f"{number}: {_shown(cells[:2])}" for number, cells in enumerate(_columns(top)[:12], 1)
    )
    return UserError(f"{place}: {problem}. Its columns begin {shown}. {reading.how_to_choose()}")


def _shown(cells: list[str]) -> str:
    return " | ".join(shorten(cell[:30], 30) for cell in cells)


def _as_chosen(top: Rows, skip: int, reading: Reading, place: str) -> Columns:
    source, target = reading.columns or ()
    if isinstance(source, int) and isinstance(target, int):
        chosen = source - 1, target - 1
    else:
        for number, row in enumerate(top[:_HEADER_ROWS], 1):
            names = [cell.strip().strip('"').casefold() for cell in row]
            places = {name: i for i, name in reversed(list(enumerate(names)))}
            s, t = (
                c - 1 if isinstance(c, int) else places.get(c.casefold()) for c in (source, target)
            )
            if s is not None and t is not None:
                skip, chosen = number, (s, t)
                break
        else:
            raise unclear(place, f"no header has the columns {source} and {target}", top, reading)
    if chosen[0] == chosen[1]:
        raise UserError(f"{place}: the source and the target are both column {chosen[0] + 1}.")
    return Columns(skip, *chosen)


def _columns(rows: Rows) -> list[list[str]]:
    """The filled cells of each column."""
    columns: list[list[str]] = [[] for _ in range(max(map(len, rows), default=0))]
    for row in rows:
        for cells, cell in zip(columns, row, strict=False):
            if cell.strip():
                cells.append(cell.strip())
    return columns


def _mostly(pattern: regex.Pattern, cells: list[str], share: float = 0.9) -> bool:
    return sum(bool(pattern.fullmatch(cell[:200])) for cell in cells) > share * len(cells)


def _is_data(cells: list[str]) -> bool:
    """Ids, scores, dates and addresses, which are in no language."""
    return _mostly(_NO_WORDS, cells) or _mostly(_ADDRESS, cells)


def _language_columns(
    rows: Rows, reading: Reading, but: Sequence[int] = ()
) -> tuple[int, int] | None:
    wanted = Language.of(reading.source).code, Language.of(reading.target).code
    found = [
        i
        for i, cells in enumerate(_columns(rows))
        if i not in but
        and len(cells) == len(rows)
        and all(map(_CODE.fullmatch, cells))
        and any(is_language(cell) or Language.of(cell).code in wanted for cell in cells)
    ]
    return (found[0], found[1]) if len(found) == 2 and len(rows[0]) > 3 else None


def _doubt(columns: list[list[str]], texts: list[int], has_header: bool) -> str | None:
    """Why the first two columns of text may not be the two sides."""
    if len(texts) < 2:
        data = next((i for i, cells in enumerate(columns) if _is_data(cells)), None)
        if data is None:
            return "it has no two columns of text"
        return f"column {data + 1} holds numbers or addresses"
    if has_header and len(columns) > 2:
        return "the names do not say which is the source and which the target"
    for i in texts[:2]:
        cells, others = columns[i], [columns[other] for other in texts if other != i]
        if len(texts) == 2 and len(cells) < _FEWEST_TO_JUDGE:
            continue
        wordy = [other for other in others if not _mostly(_KEY, other, 0.5)]
        sentences = [other for other in others if 2 * sum(" " in c for c in other) > len(other)]
        if _mostly(_KEY, cells, 0.5) and wordy:
            return f"column {i + 1} looks like keys"
        is_few = len(set(cells)) == 1 and len(cells) >= _FEWEST_TO_JUDGE
        is_terse = len(sentences) > 1 and not any(" " in c or not c.isascii() for c in cells)
        if len(texts) > 2 and (is_few or is_terse):
            return f"column {i + 1} looks like labels"
    return None


def _scripts_are_reversed(first: list[str], second: list[str], reading: Reading) -> bool:
    """Where the two languages have different scripts, the text itself says which is which."""
    one, other = "".join(first), "".join(second)
    source, target = Language.of(reading.source).share_of, Language.of(reading.target).share_of
    return source(other) + target(one) > source(one) + target(other) + 0.5


def _language_elsewhere(columns: list[list[str]], texts: list[int], reading: Reading) -> str | None:
    """A third column of text is most often a credit or a note, but may be one of the sides."""
    for chosen, language in zip(texts, (reading.source, reading.target), strict=False):
        for other in texts[2:]:
            here, there = (likeness(" ".join(columns[i]), language) for i in (chosen, other))
            if here is not None and there is not None and here < 0.1 and there > 0.5:
                return f"column {other + 1} looks more like {language} than column {chosen + 1}"
    return None
