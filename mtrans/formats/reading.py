"""What a corpus's reader is asked for, and what it gives."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from mtrans.errors import UserError
from mtrans.languages import matching

log = logging.getLogger(__name__)


class State(Enum):
    NEW = auto()  # translating fills it
    UNAPPROVED = auto()
    FINISHED = auto()  # training and the memory take it
    SKIPPED = auto()


class Unit(NamedTuple):
    source: str
    target: str
    line: int
    state: State = State.FINISHED

    def turned(self, is_backwards: bool) -> "Unit":
        return self._replace(source=self.target, target=self.source) if is_backwards else self


class OtherLanguages(UserError):
    """A file is sound, but holds other languages. In a folder, that is no mistake."""


@dataclass(frozen=True)
class Reading:
    source: str
    target: str
    encoding: str | None = None  # None is UTF-8, for a command with no option to change that
    options: tuple[str, ...] = ()  # which of --columns and --from the command has, for advice
    columns: Sequence[int | str] | None = None
    has_notes: bool = False  # as a glossary has: comment lines, and remarks after a tab
    in_folder: bool = False

    def how_to_choose(self) -> str:
        advice = f"Name the two columns {self.source} and {self.target} in a header row"
        if "--columns" in self.options:
            advice += ", or choose them with --columns (in a config, `columns`)"
        return f"{advice}."

    def other_languages(self, place: str | Path, found: str) -> OtherLanguages:
        advice = " Give --from and --to." if "--from" in self.options else ""
        return OtherLanguages(
            f"{place}: {found}, but the languages wanted are {self.source} and {self.target}."
            + advice
        )

    def labels_for(self, language: str, labels: Sequence[str], path: Path) -> list[str]:
        """Those that name the language, best first. A file given by name may offer its nearest."""
        places = matching(language, labels)
        if not places and not self.in_folder and (places := matching(language, labels, True)):
            taken = ", ".join(labels[place] for place in places)
            log.warning("%s has no %s, so %s is taken for it.", path, language, taken)
        return [labels[place] for place in places]

    def is_backwards(self, source: str, target: str, path: Path) -> bool:
        """For a file that states its two languages, or leaves one blank."""
        found = " to ".join(filter(None, (source, target)))
        for or_nearest in (False, True)[: 2 - self.in_folder]:
            for backwards, wanted in enumerate(
                ((self.source, self.target), (self.target, self.source))
            ):
                stated = zip(wanted, (source, target), strict=True)
                if all(matching(code, [label], or_nearest) for code, label in stated if label):
                    if or_nearest:
                        log.warning("%s is in %s, which is taken as near enough.", path, found)
                    return bool(backwards)
        raise self.other_languages(path, f"it is in {found}")


class Directions:
    """For a file whose parts each state their languages. Parts in others are passed over."""

    def __init__(self, reading: Reading, path: Path) -> None:
        self._reading, self._path = reading, path
        self._found: dict[tuple[str, str], bool | None] = {}

    def is_backwards(self, source: str, target: str) -> bool | None:
        """None for other languages."""
        if (source, target) not in self._found:
            try:
                self._found[source, target] = self._reading.is_backwards(source, target, self._path)
            except OtherLanguages:
                self._found[source, target] = None
        return self._found[source, target]

    def require_any(self, its_parts_are_in: str) -> None:
        if all(backwards is None for backwards in self._found.values()):
            found = ", ".join(" to ".join(filter(None, stated)) for stated in self._found)
            raise self._reading.other_languages(self._path, f"{its_parts_are_in} {found}")
