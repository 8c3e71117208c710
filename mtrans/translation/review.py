"""What became of the segments: a count of them, and a table with the most doubtful first."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mtrans.data.readers import REVIEW_COLUMNS, is_review
from mtrans.errors import UserError
from mtrans.files import is_stream, plain_suffix
from mtrans.formats.document import MAX_BYTES, Document
from mtrans.formats.table_columns import as_text
from mtrans.lines import read_text
from mtrans.segments.segment import UNTRANSLATED
from mtrans.translation.confidence import DOUBTS, MISSED_A_TERM, has_any, place_in_review
from mtrans.translation.filling import FROM_MEMORY
from mtrans.translation.translator import Result

OUTDATED = "outdated"
_COPY = f"{UNTRANSLATED}: the catalogue has a copy of the source, which stays unless it is emptied"
_CONFIDENCE = re.compile(r"(?:\d(?:\.\d+)?)?")
_VISIBLE = {code: repr(chr(code))[1:-1] for code in range(32)}  # \n for a line break


@dataclass
class Summary:
    translated: int = 0
    from_memory: int = 0
    helped: int = 0  # of the translated, those with a sentence or the wording of the memory
    kept: int = 0  # translations that the files had already
    skipped: int = 0  # texts with no words, or marked as not to be translated
    untranslated: int = 0  # all or in part in the source language still, whatever the cause
    in_part: int = 0  # of those, the texts of which this run translated other sentences
    missed_terms: int = 0  # texts that lack a term of the glossary
    doubtful: int = 0  # of the translated, those with a reason for review
    outdated: int = 0  # corrections whose source has changed
    files: int = 0
    other_files: int = 0  # in a folder, and in no format of ours
    broken_links: int = 0

    def add(self, document: Document, results: Sequence[Result]) -> None:
        self.kept += document.kept
        self.skipped += document.skipped
        self.untranslated += sum(kept.is_copy for kept in document.unapproved)
        for segment, result in zip(document.segments, results, strict=True):
            self.missed_terms += has_any(result.reasons, [MISSED_A_TERM])
            if not segment.lines:
                self.skipped += 1
            elif segment.is_left_untranslated:
                self.untranslated += 1
                self.in_part += segment.is_translated_in_part
            elif result.is_from_memory:
                self.from_memory += 1
            else:
                self.translated += 1
                self.helped += any(note.startswith(FROM_MEMORY) for note in result.notes)
                self.doubtful += has_any(result.reasons, DOUBTS)

    def __str__(self) -> str:
        text = (
            f"{self.files:,} file{'s' * (self.files != 1)}: {self.translated:,} translated, "
            f"{self.from_memory:,} from memory, {self.kept:,} kept, {self.skipped:,} skipped."
        )
        if self.helped:
            text += f" Translated with the memory's help: {self.helped:,}."
        if self.in_part:
            text += f" Translated in part: {self.in_part:,}."
        if self.untranslated:
            text += f" Left untranslated: {self.untranslated:,}; --review says why."
        if self.outdated:
            text += f" Outdated corrections: {self.outdated:,}; --review shows them."
        if self.missed_terms:
            text += f" Without a glossary's term: {self.missed_terms:,}."
        if self.doubtful:
            text += f" Doubtful: {self.doubtful:,}; --review lists them first."
        if self.other_files:
            text += f" Files of other kinds, not copied: {self.other_files:,}."
        if self.broken_links:
            text += f" Links that lead nowhere: {self.broken_links:,}."
        return text


class _Row(NamedTuple):
    place: str
    source: str
    translation: str
    reasons: str
    confidence: str


class Review:
    """A row of an earlier run stays for as long as its translation does, and is not approved."""

    def __init__(self, path: Path) -> None:
        self._is_csv = plain_suffix(path) == ".csv"
        self._separator = "," if self._is_csv else "\t"
        self._rows: list[tuple[tuple[int, float, int], _Row]] = []
        rows = self._read(path) if path.is_file() and not is_stream(path) else []
        self.is_other_file = rows is None
        rows = [row for row in rows or [] if not row.reasons.startswith(OUTDATED)]
        self._earlier = {row[1:3]: (rank, row) for rank, row in enumerate(rows)}
        self._by_source = {row.source: (rank, row) for rank, row in self._earlier.values()}
        self._outdated: list[_Row] = []  # they come first

    def add(self, document: Document, results: Sequence[Result]) -> None:
        for segment, result in zip(document.segments, results, strict=True):
            if segment.lines:
                texts = map(
                    str, (segment.source, segment.source.with_text(segment.translation or ""))
                )
                faults = tuple(dict.fromkeys(result.reasons + segment.faults))
                reasons = "; ".join(faults + result.notes)
                row = _row(segment.place, *texts, reasons, f"{result.confidence:.2f}")
                self._rows.append(((place_in_review(faults), result.confidence, 0), row))
        for kept in document.unapproved:
            reason = _COPY if kept.is_copy else "marked for review"
            row = _row(kept.place, kept.source, kept.translation, reason, "")
            if row[1:3] in self._earlier:
                rank, earlier = self._earlier[row[1:3]]
                row = earlier._replace(place=row.place)
            elif kept.is_marked or kept.is_copy:
                rank = len(self._earlier)
            else:
                continue
            self._add_again(row, rank)

    def add_earlier(self, kept: Iterable[Sequence[str]], outdated: Iterable[Sequence[str]]) -> None:
        """A document's texts from earlier runs: each a place, source, translation and reasons."""
        for place, source, translation, reasons in kept:
            row, rank = _row(place, source, translation, reasons, ""), len(self._earlier)
            if row.source in self._by_source:
                rank, earlier = self._by_source[row.source]
                if MISSED_A_TERM in reasons + earlier.reasons:  # the glossary may be another
                    earlier = earlier._replace(reasons=row.reasons)
                self._add_again(earlier._replace(place=row.place), rank)
            elif reasons:
                self._add_again(row, rank)
        self._outdated += (_row(*cells, "") for cells in outdated)

    def _add_again(self, row: _Row, rank: int) -> None:
        own = [r for r in row.reasons.split("; ") if r and not r.startswith(FROM_MEMORY)]
        self._rows.append(((place_in_review(own), float(row.confidence or 1), rank), row))

    def table(self) -> bytes:
        """A row is one line. A CSV file has a BOM, by which Excel knows that it is in UTF-8."""
        writer = csv.writer(text := io.StringIO(), delimiter=self._separator, lineterminator="\n")
        writer.writerow(REVIEW_COLUMNS)
        writer.writerows(self._outdated)
        shown = {row[:2] for row in self._outdated}
        rows = (row for _, row in sorted(self._rows, key=lambda row: row[0]))
        writer.writerows(row for row in rows if row[:2] not in shown)
        return text.getvalue().encode("utf-8-sig" if self._is_csv else "utf-8", "backslashreplace")

    def _read(self, path: Path) -> list[_Row] | None:
        """Nothing for any other file, and for a review to which someone has added."""
        if not path.stat().st_size:
            return []
        with suppress(UserError, csv.Error, TypeError):
            if is_review(path):
                csv.field_size_limit(MAX_BYTES)
                cells = csv.reader(io.StringIO(read_text(path)), delimiter=self._separator)
                _, *rows = (_Row(*row) for row in cells if row)
                return rows if all(_CONFIDENCE.fullmatch(row.confidence) for row in rows) else None
        return None


def _row(*cells: str) -> _Row:
    return _Row(*(as_text(cell.translate(_VISIBLE)) for cell in cells))
