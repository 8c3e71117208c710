"""A pretrained model's vocabulary. SentencePiece cuts the text, but the ids are the model's own."""

import copy
import json
from collections.abc import Collection, Iterable, Sequence
from typing import Self

import regex
import sentencepiece

from mtrans.tokenizers.missing_letters import GAP, MissingLetters
from mtrans.tokenizers.subwords import continues_word, letters_needed
from mtrans.tokenizers.tokenizer import PLACEHOLDERS, Specials, Tokenizer, Tokenizers

_SPACE = "▁"
_PRIVATE_USE = 0xF0000
_UNKNOWN = chr(_PRIVATE_USE - 1)  # which no vocabulary has
_COPIED = ("47", "83", "69", "58", "74", "92", "36", "87", "*")  # in the order of PLACEHOLDERS
# Unlike ² or ½, these mean the same in the plain form that SentencePiece gives them.
_VARIANT = regex.compile(r"[\p{P}\p{Decomposition_Type=Wide}\p{Decomposition_Type=Narrow}]")


class _WithGaps(Specials):
    """A pretrained model writes <unk> for a letter that it lacks. Else it would leave it out."""

    @property
    def never_written(self) -> list[int]:
        return sorted({self.pad, self.start} - {self.end})


class Imported:
    def __init__(self, model: bytes, vocabulary: bytes) -> None:
        self.model, self.vocabulary = model, vocabulary
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self._content = content = json.loads(vocabulary)
        self.subwords: list[str] = content["pieces"] + content["added"]
        self.added: list[str] = content["added"]  # letters, by fine-tuning
        self.specials: Specials = _WithGaps(**content["specials"])
        self.spellings: Sequence[str] = ()
        self.placeholders: Sequence[str] = content["stand_ins"]
        self._ids = {
            subword: i for i, subword in enumerate(self.subwords) if i not in self.specials
        }

        shown = {GAP: _UNKNOWN} | dict(zip(PLACEHOLDERS, self.placeholders, strict=True))
        # SentencePiece would rewrite an added ² as 2, so it gets a character that it leaves alone.
        for number, letter in enumerate(self.added):
            if self._processor.normalize(letter).strip(_SPACE) != letter:
                shown[letter] = chr(_PRIVATE_USE + number)
                self._ids[shown[letter]] = self._ids[letter]
        self._shown = str.maketrans(shown)
        self._missing = MissingLetters(content.get("language", ""), content["pieces"])

    @classmethod
    def of(cls, model: bytes, subwords: list[str], specials: Specials) -> Self:
        content = {"specials": specials._asdict(), "stand_ins": _COPIED}
        return cls(model, _as_json(content | {"added": [], "pieces": subwords}))

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        shown = (self._missing.gapped(text).translate(self._shown) for text in texts)
        cut = (self._processor.encode(text, out_type=str) for text in shown)
        return [[i for subword in subwords for i in self._ids_of(subword)] for subwords in cut]

    def _ids_of(self, subword: str) -> Iterable[int]:
        letters = [subword] if subword in self._ids else subword
        return (self._ids.get(letter, self.specials.unknown) for letter in letters)

    def decode(self, ids: Sequence[int]) -> str:
        subwords = [GAP if i == self.specials.unknown else self.subwords[i] for i in ids]
        text = self._processor.decode_pieces(subwords) if ids else ""
        return self._missing.filled(" ".join(text.replace(_SPACE, " ").split()))

    def plain(self, text: str) -> str:
        """With the model's own forms of punctuation and of wide letters: a comma for ，"""

        def plain(found: regex.Match) -> str:
            return self._processor.normalize(found[0]).strip(_SPACE) or found[0]

        return text if text.isascii() else _VARIANT.sub(plain, text)

    def can_spell(self, text: str) -> bool:
        """Whether it comes back meaning the same: m² would come back as m2."""
        if self.placeholders[-1] in (text := self.plain(text)):  # it would be taken for a tag
            return False
        return GAP not in text and self.decode(self.encode([text])[0]).split() == text.split()

    def common_first(self) -> list[int]:
        """As SentencePiece lists them, for the ids may follow the alphabet."""
        own = self._processor.id_to_piece(list(range(len(self._processor))))
        return [self._ids[subword] for subword in own + self.added if subword in self._ids]

    def starts_word(self, subword: str) -> bool:
        return not continues_word(subword)

    def grown(self, texts: Sequence[str]) -> Self:
        return self.with_letters(self.lacking(texts))

    def lacking(self, texts: Sequence[str]) -> list[str]:
        return [letter for letter in letters_needed(texts) if letter not in self._ids]

    def with_letters(self, new: list[str], but: Collection[str] = (), **notes: str) -> Self:
        """Each takes an id, even if it is not to be used."""
        names = [
            f"<unused{i}>" if letter in but or letter in self._ids else letter
            for i, letter in enumerate(new, len(self.subwords))
        ]
        content = self._content | {"added": self.added + names} | notes
        return type(self)(self.model, _as_json(content))

    def writing(self, language: str) -> Self:
        """A copy that fills the gaps in what it decodes."""
        own = copy.copy(self)
        own._missing = MissingLetters(language, self._content["pieces"])
        return own

    def to_bytes(self) -> bytes:
        return self.model + self.vocabulary


def writer_of(tokenizer: Tokenizer, language: str) -> Tokenizer:
    return tokenizer.writing(language) if isinstance(tokenizer, Imported) else tokenizer


def grown_together(
    source: Imported, target: Imported, sources: Sequence[str], targets: Sequence[str], into: str
) -> Tokenizers:
    """The sides may share their embeddings, so a new letter has a row on both.

    The target goes on leaving a gap where that tells the letter: the model knows where to.
    """
    lacking = target.lacking(targets) + source.lacking([source.plain(text) for text in sources])
    new = list(dict.fromkeys(lacking))
    unread = {letter for letter in new if source.plain(letter) != letter}
    return Tokenizers(source.with_letters(new, unread), target.with_letters(new, language=into))


def _as_json(content: object) -> bytes:
    return json.dumps(content, ensure_ascii=False).encode()
