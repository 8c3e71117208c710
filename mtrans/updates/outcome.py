"""What the updates of a document and of a catalogue have in common."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from mtrans.formats.document import Document
from mtrans.segments.fragment import Fragment
from mtrans.segments.segment import UNTRANSLATED
from mtrans.translation.confidence import MISSED_A_TERM
from mtrans.translation.review import OUTDATED
from mtrans.translation.translator import Result
from mtrans.updates.pool import Known, Pool
from mtrans.updates.record import Record

CHANGED = f"{OUTDATED}: its source has changed since it was written"
REPLACED = f"{OUTDATED}: its source has changed, and the correction was: "
GONE = f"{OUTDATED}: the source of this correction is gone"
STAYS = f"{OUTDATED}: a source has changed, moved or gone, and this stays, as it may be another's"
ONE_OF_SEVERAL = f"{OUTDATED}: its key is new, and the same source had other translations too"
OTHER_NUMBER = f"{OUTDATED}: it has another number than its source"
Missed = Callable[[Fragment, str], str]  # the reason to review a translation that lacks terms


class Remark(NamedTuple):
    """On a translation that this run did not make."""

    place: str
    source: str
    translation: str
    reasons: str


class Outcome(NamedTuple):
    content: bytes
    record: Record  # with its entries or messages, and its doubts
    done: Document  # with the segments that count, and how many are kept
    results: Sequence[Result]
    kept: Sequence[Remark] = ()  # the machine's texts of earlier runs
    places: Mapping[str, Remark] = {}  # by their sources, texts that took a correction's place
    stale: Sequence[Remark] = ()  # people's texts that stay, though they may be outdated
    faults: Sequence[str] = ()  # those of each other faulty message of earlier runs

    @property
    def missed_before(self) -> int:
        return self._count(MISSED_A_TERM)

    @property
    def left_before(self) -> int:
        return self._count(UNTRANSLATED)

    def _count(self, reason: str) -> int:
        return sum(reason in why for why in (*self.faults, *(one.reasons for one in self.kept)))


class Update(Protocol):
    leaving: list[Known]  # the corrections that the file will no longer have where it had them
    taken: list[Known]
    successors: dict[str, str]  # of the sources that have changed

    @property
    def wanted(self) -> set[str]:
        """The sources for which it has no translation."""

    def offer(self, pool: Pool) -> None: ...
    def take(self, pool: Pool) -> Document:
        """With the segments that are left to translate, and what may serve as their memory."""

    def finish(self, results: Sequence[Result]) -> Outcome: ...
