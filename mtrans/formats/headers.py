"""What the names in a table's header say about its columns."""

from collections.abc import Sequence

import regex

from mtrans.formats.reading import Reading
from mtrans.languages import Language, is_language, matching

_SOURCE = ("source", "src", "original", "orig", "msgid", "input")
_TARGET = ("target", "tgt", "trg", "translation", "translated", "msgstr", "output", "reference")
_TEXT = ("text", "sentence", "segment", "string", "term", "phrase", "message", "value", "content")
_WORD = regex.compile(rf"(?<!\p{{L}})({'|'.join(_SOURCE + _TARGET + _TEXT)})s?(?!\p{{L}})")
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu}\p{Ll})")  # as in sourceText
_BRACKETED = regex.compile(r"[(\[](.*)[)\]]")
_LONGEST = 60


class Header:
    """Each name is a role, a language or both: `Source text`, `text_de`, `Target (de-AT)`."""

    def __init__(self, names: Sequence[str], reading: Reading) -> None:
        self._reading = reading
        plain = [_HUMP.sub(" ", name[:_LONGEST]).casefold() for name in names]
        self._words = [set(_WORD.findall(name)) for name in plain]
        rests = [_WORD.sub("", name).strip(' "_-.:*#/') for name in plain]
        self._rests = [m[1] if (m := _BRACKETED.fullmatch(rest)) else rest for rest in rests]
        self._languages = [Language.of(r, reading.source, reading.target) for r in self._rests]

    def columns(self, holding_text: Sequence[int]) -> tuple[int, int] | None:
        """The source and the target, if the names settle both. A language outweighs a role."""
        source, target = (
            # `id` is also Indonesian.
            sorted(self._in_language(code), key=lambda place: place not in holding_text)
            for code in (self._reading.source, self._reading.target)
        )
        if source[:1] == target[:1] and len(source) < 2:  # `en` is no help between en-US and en-GB
            source = target = []
        target = target or [place for place in self._in_role(_TARGET) if place not in source]
        source = source or self._in_role(_SOURCE) or self._in_role(_TEXT)
        return next(((s, t) for s in source for t in target if s != t), None)

    def names_languages(self) -> bool:
        """`No` and `It` are also sentences, and `German` may stand beside its translation."""
        wanted = {Language.of(self._reading.source).code, Language.of(self._reading.target).code}
        codes = [language.code for language in self._languages]
        named = {code for code in codes if is_language(code) or code in wanted}
        return len(named) > 1 or any(codes.count(code) == 1 for code in named & wanted)

    def _in_language(self, code: str) -> list[int]:
        nearest = matching(code, self._languages, or_nearest=True)
        return matching(code, self._languages) or (nearest if len(nearest) == 1 else [])

    def _in_role(self, role: tuple[str, ...]) -> list[int]:
        return [
            place
            for place, words in enumerate(self._words)
            if not self._rests[place] and words & set(role) and words <= {*role, *_TEXT}
        ]
