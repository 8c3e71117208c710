"""How the readers of a language write and read numbers, by the data of CLDR."""

from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from itertools import product
from typing import Any

import regex

from mtrans.languages import SPACED_LETTER, Language, locale_of

# Digits with their separators. A number such as 2.5-3.5 or 3:15 has several figures.
FIGURE = regex.compile(
    r"\d{1,3}(?:['’\p{Zs}]\d{3}(?!\d))++(?:[.,]\d++)? | \d++(?:[.,٫٬]\d++)*+", regex.VERBOSE
)
_ARABIC_MARKS = str.maketrans("٫٬", ".,")
_MOST_DIGITS = 30
_MOST_IN_WORDS = 1000
_CURRENCIES = ("USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR")  # other names are also words
_MORE_UNITS = {"per cent", "times", "x", "bn"}
_NO_UNITS = {"in", "at", "pm", ""}
_WORD_END = rf"(?:(?<!{SPACED_LETTER})|(?!{SPACED_LETTER}))"


class Notation:
    def __init__(self, language: str) -> None:
        self._language, self._locale = language, locale_of(language)
        symbols = self._locale.number_symbols["latn"] if self._locale else {}
        self._is_known = bool(symbols)
        self.decimal, self.group = symbols.get("decimal", "."), symbols.get("group", ",")
        gap = rf"[{regex.escape(self.group)}'’\p{{Zs}}]"
        self._sound = regex.compile(
            rf"(0|(?!0)(?:\d+|\d{{1,3}}(?:{gap}\d{{2,3}})*{gap}\d{{3}}))"
            rf"(?:{regex.escape(self.decimal)}(\d+))?"
        )
        self.scales = self._scales()
        self._scale = regex.compile(rf"[ -]?(\L<words>){_WORD_END}", regex.V1, words=self.scales)

    @staticmethod
    @cache
    def of(language: str) -> "Notation":
        return Notation(language)

    def differs_from(self, other: "Notation") -> bool:
        return self._is_known and other._is_known and self.decimal != other.decimal

    def value(self, figure: str) -> Decimal | None:
        """Nothing for 1.2.3 or 007."""
        if len(figure) > _MOST_DIGITS:
            return None
        found = self._sound.fullmatch(figure.translate(_ARABIC_MARKS))
        return Decimal(f"{digits_of(found[1])}.{found[2] or 0}") if found else None

    def scale(self, following: str) -> int:
        """What a word such as "million" or 万 at its start multiplies by."""
        return self.scales[found[1]] if (found := self._scale.match(following.lower())) else 1

    def is_unit(self, following: str) -> bool:
        """Whether it starts with a unit of measure, a currency or a scale."""
        return bool(self._units().match(following.lower()))

    @lru_cache(maxsize=1024)  # noqa: B019  (there is one for each language, for good)
    def words(self, value: Decimal) -> set[str]:
        """A whole number in words, in all cases and genders, as a count or a rank."""
        from unicode_rbnf import FormatPurpose  # late, as few sentences need it

        found = set[str]()
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
            with suppress(Exception):  # it has no one error for the rules that a language lacks
                if value <= _MOST_IN_WORDS and value == int(value):
                    spelt = _spell_out(Language.of(self._language).code)(int(value), purpose)
                    found |= {word.lower() for word in spelt.text_by_ruleset.values()}
        return found

    def month(self, value: Decimal) -> set[str]:
        forms = self._locale.months.values() if self._locale and 1 <= value <= 12 else ()
        return {form["wide"][int(value)].lower() for form in forms}

    def times_of_day(self) -> set[str]:
        forms = self._locale.day_periods.values() if self._locale else ()
        return {name.lower() for form in forms for name in form["wide"].values()}

    def _scales(self) -> dict[str, int]:
        forms = self._locale.compact_decimal_formats.get("long", {}) if self._locale else {}
        patterns = [(size, its.pattern) for form in forms.values() for size, its in form.items()]
        return {
            word.lower(): int(size) // 10 ** (pattern.count("0") - 1)
            for size, pattern in patterns
            if "0" in pattern and (word := pattern.rpartition("0")[2].strip())
        }

    @cache  # noqa: B019
    def _units(self) -> regex.Pattern:
        names = {*self.scales, *_MORE_UNITS}
        if self._locale:
            data = self._locale._data  # Babel has no public list of units
            for unit, size in product(data["unit_patterns"].values(), ("long", "short")):
                names |= {form.partition("{0}")[2].strip() for form in unit.get(size, {}).values()}
            plurals = (data["currency_names_plural"].get(code, {}) for code in _CURRENCIES)
            money = {name for plural in plurals for name in plural.values()}
            names |= {*money, *(name.split()[-1] for name in money), *_CURRENCIES}
        words = {name.lower() for name in names} - _NO_UNITS
        return regex.compile(
            rf"[\s-]?(?:[%‰°\p{{Sc}}℃℉]|\L<words>{_WORD_END})", regex.V1, words=words
        )


def digits_of(figure: str) -> str:
    """In ASCII, whatever their script."""
    if figure.isascii() and figure.isdecimal():
        return figure
    return "".join(str(int(character)) for character in figure if character.isdecimal())


@cache
def _spell_out(code: str) -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(code).format_number
