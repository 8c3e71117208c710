"""Whole words as spaCy cuts them, with a vocabulary of the frequent ones."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Self

from mtrans.errors import UserError
from mtrans.languages import Language
from mtrans.tokenizers.tokenizer import PLACEHOLDERS, Learnt

# Marks the side on which a token touches its neighbour: "(dog)." is "(￭", "dog", "￭)", "￭.".
_GLUE = "￭"
_UNSPACED_LANGUAGES = ("zh", "ja", "ko", "th", "vi")  # spaCy has no rules for these
_MOST_ADDED = 30_000
_PATTERNS = {
    "prefix_search": "search",
    "suffix_search": "search",
    "infix_finditer": "finditer",
    "token_match": "match",
    "url_match": "match",
}


class Words(Learnt):
    def __init__(self, saved: bytes) -> None:
        self._saved = saved
        content = json.loads(saved)
        self.subwords: list[str] = content["pieces"]
        self._ids = {
            subword: i for i, subword in enumerate(self.subwords) if i not in self.specials
        }
        self._alphabet = {*"".join(self._ids), " "} - {_GLUE}
        self._split = _splitter(content["rules"])
        marked = ("▁" * self.starts_word(subword) + subword for subword in self.subwords)
        self.spellings: Sequence[str] = [subword.replace(_GLUE, "") for subword in marked]

    @classmethod
    def learn(cls, texts: Sequence[str], language: str, vocab_size: int, min_count: int) -> Self:
        rules = _rules_of(language)
        split = _splitter(rules)
        counts = Counter(word for text in texts for word in split(text))
        reserved = [*cls.special_subwords, *PLACEHOLDERS]
        words = [w for w, count in counts.most_common() if count >= min_count and w not in reserved]
        return cls(json.dumps({"pieces": (reserved + words)[:vocab_size], "rules": rules}).encode())

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        unknown = self.specials.unknown
        return [[self._ids.get(word, unknown) for word in self._split(text)] for text in texts]

    def decode(self, ids: Sequence[int]) -> str:
        return re.sub(f" ?{_GLUE} ?", "", " ".join(self.subwords[i] for i in ids))

    def can_spell(self, text: str) -> bool:
        return self._alphabet.issuperset(text)

    def starts_word(self, subword: str) -> bool:
        return not subword.removeprefix(_GLUE)[:1].isalnum() or not subword.startswith(_GLUE)

    def grown(self, texts: Sequence[str]) -> Self:
        counts = Counter(word for text in texts for word in self._split(text))
        known = set(self.subwords)
        new = [word for word, count in counts.most_common() if count > 1 and word not in known]
        content = json.loads(self._saved) | {"pieces": self.subwords + new[:_MOST_ADDED]}
        return type(self)(json.dumps(content).encode())

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return type(self), (self._saved,)

    def to_bytes(self) -> bytes:
        return self._saved


def _rules_of(language: str) -> dict[str, Any]:
    """spaCy's rules as plain data, so that a model does not change when spaCy does."""
    import spacy  # late, because it imports torch

    code = Language.of(language).code
    if code in _UNSPACED_LANGUAGES:
        raise UserError(f"There are no word rules for {language}. Set tokenizer.kind to subwords.")
    try:
        tokenizer: Any = spacy.blank(code).tokenizer
    except ImportError:
        tokenizer = spacy.blank("xx").tokenizer
    methods = {name: getattr(tokenizer, name) for name in _PATTERNS}
    patterns = {name: method.__self__ for name, method in methods.items() if method}
    return {
        "patterns": {name: [pattern.pattern, pattern.flags] for name, pattern in patterns.items()},
        "exceptions": {
            text: [part[spacy.symbols.ORTH] for part in parts]
            for text, parts in sorted(tokenizer.rules.items())
        },
    }


def _splitter(rules: dict[str, Any]) -> Callable[[str], list[str]]:
    from spacy.tokenizer import Tokenizer
    from spacy.vocab import Vocab

    tokenizer = Tokenizer(
        Vocab(),
        {text: [{"ORTH": part} for part in parts] for text, parts in rules["exceptions"].items()},
        **{
            name: getattr(re.compile(*pattern), _PATTERNS[name])
            for name, pattern in rules["patterns"].items()
        },
    )

    def split(text: str) -> list[str]:
        words: list[str] = []
        for stretch in re.split(f"([{PLACEHOLDERS}])", text):
            touching = bool(words) and stretch[:1] not in (" ", *PLACEHOLDERS)
            for token in tokenizer(stretch.strip()):
                word = token.text
                # Punctuation carries the mark, so that a word has one form wherever it stands.
                if touching and word[0].isalnum() and _ends_in_punctuation(words[-1]):
                    words[-1] += _GLUE
                elif touching:
                    word = _GLUE + word
                words.append(word)
                touching = not token.whitespace_
        return words

    return split


def _ends_in_punctuation(word: str) -> bool:
    return not word[-1].isalnum() and word not in PLACEHOLDERS
