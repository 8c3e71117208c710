"""Writing the source as the model is used to seeing it: plain letters, and ordinary case.

All that is known of a model's habits is its vocabulary: what it saw often has a token of its own.
"""

import unicodedata
from functools import lru_cache

import regex

from mtrans.languages import UNSPACED
from mtrans.tokenizers.tokenizer import FOR_WORDS, Tokenizer

_PLAINER = {
    **dict.fromkeys("’‘‚ʼ´′", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("‐‑‒–—―", "-"),
    "…": "...",
}
_VARIANT_LETTER = regex.compile(r"[[\p{Lu}\p{Ll}\p{Lt}]&&\P{Decomposition_Type=None}]", regex.V1)
_APOSTROPHE = regex.compile(r"(?<=\p{L})['’‘ʼ´`′](?=\p{L})|(?<=s)’(?<!‘.{0,200})")
_CURLY_PAIR = regex.compile(rf"“([^“”„{UNSPACED}]*+)”")
_WORD = regex.compile(r"[\p{Lu}\p{Ll}][\p{Lu}\p{Ll}\p{M}]*(?:['’]\p{L}{1,2}\b)?")
_FIRST = regex.compile(rf"[\p{{L}}{FOR_WORDS}]")
# English titles leave these in lower case.
_MINOR = "a an and as at but by for from in into is nor of on or over per the to up via vs with"
_MINOR_WORDS = frozenset(_MINOR.split())
_UNCASED = regex.compile(r"\p{Lo}")
_LETTERS_IN_A_KNOWN_TOKEN = 3


class Speller:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        held = "".join(tokenizer.subwords)
        self._plainer = str.maketrans(
            {
                fancy: plain
                for fancy, plain in _PLAINER.items()
                if fancy not in held or not tokenizer.can_spell(fancy)
            }
        )
        ranked = "".join(tokenizer.subwords[i] for i in tokenizer.common_first())
        rarity = {mark: (ranked + mark).find(mark) for mark in "'’\"”"}
        self._apostrophe = min("'’", key=rarity.__getitem__)
        self._straightens = rarity['"'] < rarity["”"]
        self._tokens = lru_cache(10_000)(lambda word: len(tokenizer.encode([word])[0]))

    def can_spell(self, text: str) -> bool:
        return self._tokenizer.can_spell(text if text.isascii() else self.plain(text))

    def plain_letters(self, text: str) -> str:
        """Ligatures as their letters, and so too wide or mathematical letters, if unknown."""
        return text if text.isascii() else _VARIANT_LETTER.sub(self._plain_letter, text)

    def plain(self, text: str) -> str:
        """With the apostrophes, quotation marks and dashes that the model knows best."""
        if "'" not in text and "`" not in text and text.isascii():
            return text
        text = _APOSTROPHE.sub(self._apostrophe, text)
        if self._straightens:
            text = _CURLY_PAIR.sub(r'"\1"', text)
        return text.translate(self._plainer)

    def in_ordinary_case(self, text: str, titles_too: bool) -> str:
        """Capitals and Title Case as a sentence would have them. Other text stays as it is."""
        if text[1:].islower() or not (titles_too or text.isupper()):
            return text
        words = _WORD.findall(text)
        major = [word for word in words[1:] if word not in _MINOR_WORDS]
        is_title = major and all(word[0].isupper() for word in [words[0], *major])
        if not (text.isupper() or is_title):
            return text
        if text.isupper() and all(self._tokens(word) == 1 for word in words):
            return text
        first = _FIRST.search(text).start()

        def recased(word: regex.Match) -> str:
            usual = self._usual_form(word[0], is_shouted=text.isupper())
            return usual[0].upper() + usual[1:] if word.start() == first else usual

        return _WORD.sub(recased, text)

    def with_a_known_start(self, text: str) -> str:
        """The model may have met a word only inside sentences: "guitar", but never "Guitar"."""
        first = _WORD.match(text)
        if not first or not first[0].istitle() or self._tokens(first[0]) == 1:
            return text
        return text[0].lower() + text[1:] if self._tokens(first[0].lower()) == 1 else text

    def knows_no_word(self, text: str) -> bool:
        words = (word[0] for word in _WORD.finditer(text))
        knows_one = any(self._is_known(word) or self._is_known(word.lower()) for word in words)
        return not knows_one and not _UNCASED.search(text)

    def _is_known(self, word: str) -> bool:
        """Whether it is spelt in a few long tokens, and not in rare subwords."""
        return self._tokens(word) <= max(1, len(word) / _LETTERS_IN_A_KNOWN_TOKEN)

    def _usual_form(self, word: str, is_shouted: bool) -> str:
        lower = word.lower()
        if lower.partition("'")[0] == "i":
            return word.capitalize()
        if not is_shouted and (word[1:] != lower[1:] or not self._is_known(lower)):
            return word  # an acronym, or a name
        return min(lower, word.capitalize(), word, key=self._tokens)

    def _plain_letter(self, found: regex.Match) -> str:
        plain = unicodedata.normalize("NFKC", found[0])
        is_strange = len(plain) > 1 or not self._tokenizer.can_spell(found[0])
        return plain if is_strange and self._tokenizer.can_spell(plain) else found[0]
