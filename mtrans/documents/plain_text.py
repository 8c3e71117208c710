"""Plain text: one line out for each line in. The translator itself keeps a line's layout."""

from collections.abc import Sequence

from mtrans.documents.segments import Segment


class PlainLine(Segment):
    def __init__(self, text: str, place: str) -> None:
        super().__init__([], place)
        self.text, self.lines = text, [(text, ())]

    def put(self, translations: Sequence[str]) -> None:
        (self.translation,) = translations
