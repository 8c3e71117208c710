"""Making a table of pairs from two locale files, two documents or two folders."""

import csv
import io
import logging
import sys
from collections.abc import Iterator
from pathlib import Path

from mtrans.alignment.pairs import AlignedPair, aligned_pairs, sample_of
from mtrans.alignment.paths import named_languages
from mtrans.errors import UserError
from mtrans.files import atomic_file, is_stream, plain_suffix
from mtrans.formats.registry import corpus_format, is_other_kind
from mtrans.formats.table_columns import as_text
from mtrans.identification import identify
from mtrans.languages import Direction, is_code
from mtrans.lines import tidy
from mtrans.segments.messages import line_pairs

log = logging.getLogger(__name__)

_SAMPLE = 30  # texts


def align(
    original: str | Path,
    translation: str | Path | None = None,
    output: str | Path | None = None,
    *,
    source: str | None = None,
    target: str | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
) -> list[AlignedPair]:
    """The pairs, which are also written to any `output`; "-" is standard output.

    One folder may hold both languages. Those that are not given are told from names or texts.
    """
    paths = [Path(path).expanduser() for path in (original, translation or original)]
    if missing := [path for path in paths if not path.exists()]:
        raise UserError(f"{missing[0]}: no such file or folder.")
    table = None if output in (None, "-") else Path(output or "").expanduser()
    if table:
        _check_output(table, paths, overwrite)
    direction = _direction(paths, source, target, encoding)
    pairs = aligned_pairs(paths[0], paths[1], direction, encoding)
    rows = [[*direction[:2], "score", "place", "other place"], *_rows(pairs)]
    if table:
        with atomic_file(table) as file:
            file.write(_csv(rows) if plain_suffix(table) == ".csv" else _tsv(rows).encode())
    elif output:
        sys.stdout.write(_tsv(rows))
    log.info("Pairs from %s: %s.", direction, f"{len(rows) - 1:,}")
    return pairs


def _check_output(table: Path, paths: list[Path], overwrite: bool) -> None:
    if table.is_dir() or not table.parent.is_dir():
        raise UserError(f"{table}: name a file in a folder that exists.")
    is_table = corpus_format(table) in ("tsv", "csv") and not is_other_kind(table.name, "tsv")
    if not is_table and plain_suffix(table) != ".csv":
        raise UserError(f"{table}: the table is TSV or CSV, so name it .tsv or .csv.")
    if table.exists() and any(map(table.samefile, paths)):
        raise UserError(f"{table} is one of the two texts. Write to another file.")
    if table.exists() and not is_stream(table) and table.stat().st_size and not overwrite:
        raise UserError(f"{table} exists. Write to another file, or add --overwrite.")


def _direction(
    paths: list[Path], source: str | None, target: str | None, encoding: str
) -> Direction:
    if unknown := [label for label in (source, target) if label and not is_code(label)]:
        raise UserError(f"{unknown[0]!r} is no language. Give a code such as de or pt-BR.")
    if paths[0].samefile(paths[1]) and not (source and target):
        raise UserError(
            f"{paths[0]}: give its translation too; or, for a folder that holds both languages, "
            "--from and --to."
        )
    found = named_languages(paths)
    if not all(given or all(found) for given in (source, target)):
        one, other = (sample_of(own, its, encoding) for own, its in (paths, paths[::-1]))
        shared = set(one) & set(other)  # left-overs
        own = [text for text in other if text not in shared]
        found = [_language(one, found[0] or "en"), _language(own, found[1])]
    source, target, is_guessed = source or found[0], target or found[1], not (source and target)
    if not source or not target or (is_guessed and source == target):
        raise UserError(
            f"{paths[0]} and {paths[1]} do not seem to be in two languages. "
            "If one is a translation, give --from and --to."
        )
    return Direction(source, target)


def _language(texts: list[str], likely: str | None) -> str | None:
    """A name counts for much, but the `it` of do-it.md must give way to the text."""
    if not (sample := " ".join(text[:200] for text in texts[:: 1 + len(texts) // _SAMPLE])):
        return likely
    return identify(sample, [likely] if likely else [], others=1e-4)[0][0]


def _rows(pairs: list[AlignedPair]) -> Iterator[list[str]]:
    """A message of several lines is cut as it is for training."""
    for pair in pairs:
        for texts in [pair[:2]] if pair.key is None else line_pairs(pair.source, pair.target):
            places = (tidy(str(place)) for place in pair.places)
            yield [*map(tidy, texts), f"{pair.score:.3f}", *places]


def _tsv(rows: list[list[str]]) -> str:
    return "".join("\t".join(row) + "\n" for row in rows)


def _csv(rows: list[list[str]]) -> bytes:
    """For a spreadsheet, which needs the BOM and would run a formula."""
    csv.writer(text := io.StringIO()).writerows(map(as_text, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")
