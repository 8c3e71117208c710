"""A folder of prepared data, and the report on it."""

import json
from dataclasses import asdict, dataclass, field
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


class TrainingData(NamedTuple):
    folder: Path
    direction: Direction
    corpus: Corpus
    tokenizers: Tokenizers
    splits: dict[str, Split]

    @classmethod
    def load(cls, folder: Path, direction: Direction) -> Self:
        corpus, tokenizers = Corpus.load(folder / TRAIN), vocabulary.load(folder / TOKENIZER)
        return cls(folder, direction, corpus, tokenizers, read_splits(folder / SPLITS))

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
