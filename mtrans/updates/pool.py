"""The translations that a run has found in its outputs, for texts that are new in their place."""

from collections import defaultdict
from dataclasses import dataclass

from mtrans.segments.segment import Segment
from mtrans.updates.record import Aside


@dataclass(eq=False)
class Known:
    source: str  # a digest: of a text, or of whole blocks
    text: str
    is_human: bool
    is_leaving: bool  # its place
    words: str = ""
    segments: tuple[Segment, ...] = ()  # the text as it is parsed
    content: str = ""  # of its file
    doubt: str = ""
    beside: str = ""  # what takes its place
    is_unsure: bool = False  # that it is for this source, so that it serves nowhere else
    key: str = ""  # of a message
    is_taken: bool = False
    is_placed: bool = False  # in a file that has been written

    @property
    def aside(self) -> Aside:
        return Aside(self.source, self.beside, self.text.replace("\r\n", "\n"))


class Pool:
    def __init__(self) -> None:
        self._known: dict[str, list[Known]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._known)

    def add(self, known: Known) -> None:
        for key in () if known.is_unsure else {known.source, known.words} - {""}:
            self._known[key].append(known)

    def leaving(self, key: str) -> list[Known]:
        return [known for known in self._known.get(key, ()) if known.is_leaving]

    def find(self, key: str, only_leaving: bool = False) -> Known | None:
        """One that needs a place comes first, and then a person's."""

        def rank(known: Known) -> tuple[bool, bool]:
            return known.is_leaving and not known.is_taken, known.is_human

        best = max(self._known.get(key, ()), key=rank, default=None)
        return best if best and (rank(best)[0] or not only_leaving) else None
