"""A text of a web page, which may be or hold code of a kind that no reader knows."""

import re
from collections import Counter
from collections.abc import Iterable

from mtrans.segments.fragment import ID, Part
from mtrans.segments.segment import Segment

_SIGNS = re.compile(r"[][{}|\\^=`]|(?<=\S)[<>]|[<>](?=\S)|[$@#](?=[^\W\d])")
_STATEMENT = re.compile(
    r"""^[ \t]* (?!.*[a-z]\ [a-z]+\ [a-z]+\ [a-z])  # as prose goes on
    (?: (?:(?:var|let|const)\ )? [\w.$\[\]'"]+ \ ?[:+]?=\ ?[^\s=] .*
      | (?![^.(]+\(e?s\)|[A-Z][a-z]+\()[\w.$]+\(.*\)[;:]? | \$\ [a-z.].*
      | .*(?:\bfunction\ ?\w*\(|[\w)]\.\w+\(.*\);).* | [a-z-]+:\ [^\s;]+; ) $""",
    re.VERBOSE,
)
_LOOK = 300  # characters


class PageText(Segment):
    def __init__(self, parts: Iterable[Part], place: str) -> None:
        super().__init__(parts, place)
        if self.lines and _looks_like_code(ID.sub("\0", self.source.text)):
            self.refuse("it looks like code")

    def _fault(self, translation: str) -> str | None:
        old, new = (Counter(_SIGNS.findall(text)) for text in (self.source.text, translation))
        lost = min(old - new, default=None)
        return lost and f"the translation lost the {lost} of what may be code"


def _looks_like_code(text: str) -> bool:
    """Whether half of its lines with letters are a program's statements."""
    lines = [line[:_LOOK] for line in text.splitlines() if any(map(str.isalpha, line))]
    return 2 * sum(bool(_STATEMENT.match(line)) for line in lines) >= len(lines) > 0
