"""Plain text: one line out for each line in. The translator itself keeps a line's layout."""

from collections.abc import Iterable, Sequence

from mtrans.formats.document import Document
from mtrans.segments.segment import Segment


class PlainLine(Segment):
    has_markup = False

    def __init__(self, text: str, place: str) -> None:
        super().__init__([], place)
        self.text, self.lines = text, [(text, ())] if text.strip() else []

    def put(self, translations: Sequence[str]) -> None:
        self.translation = "".join(translations)


def as_document(lines: Iterable[str], name: str, lines_before: int = 0) -> Document:
    segments: list[Segment] = [
        PlainLine(line, f"{name}:{number}") for number, line in enumerate(lines, lines_before + 1)
    ]
    return Document(segments, lambda: "".join(f"{s.translation}\n" for s in segments).encode())
