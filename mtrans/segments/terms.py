"""A glossary's terms: where a source uses them, and whether a translation has them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER, Direction
from mtrans.segments.fragment import Found, word
from mtrans.segments.word_forms import WordForms

TERM = "term"  # the name of an inline
_PART = regex.compile(rf"{SPACED_LETTER}+|(?<!\w)-|-(?!\w)|[^\s-]", regex.V1)
_JUST_WORDS = regex.compile(r"[\p{L}\p{M}]++(?:[ '’-][\p{L}\p{M}]++)*+")
_HYPHENATED = regex.compile(r"\b[a-z]++(?:-[a-z]++)++")
_IN_A_NAME = regex.compile(r"(?<=[A-Z][-_])[A-Z]{4,}|[A-Z]{4,}[-_][A-Z]{2}")  # as in DATE-OR-FILE
_LETTER, _SMALL = regex.compile(r"\p{L}"), regex.compile(r"\p{Ll}")


class Use(NamedTuple):
    """A term in a source."""

    start: int
    end: int
    term: str
    translations: tuple[str, ...]  # any of them will do, and the first is preferred
    is_plural: bool

    @property
    def is_verbatim(self) -> bool:
        """It is not to be translated."""
        return self.translations == (self.term,)

    def is_in_a_name(self, source: str, translation: str) -> bool:
        """It is a part of a hyphenated word in lower case, which the translation has kept."""
        words = (
            its for its in _HYPHENATED.finditer(source) if its.start() <= self.start < its.end()
        )
        return any(its[0] in translation and len(its[0]) > self.end - self.start for its in words)


class Glossary:
    """A term in lower case matches in any case; one with capitals matches only as written."""

    def __init__(self, pairs: Iterable[tuple[str, str]], direction: Direction) -> None:
        self._source, self.forms = WordForms(direction.source), WordForms(direction.target)
        self._terms: dict[tuple[str, ...], dict[str, list[str]]] = {}
        for term, translation in pairs:
            key = tuple(_parts(term.lower()))
            self._terms.setdefault(key, {}).setdefault(term, []).append(translation)
        self._starts = {key[:end] for key in self._terms for end in range(1, len(key) + 1)}

    def uses(self, text: str) -> Iterator[Use]:
        """Whole words, of which the longest run wins. A noun is not used where a verb stands."""
        for use, is_verb in self._matches(text):
            if self.forms.has_capital_nouns and self._source.is_used_as_a_noun(text, *use[:2]):
                nouns = tuple(x for x in use.translations if not self.forms.may_be_a_verb(x))
                use = use if use.is_verbatim else use._replace(translations=nouns)
            fitting = [its for its in use.translations if self.forms.may_be_a_verb(its) == is_verb]
            if own := tuple(dict.fromkeys(fitting if is_verb else [*fitting, *use.translations])):
                yield use._replace(translations=own)

    def may_be_noun_for_verb(self, text: str, use: Use) -> bool:
        is_noun = self.forms.has_capital_nouns and use.translations[0][0].isupper()
        return is_noun and not use.is_verbatim and self._source.may_stand_as_a_verb(text, *use[:2])

    def as_a_verb(self, use: Use) -> Use:
        return use._replace(translations=tuple(filter(self.forms.may_be_a_verb, use.translations)))

    def has_noun_for_verb(self, source: str, translation: str) -> bool:
        """A model may itself take "Water the plants" for a noun, which a term then shows."""
        matches = list(self._matches(source)) if self.forms.has_capital_nouns else []
        nouns = {
            form
            for use, is_verb in matches
            if is_verb and sum(use.term == other.term for other, _ in matches) == 1
            for noun in filter(str.istitle, use.translations)
            for form in (noun, *self.forms.of(noun, is_plural=True))
        }
        return any(part in nouns for part in _parts(translation))

    def _matches(self, text: str) -> Iterator[tuple[Use, bool]]:
        """Each with whether it stands as a verb."""
        parts, done = list(_PART.finditer(text.replace("’", "'"))), 0
        for first, part in enumerate(parts):
            is_free = part.start() >= done and not _IN_A_NAME.match(text, part.start())
            if is_free and (use := self._longest(text, parts, first)):
                done, is_verb = use.end, self._source.is_used_as_a_verb(text, use.start, use.end)
                yield use, is_verb and not use.is_verbatim

    def _longest(self, text: str, parts: Sequence[regex.Match], first: int) -> Use | None:
        found = None
        ways: list[tuple[str, ...]] = [()]  # to read the words so far; as they stand comes first
        for last in range(first, len(parts)):
            own = parts[last][0]
            verbs = self._source.infinitives(own) if self.forms.has_capital_nouns else []
            forms = dict.fromkeys([own, *self._source.singulars(own), *verbs * (last == first)])
            longer = ((*way, form) for way in ways for form in forms)
            if not (ways := [way for way in longer if _lowered(way) in self._starts]):
                break
            for way in reversed(ways):
                known = self._terms.get(_lowered(way), {})
                as_written = [term for term in known if tuple(_parts(term)) == way]
                for term in (as_written or [term for term in known if term == term.lower()])[:1]:
                    is_plural = way != tuple(part[0] for part in parts[first : last + 1])
                    span = parts[first].start(), parts[last].end()
                    use = Use(*span, term, tuple(known[term]), is_plural)
                    if way[0] in self._source.infinitives(parts[first][0]):
                        use = self.as_a_verb(use)._replace(is_plural=False)
                    found = use if use.translations else found
        return found

    def inlines(
        self, text: str, can_read: Callable[[str], bool], can_write: Callable[[str], bool]
    ) -> Iterator[Found]:
        """The terms that are put in as they are given, since a model could only spoil them.

        Those are what it cannot spell, what holds more than words, and a text that is just a term.
        """
        uses = list(self.uses(text))
        covered = sum(len(_LETTER.findall(text, use.start, use.end)) for use in uses)
        is_inflected = any(u.is_plural or u.end - u.start > len(u.term) for u in uses)
        is_all = covered == len(_LETTER.findall(text)) and not is_inflected
        is_all = is_all and (not uses[1:] or all(use.is_verbatim for use in uses))
        for use in uses:
            own, its = text[use.start : use.end], use.translations[0]
            is_plain = _JUST_WORDS.fullmatch(own) and _JUST_WORDS.fullmatch(its)
            if own[3:] and own.isupper() and use.term.islower() and _SMALL.search(text):
                yield use.start, use.end, word(its.upper(), TERM)  # as FILE is in a help text
            elif is_all or not (is_plain and can_read(own) and can_write(its)):
                is_capital = is_all and own[0].isupper() and its.islower() and not use.is_verbatim
                yield (
                    use.start,
                    use.end,
                    word(its[0].upper() + its[1:] if is_capital else its, TERM),
                )

    def missed(self, uses: Sequence[Use], translation: str) -> list[Use]:
        """Once, and in any form, is enough. But what is not to be translated stays every time."""
        times = Counter(use.term for use in uses)
        return [
            use
            for use in uses
            if (
                translation.count(use.term.upper() if translation.isupper() else use.term)
                < times[use.term]
                if use.is_verbatim
                else not any(self.forms.pattern(x).search(translation) for x in use.translations)
            )
        ]


def _parts(text: str) -> list[str]:
    """Words and signs. A hyphen between words counts as a space."""
    return _PART.findall(text.replace("’", "'"))


def _lowered(parts: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(str.lower, parts))
