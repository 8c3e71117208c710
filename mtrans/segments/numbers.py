"""A sentence's numbers: how the target writes each, and whether a translation still has it.

A quantity keeps its value as the target's readers read it. Any other number keeps its characters.
"""

from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER, Direction
from mtrans.segments.fragment import ID, Fragment, Kind
from mtrans.segments.inlines import NUMBER, with_all_inlines
from mtrans.segments.notation import FIGURE, Notation, digits_of

_LOOK = 40  # characters
_LABELS = """version versions versión versione versão versie wersja версия версии 版本
    バージョン 버전 port ports порт 端口 ポート section chapter clause id no. nr. §"""
_AFTER_A_LABEL = regex.compile(
    rf"""(?r)(?: (?<!{SPACED_LETTER}) \L<labels> :?\ ? (?:[\d.]+,?\ (?:\p{{Ll}}{{2,3}}\ )?)*
               | (?<!\d)\p{{Latin}} | [\#\[{{] | \w\( | [<>~=!]=\ ? )""",
    regex.V1 | regex.IGNORECASE | regex.VERBOSE,
    labels=_LABELS.split(),
)
_AFTER_A_NAME = regex.compile(r"(?r)\p{Lu}\p{L}* ")
_AFTER_GRAMMAR = regex.compile(r"(?ri)\b(?:an?|the|of|by|to|at|about|is|was|than|and) ")
_YEAR_OF_AN_ERA = regex.compile(r"\p{Han}{2}\d\d?年")
_AFTER_A_CURRENCY = regex.compile(r"(?r)(?:\p{Sc}|\b(?:USD|EUR|GBP|CHF|Rs)) ?(?:[\d.,]+[-–])?")
_REST_OF_RANGE = regex.compile(r"(?: ?(?:[-–~〜]|\p{Ll}{1,3}) ?\d[\d.,]*)?")
_WORD_START = regex.compile(rf"(?<!{SPACED_LETTER})|(?!{SPACED_LETTER})", regex.V1)
_IP_ADDRESS = regex.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_HALF_OF_DAY = regex.compile(r"(?::\d\d)? ?([ap])\.?m\b", regex.IGNORECASE)
_PART_OF_A_TIME = regex.compile(r"(?r)\d(?: ?[-–:] ?| to )")
_HOUR = regex.compile(r"\d{1,3}")
_NOON = 12


class Role(Enum):
    QUANTITY = auto()
    NAME = auto()  # a version, a port or a code, for which no other spelling will do
    EITHER = auto()  # "a 7.6 quake", which nobody misreads; so the model may choose
    UNCLEAR = auto()  # 1.250 may be either too, but a German would misread the quantity


class Number(NamedTuple):
    figure: str  # as the source has it
    spelt: str  # as the target is to have it
    role: Role
    value: Decimal | None
    scale: int  # of a word after it, such as "million"
    hour: int | None  # of 24, if it stands before a.m. or p.m.
    is_free: bool  # its translation cannot be checked
    id: str  # of its inline

    def in_digits(self, translation: str, target: Notation) -> bool:
        figures = FIGURE.findall(translation)
        apart = (part for figure in figures for part in figure.split(" "))  # they may be two
        return any(self.is_spelt_by(figure, target) for figure in (*figures, *apart))

    def is_spelt_by(self, figure: str, target: Notation) -> bool:
        if figure in (self.figure, self.spelt):
            return True
        if self.role is Role.NAME and digits_of(figure) == digits_of(self.figure):
            return True
        return self.value is not None and self.value == target.value(figure)

    def in_words(self, translation: str, target: Notation) -> bool:
        return self.value is not None and _has_any(translation, target.words(self.value))

    def is_converted(self, translation: str, target: Notation) -> bool:
        """Into a month, the hour of another clock, or another scale: 36万 is 360,000."""
        if self.value is None or self.is_free:
            return self.is_free
        for found in FIGURE.finditer(translation):
            after = translation[found.end() : found.end() + _LOOK]
            if (target.value(found[0]) or -1) * target.scale(after) == self.value * self.scale:
                return True
            if self.hour == int(_HOUR.match(found[0])[0]) or _hour(found[0], after) == int(
                self.value
            ):
                return True
        return _has_any(translation, target.month(self.value))

    def is_in(self, translation: str, target: Notation) -> bool:
        ways = self.in_digits, self.in_words, self.is_converted
        return any(way(translation, target) for way in ways)


def _hour(figure: str, after: str) -> int | None:
    if not (half := _HALF_OF_DAY.match(after)) or (hour := int(_HOUR.match(figure)[0])) > _NOON:
        return None
    return hour % _NOON + _NOON * (half[1].lower() == "p")


def _has_any(text: str, words: set[str]) -> bool:
    """At the start of a word, which may be a compound."""
    text = text.lower()
    found = tuple(word for word in words if word in text)
    starts = _WORD_START.finditer(text) if found else ()
    return any(text.startswith(found, start.end()) for start in starts)


def numbers_in(sentence: Fragment, direction: Direction) -> list[Number]:
    """One for each figure, also of numbers that were joined with other inlines."""
    if not any(inline.name == NUMBER for inline in sentence.inlines.values()):
        return []
    notations = Notation.of(direction.source), Notation.of(direction.target)
    parts = list(_without_tags(sentence, sentence.text))
    text, start, found = "".join(part for _, part in parts), 0, []
    for id, part in parts:
        for figure in FIGURE.finditer(text, start, start + len(part)) if id else ():
            before = text[max(0, figure.start() - _LOOK) : figure.start()]
            after = text[figure.end() : figure.end() + _LOOK]
            found.append(_number(id, figure[0], before, after, *notations))
        start += len(part)
    return found


def has_other_number(source: str, translation: str, direction: Direction) -> bool:
    """Each has one that the other lacks in any spelling, as when a translation is stale."""
    figures = [set(FIGURE.findall(text)) for text in (source, translation)]
    if figures[0] <= figures[1] or figures[1] <= figures[0]:
        return False

    def lacks_one(text: str, other: str, way: Direction) -> bool:
        numbers = numbers_in(with_all_inlines(Fragment.of([text])), way)
        return not all(number.is_in(other, Notation.of(way.target)) for number in numbers)

    back = Direction(direction.target, direction.source)
    return lacks_one(source, translation, direction) and lacks_one(translation, source, back)


def _without_tags(sentence: Fragment, text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of the text, after its id if it is a number."""
    for part in regex.split(f"({ID.pattern})", text):
        if not (inline := sentence.inlines.get(part)):
            yield "", part
        elif inline.name == NUMBER:
            yield part, inline.raw
        elif isinstance(inline.raw, str) and (inline.kind.is_word or inline.kind is Kind.SYMBOL):
            yield from _without_tags(sentence, inline.raw)


def _number(
    id: str, figure: str, before: str, after: str, source: Notation, target: Notation
) -> Number:
    hour = None if _PART_OF_A_TIME.match(before) else _hour(figure, after)
    after = after[_REST_OF_RANGE.match(after).end() :]
    role, spelt = _role(figure, before, after, source, target), figure
    in_prose = (before + after).strip() and not _AFTER_A_NAME.match(before)
    if source.differs_from(target) and (
        role is Role.QUANTITY or (role is Role.UNCLEAR and in_prose)
    ):
        marks = {source.decimal: target.decimal, source.group: target.group}
        spelt = regex.sub("[.,]", lambda mark: marks[mark[0]], figure)
    scale = source.scale(after)
    is_free = scale not in (1, *target.scales.values())  # 1億2000万 is one number elsewhere
    is_free |= bool(_YEAR_OF_AN_ERA.match(before[-2:] + figure + after))
    return Number(figure, spelt, role, source.value(figure), scale, hour, is_free, id)


def _role(figure: str, before: str, after: str, source: Notation, target: Notation) -> Role:
    if (value := source.value(figure)) is None or _IP_ADDRESS.fullmatch(figure):
        return Role.NAME
    if _AFTER_A_CURRENCY.match(before):
        return Role.QUANTITY
    is_labelled = _AFTER_A_LABEL.match(before)
    if source.decimal != "." or "." not in figure or source.group in figure:  # it is no version
        return Role.NAME if is_labelled else Role.QUANTITY
    is_misread = source.differs_from(target) and target.value(figure) not in (None, value)
    if source.is_unit(after) and (is_misread or not is_labelled):
        return Role.QUANTITY
    if is_misread and not is_labelled:
        return Role.UNCLEAR
    return Role.EITHER if _AFTER_GRAMMAR.match(before) and not is_labelled else Role.NAME


def localised(sentence: Fragment, numbers: list[Number]) -> Fragment:
    """The same text, whose inlines are spelt for the target."""
    if not (changed := {number.id for number in numbers if number.spelt != number.figure}):
        return sentence
    inlines = dict(sentence.inlines)
    for id in changed:
        spelt = {number.figure: number.spelt for number in numbers if number.id == id}
        raw = FIGURE.sub(lambda found, spelt=spelt: spelt.get(found[0], found[0]), inlines[id].raw)
        inlines[id] = inlines[id]._replace(raw=raw)
    return Fragment(sentence.text, inlines)


def _tells_the_half(text: str, language: Notation) -> bool:
    """Of the day, as "p.m." and "abends" do."""
    has_letters = any(_HALF_OF_DAY.match(text, found.end()) for found in FIGURE.finditer(text))
    return has_letters or _has_any(text, language.times_of_day())


def respelt(translation: str, numbers: list[Number], language: str) -> str:
    """Repairs figures that a model wrote itself.

    It may copy 1,500 into German, make 3,11 of a version, or leave out the p.m. of 8:45.
    """
    left = list(numbers)

    def repaired(found: regex.Match) -> str:
        figure, target = found[0], Notation.of(language)
        if not (meant := [number for number in numbers if number.is_spelt_by(figure, target)]):
            return figure
        number = min(meant, key=lambda number: (number not in left, figure not in number[:2]))
        left[:] = (other for other in left if other is not number)
        is_other_hour = number.hour not in (None, int(_HOUR.match(figure)[0]))
        if is_other_hour and not _tells_the_half(translation, target):
            return _HOUR.sub(str(number.hour), figure, count=1)
        return number.spelt if number.role is Role.NAME or figure == number.figure else figure

    return FIGURE.sub(repaired, translation) if numbers else translation
