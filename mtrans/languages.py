"""What mtrans knows about language codes and scripts."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import regex

# A regular-expression class of the scripts that put no spaces between words, and their stops.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\u3001-\u303f\uff01-\uff60ー"
SPACED_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"  # needs regex.V1

# Other names that a table's header may give a language: ISO 639-3, English and its own.
_NAMES = {
    "ar": "ara arabic العربية",
    "cs": "ces cze czech čeština",
    "da": "dan danish dansk",
    "de": "deu ger german deutsch",
    "el": "ell greek ελληνικά",
    "en": "eng english englisch anglais inglés 英语 英文",
    "es": "spa spanish español",
    "fi": "fin finnish suomi",
    "fr": "fra fre french français",
    "he": "heb hebrew עברית",
    "hi": "hin hindi हिन्दी",
    "hu": "hun hungarian magyar",
    "id": "ind indonesian",
    "it": "ita italian italiano",
    "ja": "jpn japanese 日本語",
    "ko": "kor korean 한국어",
    "nl": "nld dutch nederlands",
    "no": "nb nor nob norwegian norsk",
    "pl": "pol polish polski",
    "pt": "por portuguese português",
    "ro": "ron romanian română",
    "ru": "rus russian русский",
    "sv": "swe swedish svenska",
    "th": "tha thai ไทย",
    "tr": "tur turkish türkçe",
    "uk": "ukr ukrainian українська",
    "vi": "vie vietnamese",
    "zh": "zho cmn chinese mandarin 中文 汉语",
}
_SCRIPTS = {
    "Arabic": "ar fa ur",
    "Cyrillic": "be bg mk ru uk",
    "Devanagari": "hi mr ne",
    "Greek": "el",
    "Han Hiragana Katakana": "ja zh",
    "Hangul": "ko",
    "Hebrew": "he",
    "Thai": "th",
}
_LONGEST_LABEL = 60
_MOST_TO_IDENTIFY = 2000  # characters; more would only take longer
_NO_LANGUAGE = "zxx"
_CODES = {name: code for code, names in _NAMES.items() for name in names.split()}
_LABEL = regex.compile(
    r"""(?P<language>\w+?)
        (?:[-_](?P<variety>[a-z0-9]{2,4}))*
        (?:(?:[-@]|(?<=[-_]\w\w)_)(?P<variety>[a-z0-9]{1,8}))*  # de-DE-x-formal, sr@latin
        (?:\.utf-?8)?
        (?:\ ?\((?P<variety>.*)\))?""",
    regex.VERBOSE,
)
_SAME_VARIETY = {"simplified": "hans", "traditional": "hant", "latin": "latn", "uk": "gb"}
_CHINESE_SCRIPTS = {"cn": "hans", "sg": "hans", "tw": "hant", "hk": "hant", "mo": "hant"}


def base_code(label: str) -> str:
    """The plain code in a label: "zh" for "zh-CN", "cmn" or "Chinese (Simplified)"."""
    return _parse(label)[0]


@lru_cache(maxsize=256)
def _parse(label: str) -> tuple[str, frozenset[str]]:
    """The language, and what narrows it down: a script, a region, a manner."""
    if len(label) > _LONGEST_LABEL or not (match := _LABEL.fullmatch(label.strip().casefold())):
        return label.casefold(), frozenset()
    code = _CODES.get(match["language"], match["language"])
    variety = {_SAME_VARIETY.get(tag, tag) for tag in match.captures("variety")}
    if code == "zh":
        variety |= {_CHINESE_SCRIPTS.get(tag, tag) for tag in variety}
    return code, frozenset(variety)


def matching(language: str, labels: Sequence[str], or_nearest: bool = False) -> list[int]:
    """The places of the labels that name the language, best first.

    `de` and `de-AT` match each other. `zh-CN` does not match `zh-TW`, except as the nearest.
    """
    code, wanted = _parse(language)
    found = {i: variety for i, (its, variety) in enumerate(map(_parse, labels)) if its == code}
    places = [i for i, variety in found.items() if variety <= wanted or wanted <= variety]
    if not places and found and or_nearest:
        most = max(len(variety & wanted) for variety in found.values())
        places = [i for i, variety in found.items() if len(variety & wanted) == most]
    return sorted(places, key=lambda i: (-len(found[i] & wanted), len(found[i] - wanted)))


def find_language(language: str, labels: Sequence[str]) -> int | None:
    """Which label names the language best."""
    return next(iter(matching(language, labels, or_nearest=True)), None)


def english_name(code: str) -> str:
    names = _NAMES.get(code, "").split()
    return next((name.title() for name in names if len(name) > 3), code)


def is_language(label: str) -> bool:
    return base_code(label) in _NAMES


def share_in_script(text: str, language: str) -> float:
    """How much of a text is in the language's script. With an unknown language, none."""
    code = base_code(language)
    listed = (names for names, codes in _SCRIPTS.items() if code in codes.split())
    scripts = next(listed, "Latin" if code in _NAMES else "").split()
    found = sum(len(regex.findall(rf"\p{{Script={script}}}", text)) for script in scripts)
    return found / max(1, sum(map(str.isalpha, text)))


def identify(text: str, among: Sequence[str], others: float = 0) -> list[tuple[str, float]]:
    """Languages, likeliest first, with confidences that add up to 1.

    `others` is the prior of each language that was not given, where a given one's is 1.
    """
    codes = {language: base_code(language) for language in among}
    chances = dict(_identifier().rank(text[:_MOST_TO_IDENTIFY]))
    rest = {code: chance for code, chance in chances.items() if code not in codes.values()}
    # A language that the identifier does not know may look like any that was not asked about.
    unknown = max(rest.values())
    found = {language: chances.get(code, unknown) + 1e-30 for language, code in codes.items()}
    if others:
        found |= {code: others * chance for code, chance in rest.items() if code != _NO_LANGUAGE}
    total = sum(found.values())
    return sorted(((name, c / total) for name, c in found.items()), key=lambda pair: -pair[1])


def likeness(text: str, language: str) -> float | None:
    """Above a half if the text is more like the language than like any other, if that is known."""
    if base_code(language) not in _identifier().labels:
        return None
    return dict(identify(text, [language, "und"]))[language]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # its model takes a second to load

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
