"""Two languages of a string catalogue as a corpus."""

from collections.abc import Iterator
from pathlib import Path

from mtrans.formats.document import File
from mtrans.formats.reading import Reading, State, Unit
from mtrans.formats.xcstrings_entries import FOR_REVIEW, Catalogue, units_in
from mtrans.languages import Direction
from mtrans.segments.segment import Label


def read_xcstrings(path: Path, reading: Reading) -> Iterator[Unit]:
    direction = Direction(reading.source, reading.target)
    catalogue = Catalogue(File("", b"", direction, reading.encoding or "utf-8").read(path))
    source, target = (reading.labels_for(code, catalogue.languages, path) for code in direction[:2])
    if not (source and target):
        raise reading.other_languages(path, f"it is in {', '.join(catalogue.languages)}")
    for key, entry in catalogue.entries.items():
        line = catalogue.text.line_at(catalogue.starts[key])
        its = dict(units_in(catalogue.node(key, target[0])))
        for at, unit in units_in(catalogue.node(key, source[0])):
            other = its.get(at, {})
            sides = zip((source[0], target[0]), (unit, other), strict=True)
            is_open = any(
                side.get("state") in (FOR_REVIEW, "new")
                for label, side in sides
                if label != catalogue.languages[0]
            )
            state = State.UNAPPROVED if is_open else State.FINISHED if other else State.NEW
            state = State.SKIPPED if entry.get("shouldTranslate") is False else state
            # The phrases of a set are alternatives, and need not be in the same order.
            if "value" in unit:
                yield Unit(unit["value"], other.get("value", ""), line, state, Label(key))
