"""Each language's plural forms, from Babel: gettext numbers them, and ICU names them."""

from contextlib import suppress
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.messages.plurals import get_plural
from babel.plural import PluralRule

from mtrans.languages import base_code


def gettext_rule(language: str) -> str | None:
    locale = _locale(language)
    return get_plural(locale).plural_forms if locale else None


def named_rule(language: str, ordinal: bool) -> PluralRule | None:
    """A function from a number to its form's name, with all but `other` among its `tags`."""
    if (locale := _locale(language)) is None:
        return None
    return locale.ordinal_form if ordinal else locale.plural_form


@cache
def _locale(language: str) -> Locale | None:
    for code in (language.replace("-", "_"), base_code(language)):
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(code)
    return None
