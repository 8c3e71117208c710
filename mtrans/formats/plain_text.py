"""Plain text: one line out for each line in. The translator itself keeps a line's layout."""

import re
from collections.abc import Iterable, Sequence

from mtrans.formats.document import Document, Edit, File, Spans, Text
from mtrans.segments.fragment import Fragment
from mtrans.segments.segment import Segment


class _Line(Segment):
    def put(self, translations: Sequence[str]) -> None:
        self.translation = "".join(translations)

    def _find_lines(self) -> dict[tuple[int, int], Fragment]:
        return {(0, len(self.source.text)): self.source} if self.source.text.strip() else {}


def read(file: File) -> Document:
    """With its own encoding and line ends. A stray CR ends no line."""
    text = Text(file)
    pattern = r"[^\r\n]+(?:\r+[^\r\n]+)*" if "\n" in text.content else r"[^\r]+"
    found = re.finditer(pattern, text.content)
    lines = {line.span(): _Line([line[0]], text.place(line.start())) for line in found}

    def edits() -> list[Edit]:
        return [(*span, line.translation or "") for span, line in lines.items()]

    spans = Spans(text, [(*span, line) for span, line in lines.items()], edits)
    return Document(list(lines.values()), lambda: text.edited(edits()), spans=spans)


def of_lines(lines: Iterable[str], name: str, lines_before: int = 0) -> Document:
    """For the command, whose text may be a stream. It is written in UTF-8, with LF."""
    numbered = enumerate(lines, lines_before + 1)
    segments: list[Segment] = [_Line([line], f"{name}:{number}") for number, line in numbered]
    return Document(segments, lambda: "".join(f"{s.translation}\n" for s in segments).encode())
