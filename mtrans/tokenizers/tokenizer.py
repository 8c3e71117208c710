"""What every tokenizer offers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, Protocol

from mtrans.tokenizers.habits import Habits

# The model sees a placeholder for each inline (see masking.py). Each is one private-use character,
# always written after a space. Those for words are numbered, so that they can change places. Tags
# keep their order, so one placeholder serves them all.
PLACEHOLDERS = "".join(chr(0xE000 + number) for number in range(9))
FOR_WORDS, FOR_TAGS = PLACEHOLDERS[:-1], PLACEHOLDERS[-1]
# Before that space, these say that there is really none, or really one (see spacing.py).
TOUCHING, APART = "\ue009", "\ue00a"
SHOWN = str.maketrans(
    {its: f"⟨{n}⟩" for n, its in enumerate(FOR_WORDS, 1)}
    | {FOR_TAGS: "⟨⟩", TOUCHING: "⟨touching⟩", APART: "⟨apart⟩"}
)


class Specials(NamedTuple):
    """The ids that stand for no text."""

    unknown: int
    pad: int
    start: int
    end: int

    @property
    def never_written(self) -> list[int]:
        return sorted({self.unknown, self.pad, self.start} - {self.end})


class Learnt:
    """A vocabulary that is learnt here begins with the special tokens and the placeholders."""

    special_subwords = ("<unk>", "<pad>", "<sos>", "<eos>")
    specials = Specials(*range(4))
    placeholders: Sequence[str] = ()
    subwords: list[str]

    def common_first(self) -> Sequence[int]:
        return range(len(self.subwords))


class Tokenizer(Protocol):
    subwords: list[str]  # the vocabulary, in order of id
    specials: Specials
    spellings: Sequence[str]  # of its subwords, with ▁ before a word, if they may learn together
    placeholders: Sequence[str]  # the texts that it sees for them, if it never learnt ours

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Ids without <sos> or <eos>. Text that looks like a special token is ordinary text."""

    def decode(self, ids: Sequence[int]) -> str: ...

    def can_spell(self, text: str) -> bool:
        """Whether all of the characters occur in the vocabulary."""

    def starts_word(self, subword: str) -> bool: ...

    def common_first(self) -> Sequence[int]:
        """The ids of its own language's subwords, roughly from common to rare."""

    def grown(self, texts: Sequence[str]) -> "Tokenizer":
        """With subwords added at the end for what it lacks of these texts. No id changes."""

    def to_bytes(self) -> bytes: ...


def ids_of_placeholders(tokenizer: Tokenizer) -> list[list[int]]:
    """In the order of PLACEHOLDERS. A pretrained model's may have several."""
    return tokenizer.encode(PLACEHOLDERS)


def reserved_ids(tokenizer: Tokenizer) -> set[int]:
    return {*tokenizer.specials, *chain(*ids_of_placeholders(tokenizer))}


@dataclass(frozen=True)
class Tokenizers:
    """One for each side. With joint subwords, both are the same object."""

    source: Tokenizer
    target: Tokenizer
    habits: Habits = field(default_factory=Habits, kw_only=True)

    @property
    def specials(self) -> Specials:
        """Both sides have the same."""
        return self.target.specials

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.source.subwords), len(self.target.subwords)
