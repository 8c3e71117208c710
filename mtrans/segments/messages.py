"""A program's message: it keeps its lines and columns, its directives and its accelerator."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import regex

from mtrans.segments import grammar
from mtrans.segments.directives import LIKELY, arguments
from mtrans.segments.inlines import Span
from mtrans.segments.layout import Layout
from mtrans.segments.segment import STAND_IN, Code, Kind, Line, Part, Segment

_CONTROLS = re.compile(r"(\x1b\[[0-9;]*[a-zA-Z]|[\x00-\x08\x0e-\x1f\x7f])")
# _File, Save &As, E_xit, E&xit and _OK; but not max_size, _GNU, R&D or &amp;
_ACCELERATOR = regex.compile(
    r"""(?<![^\s(]) (?: _(?!\p{Lu}{4}|GNU) | \p{Lu}\p{Ll}*\K_(?=\p{Ll}) | &
                      | \p{L}+\K&(?=\p{Ll}) )
        (?=\p{L}+(?![\w;=]|[.(/][\w)]))""",
    regex.VERBOSE,
)
_LAST_WORD_END = regex.compile(r"(?r)[\s:.…：。?？]*")
_LATIN = regex.compile(r"\p{Latin}")
_NO_CASE = regex.compile(r"\p{Lo}")


class Message(Segment):
    def __init__(
        self, parts: Iterable[Part], place: str, directives: re.Pattern[str] = LIKELY
    ) -> None:
        self._directives, self.verbatim = directives, _or_stand_ins(directives)
        super().__init__(_with_controls_as_codes(parts), place, Layout.FIXED)

    def plain(self) -> str:
        """The translation, for a format whose markup is text."""
        return "".join(part if isinstance(part, str) else part.markup for part in self.parts())

    def _fault(self, translation: str) -> str | None:
        wanted = arguments(self.text, self._directives)
        is_format = wanted or self._directives is not LIKELY
        if is_format and arguments(translation, self._directives) != wanted:
            return "the translation had other placeholders"
        return None

    def _line(self, original: str) -> Line:
        if mark := self._accelerator(original):
            original = original.replace(mark[0], "")
        text, spans = super()._line(original)
        if self._directives is LIKELY:
            return text, spans
        # Left to itself, the translator would take the `% s` of "100% sure" for words.
        known = {at for found in grammar.PLACEHOLDER.finditer(text) for at in range(*found.span())}
        unusual = (
            Span(*found.span(), found[0], ordered=True)
            for found in self.verbatim.finditer(text)
            if not known.issuperset(range(*found.span())) and not STAND_IN.fullmatch(found[0])
        )
        return text, tuple(sorted((*spans, *unusual)))

    def _laid_out(self, new: str, line: str, original: str) -> str:
        new = super()._laid_out(new, line, original)
        if new != original and (mark := self._accelerator(original)):
            return _with_accelerator(new, mark[0], original[mark.end()])
        return new

    def _accelerator(self, text: str) -> regex.Match | None:
        if "\n" in text or ("_" not in text and "&" not in text):
            return None
        found = _ACCELERATOR.search(text)
        return found if found and self.text.count(found[0]) == 1 else None


def _with_accelerator(text: str, mark: str, key: str) -> str:
    """On the same letter if there is one, best at the start of a word. Else on the first."""
    text = text.replace(mark, "")
    words = grammar.FIXED.sub(lambda found: "\0" * len(found[0]), text)
    if _NO_CASE.search(words) and _LATIN.match(key):  # no key types it, so the custom is 文件(_F)
        end = _LAST_WORD_END.match(text).start()
        return f"{text[:end]}({mark}{key.upper()}){text[end:]}"
    for letter in (rf"\b{key}", key, r"\p{L}"):
        if found := regex.search(letter, words, regex.IGNORECASE):
            return text[: found.start()] + mark + text[found.start() :]
    return f"{text} ({mark}{key.upper()})"


def _with_controls_as_codes(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        if isinstance(part, str):
            for odd, piece in enumerate(_CONTROLS.split(part)):
                yield Code(Kind.MARK, piece) if odd % 2 else piece
        else:
            yield part


@cache
def _or_stand_ins(directives: re.Pattern[str]) -> re.Pattern[str]:
    return re.compile(f"{STAND_IN.pattern}|{directives.pattern}", re.VERBOSE)
