"""A pretrained model's vocabulary. SentencePiece cuts the text, but the ids are the model's own."""

import json
from collections.abc import Iterable, Sequence
from typing import Self

import sentencepiece

from mtrans.tokenizers.subwords import continues_word, letters_needed
from mtrans.tokenizers.tokenizer import PLACEHOLDERS, Specials

_SPACE = "▁"
_PRIVATE_USE = 0xF0000
_COPIED = ("47", "83", "69", "58", "74", "92", "36", "87", "*")  # in the order of PLACEHOLDERS


class Imported:
    def __init__(self, model: bytes, vocabulary: bytes) -> None:
        self.model, self.vocabulary = model, vocabulary
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self._content = content = json.loads(vocabulary)
        self.subwords: list[str] = content["pieces"] + content["added"]
        self.specials = Specials(**content["specials"])
        self.spellings: Sequence[str] = ()
        self.placeholders: Sequence[str] = content["stand_ins"]
        self._ids = {
            subword: i for i, subword in enumerate(self.subwords) if i not in self.specials
        }

        shown = dict(zip(PLACEHOLDERS, self.placeholders, strict=True))
        # SentencePiece would rewrite an added ² as 2, so it gets a character that it leaves alone.
        for number, letter in enumerate(content["added"]):
            if self._processor.normalize(letter).strip(_SPACE) != letter:
                shown[letter] = chr(_PRIVATE_USE + number)
                self._ids[shown[letter]] = self._ids[letter]
        self._shown = str.maketrans(shown)

    @classmethod
    def of(cls, model: bytes, subwords: list[str], specials: Specials) -> Self:
        content = {"specials": specials._asdict(), "stand_ins": _COPIED}
        return cls(model, _as_json(content | {"added": [], "pieces": subwords}))

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        cut = (self._processor.encode(text.translate(self._shown), out_type=str) for text in texts)
        return [[i for subword in subwords for i in self._ids_of(subword)] for subwords in cut]

    def _ids_of(self, subword: str) -> Iterable[int]:
        letters = [subword] if subword in self._ids else subword
        return (self._ids.get(letter, self.specials.unknown) for letter in letters)

    def decode(self, ids: Sequence[int]) -> str:
        text = self._processor.decode_pieces([self.subwords[i] for i in ids]) if ids else ""
        return " ".join(text.replace(_SPACE, " ").split())

    def can_spell(self, text: str) -> bool:
        """Whether it comes back as it went in: m² would come back as m2."""
        if self.placeholders[-1] in text:  # it would be taken for a tag
            return False
        (ids,) = self.encode([text])
        return self.specials.unknown not in ids and self.decode(ids).split() == text.split()

    def starts_word(self, subword: str) -> bool:
        return not continues_word(subword)

    def grown(self, texts: Sequence[str]) -> Self:
        new = [letter for letter in letters_needed(texts) if letter not in self._ids]
        return type(self)(
            self.model, _as_json(self._content | {"added": self._content["added"] + new})
        )

    def to_bytes(self) -> bytes:
        return self.model + self.vocabulary


def _as_json(content: object) -> bytes:
    return json.dumps(content, ensure_ascii=False).encode()
