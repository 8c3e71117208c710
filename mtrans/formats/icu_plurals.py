"""The branches that a plural needs in the target language, each with the source's for it.

`lacking` are those that do not show the count. "One dog" will not do for a form that 21 takes too.
"""

from collections import defaultdict
from functools import cache

from babel.plural import PluralRule

from mtrans.languages import locale_of
from mtrans.segments.variables import arguments

FORMS = ("zero", "one", "two", "few", "many", "other")


def for_icu(given: list[str], lacking: set[str], rule: PluralRule, offset: int) -> dict[str, str]:
    chosen = {key: key for key in given if key not in FORMS}
    numbers, usable = _numbers(rule), set(given)
    for number, form in enumerate(FORMS[:3]):
        if form in lacking and numbers.get(form) != [number] and (form == "one" or form in numbers):
            chosen.setdefault(f"={number + offset}", form)
            usable.remove(form)
    for form in (form for form in FORMS if form in rule.tags or form == "other"):
        # A form that no whole number takes is for fractions.
        exact = [f"={number + offset}" in chosen for number in numbers.get(form, [])]
        if form in usable or not (exact and all(exact)):
            chosen[form] = form if form in usable else "other"
    return chosen


def for_flutter(given: list[str], lacking: set[str], rule: PluralRule) -> dict[str, str]:
    """There `=1` is another name for `one`: it takes 1, and all else that the form takes."""
    chosen, numbers = dict[str, str](), _numbers(rule)
    for number, form in enumerate(FORMS[:3]):
        own = next((key for key in given if key in (f"={number}", form)), None)
        others = set(numbers.get(form, [])) - {number}
        if own in lacking and others == {0} and form == "one":  # as in French
            chosen |= {} if chosen else {"=0": "other"}
        elif own in lacking and others:
            own = None
        if own or form in rule.tags:
            chosen[own or form] = own or "other"
    rest = (form for form in FORMS[3:] if form in rule.tags or form == "other")
    return chosen | {form: form if form in given else "other" for form in rest}


def for_keys(
    texts: dict[str, str], language: str, has_own_zero: bool, is_ordinal: bool = False
) -> dict[str, str]:
    """Where each form has a key, and none is for one number alone, except perhaps `zero`."""
    if not (locale := locale_of(language)):
        return {form: form for form in texts}
    rule = locale.ordinal_form if is_ordinal else locale.plural_form
    numbers, shown = _numbers(rule), len(arguments(texts["other"]))
    chosen = {"zero": "zero"} if has_own_zero and "zero" in texts else {}
    for number, form in enumerate(FORMS):
        if form in rule.tags or form == "other":
            others = set(numbers.get(form, [])) - {number, *([0] if "zero" in chosen else [])}
            is_lacking = form in FORMS[:3] and len(arguments(texts.get(form, ""))) < shown
            is_usable = form in texts and not is_ordinal and not (is_lacking and others)
            chosen[form] = form if is_usable else "other"
    return chosen


def forms_of(language: str) -> set[str]:
    return {"other", *locale.plural_form.tags} if (locale := locale_of(language)) else set(FORMS)


@cache
def _numbers(rule: PluralRule) -> dict[str, list[int]]:
    """The small ones that take each form."""
    numbers = defaultdict(list)
    for number in range(200):
        numbers[rule(number)].append(number)
    return dict(numbers)
