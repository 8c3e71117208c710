"""How much a text says, in any script: about as many letters and words as English would take."""

import regex

from mtrans.languages import UNSPACED

_LETTERS_FOR_ONE = [
    (regex.compile(r"\p{Han}"), 3.2),
    (regex.compile(r"\p{Hangul}"), 2.2),
    (regex.compile(r"[\p{Hiragana}\p{Katakana}]"), 1.3),
]
_UNSPACED = regex.compile(f"[{UNSPACED}]+")
_NAME = regex.compile(r"\p{Lu}\p{Ll}{2,}")
_LETTERS_IN_A_WORD = 5
_LIST, _COPIED = 8, 0.75  # so many names, of which this share is copied


def is_unspaced(text: str) -> bool:
    return bool(_UNSPACED.search(text))


def letters(text: str) -> float:
    if text.isascii():
        return len(text)
    return len(text) + sum((n - 1) * len(script.findall(text)) for script, n in _LETTERS_FOR_ONE)


def words(text: str) -> float:
    unspaced = letters("".join(_UNSPACED.findall(text))) / _LETTERS_IN_A_WORD
    return unspaced + sum(any(map(str.isalnum, word)) for word in _UNSPACED.sub(" ", text).split())


def lacks_names(source: str, translation: str) -> bool:
    """Whether it copies a list of names, but not to its end."""
    if len(names := _NAME.findall(source)) < _LIST or names[-1] in translation:
        return False
    is_copied = sum(name in translation for name in names) >= _COPIED * len(names)
    return is_copied and len(translation) < len(source)
