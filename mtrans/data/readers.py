"""The finished units of a corpus's files, as a stream of pairs."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from mtrans.alignment.paths import are_counterparts, documents_under, is_document
from mtrans.config.schema import DataConfig, Files
from mtrans.errors import UserError
from mtrans.files import files_under, plain_suffix, require_file
from mtrans.formats.comma_separated import SEPARATORS, sound_rows
from mtrans.formats.reading import OtherLanguages, Reading, State, Unit
from mtrans.formats.registry import corpus_format, has_units, holds_messages, read_units
from mtrans.languages import Direction
from mtrans.lines import read_lines, tidy
from mtrans.segments.messages import line_pairs
from mtrans.segments.segment import Label

log = logging.getLogger(__name__)

_SURE = 0.8  # the least score of a pair that nobody has looked at


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int
    label: Label = Label()


REVIEW_COLUMNS = ("place", "source", "translation", "reasons", "confidence")
_REVIEW_HEADER = re.compile(r"\W*" + r"\W+".join(REVIEW_COLUMNS))  # however it was saved again


def read_pairs(
    files: Files, wanted: DataConfig | Reading, *, as_written: bool = False
) -> Iterator[Pair]:
    """Tidy text to learn from, in which a long message is several pairs. Or else `as_written`.

    A command that has no --columns, --from or --encoding passes `Reading(source, target)`, and
    its errors then give other advice.
    """
    if isinstance(wanted, DataConfig):
        wanted = Reading(wanted.source, wanted.target, wanted.encoding, ("--columns", "--from"))
    if files.is_turned(way := Direction(wanted.source, wanted.target)):
        own = read_pairs(
            files, replace(wanted, source=way.target, target=way.source), as_written=as_written
        )
        yield from (pair._replace(source=pair.target, target=pair.source) for pair in own)
        return
    reading = replace(wanted, columns=files.columns or wanted.columns)
    if sides := _sides_to_align(files):
        yield from _of_documents(*sides, reading, as_written)
        return
    paths, others = corpus_files(files), list[OtherLanguages]()
    if not files.table:
        units = _aligned(paths[0], paths[1], reading.encoding)
        yield from _finished(units, paths[0].name, as_written)
        return
    folder = Path(files.table) if Path(files.table).is_dir() else None
    if folder:
        paths = [path for path in paths if plain_suffix(path) in Files.IN_FOLDERS]
    elif is_document(paths[0]) and not has_units(paths[0]):
        raise UserError(f"{paths[0]} is in one language. Give its translation too, after it.")
    for path in paths:
        name = path.relative_to(folder).as_posix() if folder else path.name
        try:
            units = read_units(path, replace(reading, in_folder=bool(folder)))
            units = (unit for unit in units if unit.source or unit.target or not folder)
            yield from _finished(units, name, as_written, holds_messages(path))
        except OtherLanguages as error:
            others.append(error)
    if not paths:
        raise UserError(f"{folder}: no file in it is named {', '.join(Files.IN_FOLDERS)}.")
    if len(others) == len(paths):
        raise others[0]
    if folder and others:
        log.info("%s: files in other languages are left out: %d.", folder.name, len(others))


def _sides_to_align(files: Files) -> tuple[Path, Path] | None:
    """A folder with no tables may hold both."""
    if files.table:
        folder = Path(files.table)
        has_both = folder.is_dir() and not files_under(folder, Files.IN_FOLDERS)
        return (folder, folder) if has_both and documents_under(folder) else None
    sides = Path(files.source or ""), Path(files.target or "")
    return sides if need_aligning(*sides) else None


def need_aligning(*sides: str | Path) -> bool:
    """Or do they match line by line, as plain texts must?"""
    paths = (Path(side).expanduser() for side in sides)
    return any(path.is_dir() or is_document(path) for path in paths)


def _of_documents(source: Path, target: Path, reading: Reading, as_written: bool) -> Iterator[Pair]:
    from mtrans.alignment.pairs import aligned_pairs  # most corpora need none of it

    found = aligned_pairs(
        source, target, Direction(reading.source, reading.target), reading.encoding
    )
    if doubtful := sum(pair.score < _SURE for pair in found):
        log.info("%s: pairs that align doubtfully are left out: %d.", target, doubtful)
    for pair in (pair for pair in found if pair.score >= _SURE):
        path, lines = pair.places[0]
        name = path.relative_to(source).as_posix() if source in path.parents else path.name
        texts = pair.marked if as_written else (pair.source, pair.target)
        unit = Unit(*texts, lines[0], label=Label(pair.key or ""))
        yield from _finished(iter([unit]), name, as_written, pair.key is not None)


def _finished(
    units: Iterator[Unit], name: str, as_written: bool, are_messages: bool = False
) -> Iterator[Pair]:
    left_out = 0
    for source, target, line, state, label in units:
        if state is not State.FINISHED:
            left_out += state is not State.SKIPPED
        elif as_written:
            yield Pair(source, target, name, line, label)
        else:
            for one, other in line_pairs(source, target) if are_messages else [(source, target)]:
                yield Pair(tidy(one), tidy(other), name, line)
    if left_out:
        log.info("%s: unreviewed or untranslated units are left out: %d.", name, left_out)


@contextmanager
def quietly() -> Iterator[None]:
    """For a look at files that will be read again, and then give their notes and warnings."""
    before = logging.root.manager.disable
    logging.disable(max(before, logging.WARNING))
    try:
        yield
    finally:
        logging.disable(before)


def corpus_files(files: Files) -> list[Path]:
    """A review holds a model's translations, so one that lies in a folder is left out."""
    paths = [Path(path) for path in files.paths]
    in_folder = files.table and Path(files.table).is_dir()
    return [path for path in paths if not (in_folder and is_review(path))]


def is_review(path: Path) -> bool:
    with suppress(UserError, OSError):  # whoever reads it will name the fault
        lines = read_lines(path, "cp437") if path.is_file() else ()
        return any(map(_REVIEW_HEADER.match, islice(lines, 1)))
    return False


def as_corpora(
    paths: Sequence[str | Path], columns: Sequence[int | str] | None, encoding: str | None
) -> list[dict[str, Any]]:
    """What --data names, as a config would list it. Files of one language each pair off."""
    encoding = encoding or "cp437"  # a config may name another; this one reads any bytes
    left = list(map(str, paths))
    corpora: list[dict[str, Any]] = []
    while left:
        two = [Path(path).expanduser() for path in left[:2]]
        if len(two) == 2 and _are_two_sides(two, encoding):
            corpora.append({"source": left.pop(0), "target": left.pop(0)})
        else:
            corpora.append({"table": left.pop(0), "columns": list(columns) if columns else None})
    if columns and not any("table" in corpus for corpus in corpora):
        raise UserError("--columns goes with a table that --data names.")
    return corpora


def _are_two_sides(paths: list[Path], encoding: str) -> bool:
    if all(path.is_dir() for path in paths):
        return are_counterparts(*paths)
    return not any(_holds_pairs(path, encoding) for path in paths)


def _holds_pairs(path: Path, encoding: str) -> bool:
    """Or is it one side of two aligned files? Only a table has cells on nearly every line."""
    if not path.is_dir() and is_document(path):
        return False
    if path.is_dir() or corpus_format(path) not in ("tsv", "csv"):
        return True
    lines = read_lines(require_file(path), encoding)  # a pipe would lose these
    top = [line for line in islice(lines, 200) if line.strip()]
    if corpus_format(path) == "tsv":
        return 2 * sum("\t" in line.strip() for line in top) > len(top)
    # A sentence has a space after its commas.
    top = [line.replace(", ", " ").replace("; ", " ") for line in top]
    return any(2 * len(sound_rows(top, separator)) > len(top) for separator in SEPARATORS)


def _aligned(first: Path, second: Path, encoding: str | None) -> Iterator[Unit]:
    both = zip_longest(read_lines(first, encoding), read_lines(second, encoding))
    for number, (one, other) in enumerate(both, 1):
        if one is not None and other is not None:
            yield Unit(one, other, number)
        elif (one or other or "").strip():  # blank lines at the end of one file shift nothing
            counts = [sum(1 for _ in read_lines(path, encoding)) for path in (first, second)]
            raise UserError(
                f"{first} has {counts[0]:,} lines, but {second} has {counts[1]:,}. "
                "Each line of one must match the same line of the other. If they are not meant "
                "to, `mtrans align` makes a table of them."
            )
