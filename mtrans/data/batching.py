"""Pairs of ids as the arrays that a model takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from mtrans.data.arrays import Corpus, Sentences, count_up
from mtrans.tokenizers.tokenizer import Specials

IGNORED = -100  # a label with nothing to learn, as torch's losses spell it


class Batch(NamedTuple):
    source: np.ndarray  # (3, B, S): tokens, segments and positions, as in model/masks.py
    target: np.ndarray  # (3, B, T), beginning with <sos>
    labels: np.ndarray  # (B, T), the target one step ahead, ending with <eos>


@dataclass(frozen=True)
class Plan:
    """A batch that is not yet laid out. It costs little, so each rank plans every rank's."""

    corpus: Corpus
    rows: list[list[int]]  # the numbers of each row's pairs
    specials: Specials
    length: int | None = None  # of a row; by default, that of the longest

    @property
    def target_tokens(self) -> int:
        return int((self.corpus.target.lengths[list(chain.from_iterable(self.rows))] + 1).sum())

    def parts(self, count: int) -> list[Self]:
        return [replace(self, rows=self.rows[i::count]) for i in range(min(count, len(self.rows)))]

    def batch(self) -> Batch:
        source, target = (lay_out(s, self.rows, self.specials, self.length) for s in self.corpus)
        tokens, segments, positions = target
        labels = np.where(segments == 0, IGNORED, tokens)
        inputs = np.where(positions == 0, self.specials.start, np.roll(tokens, 1, axis=1))
        target[0] = np.where(segments == 0, self.specials.pad, inputs)
        return Batch(source, target, labels)


def lay_out(
    sentences: Sentences,
    plan: Sequence[Sequence[int]],
    specials: Specials,
    length: int | None = None,
) -> np.ndarray:
    """(3, B, length): tokens, segments and positions, with an <eos> after each sentence."""
    chosen = np.fromiter(chain.from_iterable(plan), np.int64)
    in_row = np.fromiter(map(len, plan), np.int64)
    sizes = sentences.lengths[chosen] + 1

    # From here on, arrays have one entry for each token.
    positions = count_up(sizes)
    tokens = np.full(len(positions), specials.end)
    is_word = positions < np.repeat(sizes - 1, sizes)
    tokens[is_word] = sentences.ids[
        (np.repeat(sentences.starts[chosen], sizes) + positions)[is_word]
    ]
    rows = np.repeat(np.repeat(np.arange(len(plan)), in_row), sizes)
    columns = count_up(np.bincount(rows))

    laid = np.zeros((3, len(plan), length or columns.max() + 1), np.int64)
    laid[0] = specials.pad
    laid[:, rows, columns] = tokens, np.repeat(count_up(in_row) + 1, sizes), positions
    return laid
