"""Forms of address: whether a text says du or Sie, tu or vous."""

from enum import Enum

import regex

from mtrans.languages import Direction, Language


class Form(Enum):
    FAMILIAR, POLITE = range(2)


_PRONOUNS = {
    "de": (r"(?i:du|dich|dir|dein(?:e[mnrs]?)?)", r"Sie|Ihnen|Ihr(?:e[mnrs]?)?"),
    "es": (r"(?i:tú|tus?|te|ti|contigo)", r"(?i:usted)"),
    "fr": (r"(?i:tu|toi|te|ton|ta|tes)", r"(?i:vous|votre|vos|veuillez)"),
    "nl": (r"(?i:je|jij|jouw?)", r"(?i:uw?)"),
    "ru": (r"(?i:ты|теб[яе]|тобой|тво\w{1,3})", r"(?i:вы|вас|вам|вами|ваш\w{0,3})"),
}
_WHOLE = r"(?<![\w/.])(?:{})(?![\w/])"
_YOU = regex.compile(r"(?i)^(?!\W*(?:she|her|its?|they|their)\b).*\b(?:you|yours?|yourself)\b")
# There, German "Sie" may as well be "she" or "they".
_AT_THE_START = regex.compile(r"(?<=(?:^|[.!?:])\W*)(?:Sie|Ih[nr]\w*)\b")
_POSSESSIVE = regex.compile(r"\bIhr(?=(?:e[mnrs]?)?\b)")


def forms_in(translation: str, source: str, direction: Direction) -> set[Form]:
    """None, in a language that is not listed."""
    patterns = _PRONOUNS.get(Language.of(direction.target).code, ())
    if patterns and not _YOU.search(source):
        translation = _AT_THE_START.sub("", translation)
    both = zip(Form, patterns, strict=False)
    return {form for form, its in both if regex.search(_WHOLE.format(its), translation)}


def with_familiar_possessives(translation: str, source: str, direction: Direction) -> str:
    """In German, they have the polite ones' endings, and no verb agrees with them."""
    if Language.of(direction.target).code != "de":
        return translation
    first = "Dein" if _YOU.search(source) else "Ihr"
    starts = {found.start() for found in _AT_THE_START.finditer(translation)}
    return _POSSESSIVE.sub(lambda found: first if found.start() in starts else "dein", translation)
