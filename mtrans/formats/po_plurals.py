"""The rule for plurals that a catalogue's header gets."""

from babel.messages.plurals import get_plural

from mtrans.languages import locale_of

# Where msginit's table differs from CLDR's, which Babel has. A program's other catalogues follow
# msginit, and Django joins them by their rules.
_GETTEXT = {
    language: rule
    for languages, rule in {
        "ca es he it lld pt scn vec": "nplurals=2; plural=(n != 1);",
        "fr pt_BR": "nplurals=2; plural=(n > 1);",
        "ga": "nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2;",
        "lv": "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2);",
    }.items()
    for language in languages.split()
}


def rule_for(language: str) -> str | None:
    if not (locale := locale_of(language)):
        return None
    own = _GETTEXT.get(f"{locale.language}_{locale.territory}") or _GETTEXT.get(locale.language)
    return own or get_plural(locale).plural_forms
