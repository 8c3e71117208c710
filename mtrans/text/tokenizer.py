"""What every tokenizer offers, and the ids that all of them reserve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

SPECIALS = ("<unk>", "<pad>", "<sos>", "<eos>")
UNK, PAD, SOS, EOS = range(len(SPECIALS))

# A slot stands in for text that must come through unchanged (see verbatim.py). Each is one
# private-use character, always written after a space. Those for words are numbered, so that they
# can change places. Marks such as tags keep their order, so one slot serves them all.
SLOTS = "".join(chr(0xE000 + number) for number in range(9))
WORD_SLOTS, MARK_SLOT = SLOTS[:-1], SLOTS[-1]
SLOT_IDS = range(len(SPECIALS), len(SPECIALS) + len(SLOTS))


class Tokenizer(Protocol):
    pieces: list[str]  # the vocabulary, in order of id

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Ids without <sos> or <eos>. Text that looks like a special token is ordinary text."""

    def decode(self, ids: Sequence[int]) -> str: ...

    def can_spell(self, text: str) -> bool:
        """Whether all of the characters occur in the vocabulary."""

    def starts_word(self, piece: str) -> bool: ...

    def to_bytes(self) -> bytes: ...


@dataclass(frozen=True)
class Tokenizers:
    """One for each side. With joint subwords, both are the same object."""

    source: Tokenizer
    target: Tokenizer

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.source.pieces), len(self.target.pieces)
