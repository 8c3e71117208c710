"""A text of a web page, which may be or hold code of a kind that no reader knows."""

import re
from collections import Counter
from collections.abc import Iterable

import regex

from mtrans.segments.fragment import ID, Fragment, Kind, Part
from mtrans.segments.segment import Segment

_SIGNS = re.compile(r"[][{}|\\^=`]|(?<=\S)[<>]|[<>](?=\S)|[$@#](?=[^\W\d])")
_STATEMENT = re.compile(
    r"""^[ \t]* (?!.*[a-z]\ [a-z]+\ [a-z]+\ [a-z])  # as prose goes on
    (?: (?:(?:var|let|const)\ )? [\w.$\[\]'"]+ \ ?[:+]?=\ ?[^\s=] .*
      | (?![^.(]+\(e?s\)|[A-Z][a-z]+\()[\w.$]+\(.*\)[;:]? | \$\ [a-z.].*
      | .*(?:\bfunction\ ?\w*\(|[\w)]\.\w+\(.*\);).* | [a-z-]+:\ [^\s;]+; ) $""",
    re.VERBOSE,
)
# In a shadow: a word runs into a value, or through the start of a branch into more letters.
_RUNS_ON = regex.compile(
    rf"(?<=\p{{L}}\p{{Ll}})(?:{Kind.WORD.value}|{Kind.BREAK.value}{{2,8}}+\p{{Ll}})"
)
_ENDINGS = {
    Kind.WORD: re.compile(r"\{\{(?![<%])|<[%?]|\$\{|\{[^{}?]*\?"),
    Kind.BREAK: re.compile(r"\W+(?:php\s+)?(?:if|unless)\b", re.IGNORECASE),
}
_LOOK = 300  # characters


class PageText(Segment):
    def __init__(self, parts: Iterable[Part], place: str) -> None:
        super().__init__(parts, place)
        if self.lines and _looks_like_code(ID.sub("\0", self.source.text)):
            self.refuse("it looks like code")
        elif self.lines and _has_open_word(self.source):
            self.refuse("a template completes one of its words")

    def _fault(self, translation: str) -> str | None:
        old, new = (Counter(_SIGNS.findall(text)) for text in (self.source.text, translation))
        lost = min(old - new, default=None)
        return lost and f"the translation lost the {lost} of what may be code"


def _has_open_word(text: Fragment) -> bool:
    """As in `dog{{ n|pluralize }}`. The ending would not fit the word of another language."""
    for found in _RUNS_ON.finditer(text.shadow()) if text.inlines else ():
        code = text.inlines.get(text.text[found.start()])
        if code and isinstance(code.raw, str) and _ENDINGS[code.kind].match(code.raw):
            return True
    return False


def _looks_like_code(text: str) -> bool:
    """Whether half of its lines with letters are a program's statements."""
    lines = [line[:_LOOK] for line in text.splitlines() if any(map(str.isalpha, line))]
    return 2 * sum(bool(_STATEMENT.match(line)) for line in lines) >= len(lines) > 0
