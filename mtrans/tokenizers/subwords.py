"""Byte-pair subwords from SentencePiece, shared by both languages."""

import io
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Self

import numpy as np
import regex
import sentencepiece

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.tokenizers.tokenizer import APART, PLACEHOLDERS, TOUCHING, Learnt

CONTROL, USER_DEFINED = 3, 4  # SentencePiece's kinds of subword
_SPACE = "▁"
_MANY, _BLOCK = 200, 10_000  # texts
_SMALL_ALPHABET = 256
_MOST_SUBWORDS = 10_000_000  # more than any sample holds; SentencePiece counts in 32 bits
_LARGE_ALPHABET_COVERAGE = 0.9995
_PHRASE = regex.compile(f"[{UNSPACED}]{{4,}}")
continues_word = regex.compile(SPACED_LETTER, regex.V1).match


class Subwords(Learnt):
    def __init__(self, model: bytes) -> None:
        self._model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.subwords: list[str] = self._processor.id_to_piece(list(range(len(self._processor))))
        self.spellings: Sequence[str] = self.subwords
        self._alphabet = {subword for subword in self.subwords if len(subword) == 1} | {" "}

    @classmethod
    def learn(cls, texts: Sequence[str], vocab_size: int) -> Self:
        characters = _count_characters(texts)
        coverage = _coverage(characters)
        alphabet = _characters_to_cover(characters, coverage)
        # Thousands of Chinese characters come on top, or they would leave no room for words.
        vocab_size = min(vocab_size, _MOST_SUBWORDS) + max(0, alphabet - _SMALL_ALPHABET)
        ascii_seen = "".join(sorted(c for c in characters if c.isascii() and not c.isspace()))
        fewest = (
            len(cls.special_subwords)
            + len(PLACEHOLDERS + TOUCHING + APART)
            + alphabet
            + len(ascii_seen)
        )
        learnt = cls._merged(texts, max(vocab_size, fewest), coverage, ascii_seen)
        if spare := _subwords_that_quote(learnt.subwords, texts):
            return cls._merged(texts, len(learnt.subwords) - spare, coverage, ascii_seen)
        return learnt

    @classmethod
    def _merged(cls, texts: Sequence[str], size: int, coverage: float, required: str) -> Self:
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,  # a small corpus has fewer subwords to offer
            character_coverage=coverage,
            required_chars=required,
            normalization_rule_name="identity",  # the default rewrites ², ½ and Chinese commas
            user_defined_symbols=[*(_SPACE + each for each in PLACEHOLDERS), TOUCHING, APART],
            unk_id=cls.specials.unknown,
            pad_id=cls.specials.pad,
            bos_id=cls.specials.start,
            eos_id=cls.specials.end,
            bos_piece=cls.special_subwords[cls.specials.start],
            eos_piece=cls.special_subwords[cls.specials.end],
            max_sentence_length=1 << 20,
            minloglevel=2,
        )
        return cls(model.getvalue())

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        if len(texts) < _MANY:  # given a list, it starts a thread
            return list(map(self._processor.encode, texts))
        return self._processor.encode(list(texts), num_threads=1)

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self._processor.decode_ids(list(ids)).split())

    def can_spell(self, text: str) -> bool:
        return self._alphabet.issuperset(text)

    def starts_word(self, subword: str) -> bool:
        return not continues_word(subword)

    def grown(self, texts: Sequence[str]) -> Self:
        new = [letter for letter in letters_needed(texts) if not self.can_spell(letter)]
        return type(self)(self._model + b"".join(map(serialised_subword, new)))

    def with_controls(self, names: Sequence[str]) -> Self:
        """Tokens that no text gives, and that give no text."""
        return type(self)(self._model + b"".join(serialised_subword(n, CONTROL) for n in names))

    def to_bytes(self) -> bytes:
        return self._model


def _subwords_that_quote(subwords: list[str], texts: Sequence[str]) -> int:
    """How many merges came after the common ones ran out, and began to copy out sentences.

    Only a script with no spaces lets a subword grow beyond a word.
    """
    merges, text = (
        [subword for subword in subwords if len(subword) > 1],
        "\n".join(dict.fromkeys(texts)),
    )
    for number, subword in enumerate(merges):
        if (phrase := _PHRASE.search(subword)) and text.find(
            phrase[0], text.find(phrase[0]) + 1
        ) < 0:
            return len(merges) - number
    return 0


def letters_needed(texts: Sequence[str]) -> list[str]:
    """The common ones first."""
    counts = Counter(chain.from_iterable(texts))
    needed = counts.most_common(_characters_to_cover(counts, _coverage(counts)))
    return [c for c, _ in needed if not (c.isspace() or c in f"{PLACEHOLDERS}\0")]


def serialised_subword(subword: str, kind: int = 0) -> bytes:
    """A model is a protocol buffer, so a subword (field 1, with its text in field 1) can follow."""
    text = subword.encode()
    fields = bytes([0x0A, len(text)]) + text + bytes([0x18, kind] if kind else [])
    return bytes([0x0A, len(fields)]) + fields


def _count_characters(texts: Sequence[str]) -> Counter[str]:
    counts = np.zeros(sys.maxunicode + 1, int)
    for start in range(0, len(texts), _BLOCK):
        block = "".join(texts[start : start + _BLOCK]).encode("utf-32-le")
        found = np.bincount(np.frombuffer(block, np.uint32))
        counts[: len(found)] += found
    return Counter({chr(code): int(counts[code]) for code in np.flatnonzero(counts)})


def _coverage(characters: Counter[str]) -> float:
    return 1.0 if len(characters) <= _SMALL_ALPHABET else _LARGE_ALPHABET_COVERAGE


def _characters_to_cover(characters: Counter[str], coverage: float) -> int:
    left = coverage * characters.total()
    for needed, (_, count) in enumerate(characters.most_common(), 1):
        left -= count
        if left <= 0:
            return needed
    return len(characters)
