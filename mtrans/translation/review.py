"""What became of the segments: a count of them, and a table with the most doubtful first."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mtrans.documents.segments import Segment
from mtrans.documents.tables import as_text
from mtrans.files import plain_suffix
from mtrans.translation.filling import Outcome

_VISIBLE = {code: repr(chr(code))[1:-1] for code in range(32)}  # \n for a line break


@dataclass
class Summary:
    translated: int = 0
    from_memory: int = 0
    kept: int = 0  # translations that the files had already
    skipped: int = 0  # texts with no words, or marked as not to be translated
    untranslated: int = 0  # the translation would have broken the file
    files: int = 0
    other_files: int = 0  # in a folder, and in no format of ours

    def add(self, segments: Sequence[Segment], outcomes: Sequence[Outcome]) -> None:
        for segment, outcome in zip(segments, outcomes, strict=True):
            if not segment.lines:
                self.skipped += 1
            elif segment.is_left_untranslated:
                self.untranslated += 1
            elif outcome.is_from_memory:
                self.from_memory += 1
            else:
                self.translated += 1

    def __str__(self) -> str:
        text = (
            f"{self.files:,} file{'s' * (self.files != 1)}: {self.translated:,} translated, "
            f"{self.from_memory:,} from memory, {self.kept:,} kept, {self.skipped:,} skipped."
        )
        if self.untranslated:
            text += f" Left untranslated: {self.untranslated:,}; a review says why."
        if self.other_files:
            text += f" Files of other kinds, not copied: {self.other_files:,}."
        return text


class Review:
    def __init__(self) -> None:
        self._rows: list[tuple[tuple[bool, float], list[str]]] = []

    def add(self, segments: Sequence[Segment], outcomes: Sequence[Outcome]) -> None:
        for segment, outcome in zip(segments, outcomes, strict=True):
            if segment.lines:
                texts = map(segment.shown, (segment.text, segment.translation or ""))
                reasons = "; ".join(outcome.reasons + outcome.notes)
                row = [segment.place, *texts, reasons, f"{outcome.confidence:.2f}"]
                self._rows.append(((not outcome.reasons, outcome.confidence), row))

    def table(self, path: Path) -> bytes:
        """A row is one line. A CSV file has a BOM, by which Excel knows that it is in UTF-8."""
        is_csv = plain_suffix(path) == ".csv"
        writer = csv.writer(
            text := io.StringIO(), delimiter="," if is_csv else "\t", lineterminator="\n"
        )
        writer.writerow(["place", "source", "translation", "reasons", "confidence"])
        for _, row in sorted(self._rows, key=lambda row: row[0]):
            writer.writerow(as_text(cell.translate(_VISIBLE)) for cell in row)
        return text.getvalue().encode("utf-8-sig" if is_csv else "utf-8", "backslashreplace")
