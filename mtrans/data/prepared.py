"""A folder of prepared data, and the report on it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self

from mtrans.data.arrays import Corpus
from mtrans.data.held_out import Split, read_splits
from mtrans.files import write_atomically
from mtrans.languages import Direction
from mtrans.tokenizers import vocabulary
from mtrans.tokenizers.habits import Habits
from mtrans.tokenizers.tokenizer import Tokenizers

FORMAT = 1
TOKENIZER, TRAIN, SPLITS = "tokenizer", "train", "splits"
DROPPED, _REPORT = "dropped.txt", "report.json"
TEXT, TEXT_VAL = "text", "text-val"  # to pre-train on
_PARTS = "parts.json"


class Part(NamedTuple):
    """Of a mixture: pairs that stand together, and have one direction and one weight."""

    direction: Direction
    size: int
    weight: float
    prefix_length: int  # the direction's, and any tag


def save_parts(parts: Sequence[Part], folder: Path) -> None:
    write_atomically(folder / _PARTS, json.dumps(parts))


def split_name(name: str, direction: Direction, is_one_of_several: bool) -> str:
    return f"{name}.{direction.name}" if is_one_of_several else name


class TrainingData(NamedTuple):
    folder: Path
    direction: Direction
    corpus: Corpus
    tokenizers: Tokenizers
    splits: dict[str, Split]
    parts: Sequence[Part] = ()  # of a mixture, whose `direction` is its first

    @classmethod
    def load(cls, folder: Path, direction: Direction) -> Self:
        corpus, tokenizers = Corpus.load(folder / TRAIN), vocabulary.load(folder / TOKENIZER)
        stored = json.loads((folder / _PARTS).read_bytes()) if (folder / _PARTS).exists() else []
        parts = [Part(Direction(*own), *rest) for own, *rest in stored]
        first = parts[0].direction if parts else direction
        return cls(folder, first, corpus, tokenizers, read_splits(folder / SPLITS), parts)

    @property
    def directions(self) -> list[Direction]:
        named = {part.direction.name: part.direction for part in self.parts}
        return list(named.values()) or [self.direction]

    def split(self, name: str, direction: Direction) -> Split | None:
        return self.splits.get(split_name(name, direction, len(self.directions) > 1))

    def pairs_of(self, direction: Direction) -> Corpus:
        """Those of a mixture come without their prefixes."""
        own, ends = [], accumulate(part.size for part in self.parts)
        for part, end in zip(self.parts, ends, strict=True):
            if part.direction.name == direction.name:
                source, target = (side.between(end - part.size, end) for side in self.corpus)
                own.append(Corpus(source.without_first(part.prefix_length), target))
        return Corpus.joined(own) if own else self.corpus

    def turned(self) -> "TrainingData":
        """The same pairs, vocabulary and held-out sets, so that nothing held out can leak."""
        habits = Habits(raw=self.tokenizers.habits.raw)  # the others hold for one direction
        tokenizers = Tokenizers(self.tokenizers.target, self.tokenizers.source, habits=habits)
        splits = {name: (targets, sources) for name, (sources, targets) in self.splits.items()}
        corpus = self.corpus.turned()
        return TrainingData(self.folder, self.direction.reversed(), corpus, tokenizers, splits)


@dataclass(frozen=True)
class Side:
    language: str
    vocabulary: int
    mean_length: float  # in tokens, in the training set
    longest: int
    unknown_rate: float  # of the validation set's tokens


@dataclass(frozen=True)
class Prepared:
    folder: Path
    read: int
    dropped: dict[str, int]
    pairs: dict[str, int]  # by split
    lessons: int
    sides: list[Side]
    warnings: list[str]
    synthetic: int = 0  # pairs that a model made
    first_pairs: list[str] = field(default_factory=list)  # lines that show each corpus's first
    text: dict[str, int] = field(default_factory=dict)  # sentences to pre-train on, by their fate

    def save(self, folder: Path) -> None:
        report = {key: value for key, value in asdict(self).items() if key != "folder"}
        write_atomically(folder / _REPORT, json.dumps(report, indent=2))

    @classmethod
    def load(cls, folder: Path) -> Self:
        report = json.loads((folder / _REPORT).read_bytes())
        return cls(folder=folder, **report | {"sides": [Side(**side) for side in report["sides"]]})

    def __str__(self) -> str:
        dropped = sum(self.dropped.values())
        made = f"{self.synthetic:,} made by a model" if self.synthetic else ""
        kept = made or f"{self.read - dropped:,} kept"
        lines = [f"Pairs: {self.read:,} read, {kept}, {dropped:,} dropped"]
        if dropped:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
            lines.append(f"Dropped: {reasons}; their lines are in {self.folder / DROPPED}")
        splits = ", ".join(f"{name} {count:,}" for name, count in self.pairs.items())
        lines.append(f"Splits: {splits}")
        if self.lessons:
            lines.append(f"Added: {self.lessons:,} pairs that teach it to copy numbers and tags")
        if self.text:
            lines.append(f"Text: {', '.join(f'{name} {n:,}' for name, n in self.text.items())}")
        lines += [
            f"{side.language}: vocabulary {side.vocabulary:,}, {side.mean_length:.1f} tokens a "
            f"sentence (longest {side.longest}), {side.unknown_rate:.2%} unknown in val"
            for side in self.sides
        ]
        return "\n".join([*lines, *self.first_pairs])
