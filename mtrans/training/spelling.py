"""Adam for embeddings, in which subwords that are spelt alike learn from each other.

It is as if a subword's embedding were a vector of its own plus the mean of a vector for each of its
letter n-grams (Bojanowski et al. 2017). Only the sum is kept, so the model does not change.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.optim import AdamW

_LENGTHS = (3, 4, 5)
_OWN, _SHARED = 0.25, 1.25  # times the rate

Spellings = Sequence[Sequence[str]]  # the source's subwords and the target's, with ▁ before a word


def n_grams(subword: str) -> set[str]:
    """In lower case, with marks for its ends, and one for the whole of it wherever it stands."""
    letters = f"{subword.lower()}$"
    parts = {letters[i : i + n] for n in _LENGTHS for i in range(len(letters) - n + 1)}
    return parts | {f"={letters.lstrip('▁')}"}


class _Sparse(NamedTuple):
    """A matrix as lists of entries by row. embedding_bag multiplies by it on every device."""

    columns: Tensor
    starts: Tensor
    values: Tensor

    @classmethod
    def of(cls, rows: Tensor, columns: Tensor, values: Tensor, height: int) -> Self:
        order, sizes = rows.argsort(stable=True), rows.bincount(minlength=height)
        return cls(columns[order], sizes.cumsum(0) - sizes, values[order])

    def __matmul__(self, x: Tensor) -> Tensor:
        columns, starts, values = self
        return F.embedding_bag(columns, x, starts, mode="sum", per_sample_weights=values)


class SpellingAdam(AdamW):
    def __init__(
        self, table: Tensor, subwords: Sequence[str], lr: float, weight_decay: float, **adam: Any
    ) -> None:
        spelt = [sorted(n_grams(subword)) for subword in subwords]
        counts = Counter(gram for grams in spelt for gram in grams)
        # A subword that is like no other, such as a Chinese character, keeps an n-gram to itself.
        spelt = [[gram for gram in grams if counts[gram] > 1] or grams[:1] for grams in spelt]
        shared = {gram: i for i, gram in enumerate(dict.fromkeys(chain(*spelt)))}
        entries = [(i, shared[gram]) for i, grams in enumerate(spelt) for gram in grams]
        rows, grams = torch.tensor(entries, device=table.device).T
        means = 1 / rows.bincount()[rows]
        self._to_subwords = _Sparse.of(rows, grams, means, len(subwords))  # (V, G)
        self._to_grams = _Sparse.of(grams, rows, means, len(shared))
        self._table, self._moves = table, table.new_zeros(len(shared), table.size(1))
        own = {"params": [table], "lr": lr * _OWN, "weight_decay": weight_decay / _OWN}
        groups: list[Any] = [own, {"params": [self._moves]}]
        super().__init__(groups, lr * _SHARED, weight_decay=0.0, **adam)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        if self._table.grad is not None:
            self._moves.zero_().grad = self._to_grams @ self._table.grad  # (V, D) -> (G, D)
            super().step()
            self._table += self._to_subwords @ self._moves
