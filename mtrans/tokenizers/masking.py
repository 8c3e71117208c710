"""Placeholders for a fragment's inlines, and the inlines back in the place of the placeholders.

A model that was trained here has learnt to copy its placeholders (data/inline_examples.py). A
pretrained one sees a number or an asterisk for each, which it copies anyway.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED, Direction
from mtrans.segments.fragment import Fragment, Inline, Kind
from mtrans.segments.inlines import NUMBER, with_all_inlines
from mtrans.segments.notation import FIGURE, Notation, digits_of
from mtrans.segments.numbers import Number, localised, numbers_in, respelt
from mtrans.segments.width import narrowed
from mtrans.tokenizers import spacing
from mtrans.tokenizers.habits import Fate
from mtrans.tokenizers.tokenizer import (
    APART,
    FOR_TAGS,
    FOR_WORDS,
    PLACEHOLDERS,
    TOUCHING,
    Tokenizer,
    Tokenizers,
)

_PLACEHOLDER = regex.compile(f"([{TOUCHING}{APART}]? ?[{PLACEHOLDERS}])")
_TERM = regex.compile(r"\p{L}{2,}(?:[ -]\p{L}+){0,3}")
_FIGURE = r"[0-9]{1,9}(?:[.,][0-9]{1,9}){0,3}"
_PLAIN_NUMBER = regex.compile(rf"\p{{Sc}}?{_FIGURE}(?:[-–:]{_FIGURE})?[%\p{{Sc}}]?")
_LETTER = regex.compile(r"\p{L}")
_RUNS_ON = regex.compile(r"[\d\p{Latin}]")
_SUFFIX = 2  # letters that a name or a term may gain
_WITHOUT_MARKS = str.maketrans("", "", TOUCHING + APART)
_WORD_END = regex.compile(rf"(?= )|(?<=[{UNSPACED}])(?=\w)|(?<![.!?。！？])(?=[.!?。！？]*$)")


def fates_in(source: Fragment, tokenizers: Tokenizers) -> dict[int, Fate]:
    """Of each inline, in training and in translating alike. Only a COPIED one is masked."""
    fates, tokenizer = dict.fromkeys(inlines := source.places(), Fate.COPIED), tokenizers.source
    for place, inline in inlines.items():
        if inline.name == NUMBER:
            fate = tokenizers.habits.fate(source, place)
            if tokenizer.placeholders and _PLAIN_NUMBER.fullmatch(inline.raw):
                fate = max(fate, Fate.SPELT_OUT)  # a pretrained model can tell a date from a count
            if fate and tokenizer.specials.unknown not in tokenizer.encode([inline.raw])[0]:
                fates[place] = fate
    return fates


def masked_pair(
    source: str, target: str, tokenizers: Tokenizers, random: Random
) -> tuple[str, str]:
    """For training: an inline that both sides have gets the same placeholder on both."""
    source = narrowed(source)
    if not (one := with_all_inlines(Fragment.of([source]))).inlines:
        return source, target
    other, fates = with_all_inlines(Fragment.of([target])), fates_in(one, tokenizers)
    unmatched, twins = _keys(other), dict[int, int]()
    for place, key in _keys(one).items():
        twin = next((its for its in unmatched if unmatched[its] == key), None)
        if twin is not None and fates[place] is Fate.COPIED and len(twins) < len(FOR_WORDS):
            twins[place] = twin
            del unmatched[twin]
    shared = {place: inline for place, inline in one.places().items() if place in twins}
    chosen = _placeholders(shared, random.sample(FOR_WORDS, len(FOR_WORDS)))
    theirs = {twins[place]: chosen[place] for place in chosen}
    return masked(one, chosen, tokenizers.source), masked(
        other, theirs, tokenizers.target, marks=True
    )


def _keys(fragment: Fragment) -> dict[int, str]:
    """What twins have in common: 1,500 is 1.500 in another language."""
    inlines, texts = fragment.places(), texts_of(fragment)
    return {
        at: FIGURE.sub(lambda found: digits_of(found[0]), text)
        if inlines[at].name == NUMBER
        else text
        for at, text in texts.items()
    }


def texts_of(fragment: Fragment) -> dict[int, str]:
    return {place: fragment[place : place + 1].restored() for place in fragment.places()}


def _placeholders(inlines: Mapping[int, Inline], for_words: Iterable[str]) -> dict[int, str]:
    unused = iter(for_words)
    return {at: next(unused) if inline.kind.is_word else FOR_TAGS for at, inline in inlines.items()}


def masked(
    fragment: Fragment, placeholders: Mapping[int, str], tokenizer: Tokenizer, marks: bool = False
) -> str:
    """A pretrained model gets its words spaced as they were, and needs no marks."""
    written, marks = "", marks and not tokenizer.placeholders and tokenizer.can_spell(APART)
    done = 0
    for place, placeholder in sorted(placeholders.items()):
        written, done = written + fragment.text[done:place], place + 1
        if tokenizer.placeholders and placeholder != FOR_TAGS:
            written += " " * bool(_RUNS_ON.match(written[-1:])) + placeholder
        else:
            is_marked = marks and spacing.is_like_a_word(fragment, place)
            written += f"{spacing.mark_after(written[-3:]) if is_marked else ''} {placeholder}"
            written += " " * (placeholder == FOR_TAGS and spacing.begins_a_word(fragment, place))
    written += fragment.text[done:]
    written = written.replace(f" {APART}", APART) if placeholders else written
    written = fragment.with_text(written).restored()
    return " ".join(written.split())


class Showing(NamedTuple):
    """What the model may see of the inlines. A retry shows it less."""

    words: bool = True  # numbers and terms as they are
    tags: bool = True  # as placeholders


class Masking:
    """For translating one chunk. Each of its inlines goes by its place in the source."""

    def __init__(
        self, source: Fragment, tokenizers: Tokenizers, direction: Direction, showing: Showing
    ) -> None:
        """An inline that is not masked still has a placeholder, in case it must be put back."""
        self.source, self.showing, fates = source, showing, fates_in(source, tokenizers)
        self.inlines = {
            at: its for at, its in source.places().items() if fates[at] < Fate.REWRITTEN
        }
        self.placeholders = _placeholders(self.inlines, FOR_WORDS)
        self._hidden = {
            place: placeholder
            for place, placeholder in self.placeholders.items()
            if fates[place] is Fate.COPIED or not showing.words
        }
        self.text = masked(source, self._hidden, tokenizers.source)
        if not showing.tags:
            self.text = regex.sub(f" ?{FOR_TAGS}", "", self.text).strip()
        self.shown_as = self._shown_as(tokenizers.source) if tokenizers.source.placeholders else {}
        self.numbers, self._language = numbers_in(source, direction), direction.target
        self._localised = localised(source, self.numbers)

    def _shown_as(self, tokenizer: Tokenizer) -> dict[str, str]:
        """For a pretrained model, a glossary's term stands for itself, so words agree with it."""
        shown = {
            self.placeholders[place]: text
            for place, text in texts_of(self.source).items()
            if self.showing.words
            and place in self._hidden
            and self.inlines[place].kind is Kind.WORD
            if _TERM.fullmatch(text) and tokenizer.can_spell(text)
        }
        *for_words, for_tags = tokenizer.placeholders
        unused = iter(sorted(for_words, key=lambda number: number in self.text))
        for each in self._hidden.values():
            shown[each] = shown.get(each) or (for_tags if each == FOR_TAGS else next(unused))
        return shown

    def masked_texts(self) -> list[tuple[str, str]]:
        """Each placeholder that the model sees, and the text of its inline."""
        texts = texts_of(self.source)
        return [(placeholder, texts[place]) for place, placeholder in self._hidden.items()]

    def read(self, written: str) -> str:
        """With placeholders for what was shown. Any other number stays: 47 may be "forty-seven"."""
        for placeholder, shown in sorted(self.shown_as.items(), key=lambda item: -len(item[1])):
            pattern = regex.escape(shown)
            if placeholder != FOR_TAGS:
                like, suffix = ("[0-9]", 0) if shown[0].isdigit() else (SPACED_LETTER, _SUFFIX)
                pattern = f"(?<!{like}){pattern}(?!{like}{{{suffix + 1}}})"
            # A disguise that comes twice must not show, but a term may come again.
            most = int(placeholder != FOR_TAGS and (placeholder, shown) in self.masked_texts())
            marked = partial(_marked, placeholder)
            written = regex.sub(f"(?V1)( ?){pattern}", marked, written, count=most)
        return written.strip()

    def respelt(self, translation: str) -> str:
        return respelt(translation, self.numbers, self._language)

    def lost(self, translation: str) -> list[int]:
        """Those with no placeholder in it. Of tags, the furthest from any that it has."""
        words = [at for at, its in self.placeholders.items() if its not in FOR_TAGS + translation]
        words = [place for place in words if not self._has_value(translation, place)]
        tags, written = self._tags(), _shares_of_tags(translation)
        tags.sort(key=lambda at: min((abs(self._share(at) - its) for its in written), default=0))
        return sorted([*words, *tags[len(written) :]])

    def _has_value(self, translation: str, place: int) -> bool:
        """A number that the model wrote in its own way is not lost. A code such as A4 is."""
        if self.inlines[place].name != NUMBER or _LETTER.search(self.inlines[place].raw):
            return False
        own = (number for number in self.numbers if number.id == self.source.text[place])
        # Of one that the model could not read, "a" or "two" would be a coincidence.
        has = Number.in_digits if place in self._hidden else Number.is_in
        return all(has(number, translation, Notation.of(self._language)) for number in own)

    def is_at_edge(self, place: int) -> bool:
        return place in (0, len(self.source.text) - 1)

    def is_out_of_order(self, translation: str) -> bool:
        wanted = [its for at, its in self.placeholders.items() if self.inlines[at].kind.keeps_order]
        written = (character for character in translation if character in wanted)
        return len(wanted) > 1 and not all(placeholder in written for placeholder in wanted)

    def unmasked(self, translation: str, but: Sequence[int] = ()) -> str:
        """Each inline comes out once, whatever the model did. Pairs of tags stay as their ids."""
        if not self.inlines and not _PLACEHOLDER.search(translation):
            return translation.translate(_WITHOUT_MARKS)
        wanted = {at: its for at, its in self.placeholders.items() if at not in but}
        texts = _PLACEHOLDER.split(self._with_just(wanted, translation))  # text, placeholder, text
        by_kind = {its: iter([at for at in wanted if wanted[at] == its]) for its in PLACEHOLDERS}
        ordered = (place for place in wanted if self.inlines[place].kind.keeps_order)
        result = texts[0].translate(_WITHOUT_MARKS).strip()
        for placeholder, following in zip(texts[1::2], texts[2::2], strict=True):
            place = next(by_kind[placeholder[-1]])
            place = next(ordered) if self.inlines[place].kind.keeps_order else place
            inline, following = self._text_at(place), following.translate(_WITHOUT_MARKS)
            mark = placeholder[0] if spacing.is_like_a_word(self.source, place) else ""
            if mark == APART or (result.endswith("«") and " »" in translation):
                result += " " * bool(result)
            elif mark != TOUCHING:
                result += spacing.gap_before(self.source, place, inline, result[-2:])
            result += inline.text
            if following.strip():
                result += (
                    spacing.gap_after(self.source, place, inline, following) + following.strip()
                )
        return result

    def _with_just(self, wanted: Mapping[int, str], translation: str) -> str:
        left = Counter(wanted.values())

        def kept(found: regex.Match) -> str:
            left[found[0][-1]] -= 1
            return found[0] if left[found[0][-1]] >= 0 else ""

        translation = _PLACEHOLDER.sub(kept, translation).strip()
        # The last resort: as far along as in the source, between the tags that the model did write.
        lost = self.lost(translation)
        written = [self._share(place) for place in self._tags() if place not in lost]
        anchors = [(0.0, 0.0), *zip(written, _shares_of_tags(translation), strict=True), (1.0, 1.0)]
        for place in (place for place in lost if place in wanted):
            after = bisect_left(anchors, (share := self._share(place),), 1)
            (start, new_start), (end, new_end) = anchors[after - 1 : after + 1]
            aim = new_start + (new_end - new_start) * (share - start) / (end - start or 1)
            aim = bool(place) if self.is_at_edge(place) else aim
            translation = _with_one_more(translation, wanted[place], aim)
        return translation

    def _tags(self) -> list[int]:
        return [place for place, its in self.placeholders.items() if its == FOR_TAGS]

    def _share(self, place: int) -> float:
        return place / len(self.source.text)

    def _text_at(self, place: int) -> Fragment:
        return self.source.with_text(self._localised[place : place + 1].restored(but_pairs=True))


def _marked(placeholder: str, found: regex.Match) -> str:
    """A pretrained model has spaced it as it meant to."""
    return f"{APART if found[1] else TOUCHING} {placeholder}"


def _shares_of_tags(translation: str) -> list[float]:
    return [found.start() / len(translation) for found in regex.finditer(FOR_TAGS, translation)]


def _with_one_more(translation: str, placeholder: str, aim: float) -> str:
    """Between words; and not beside a tag, where a pair would hold nothing."""

    def distance(place: int) -> tuple[bool, float]:
        is_beside = placeholder == FOR_TAGS in translation[max(0, place - 1) : place + 2]
        return is_beside, abs(place - aim * len(translation))

    place = min((0, *(found.end() for found in _WORD_END.finditer(translation))), key=distance)
    return f"{translation[:place]} {placeholder}{' ' * (not place)}{translation[place:]}"
