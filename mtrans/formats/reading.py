"""What a corpus's reader is asked for, and what it gives."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import product
from pathlib import Path
from typing import NamedTuple

from mtrans.errors import UserError
from mtrans.languages import matching
from mtrans.segments.segment import Label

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
    label: Label = Label()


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
    for_memory: bool = False  # also a plural's further forms, and units of XML with their inlines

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

    def in_direction(
        self, stated: Iterable[tuple[str, str, Unit]], path: Path, its: str
    ) -> Iterator[Unit]:
        """Of units that each state two languages, or leave one blank. Others are passed over."""
        backwards: dict[tuple[str, str], bool | None] = {}
        for source, target, unit in stated:
            if (source, target) not in backwards:
                backwards[source, target] = self._is_backwards(source, target, path)
            if backwards[source, target]:
                yield unit._replace(source=unit.target, target=unit.source)
            elif backwards[source, target] is not None:
                yield unit
        if set(backwards.values()) == {None}:
            found = ", ".join(" to ".join(filter(None, each)) for each in backwards)
            raise self.other_languages(path, f"{its} in {found}")

    def _is_backwards(self, source: str, target: str, path: Path) -> bool | None:
        ways = (self.source, self.target), (self.target, self.source)
        for or_nearest, wanted in product([False] if self.in_folder else [False, True], ways):
            sides = zip(wanted, (source, target), strict=True)
            if all(matching(code, [label], or_nearest) for code, label in sides if label):
                if or_nearest:
                    found = " to ".join(filter(None, (source, target)))
                    log.warning("%s is in %s, which is taken as near enough.", path, found)
                return wanted != ways[0]
        return None
