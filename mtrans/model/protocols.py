"""All that a search asks of a model. The Transformer is one; so is an ensemble of them."""

from typing import Any, Protocol

from torch import Tensor

from mtrans.model.masks import Rows


class State(Protocol):
    """As in cache.py."""

    def select_beams(self, rows: Tensor) -> None: ...

    def select_sentences(self, sentences: Tensor) -> None: ...


class Searchable(Protocol):
    def encode(self, source: Rows) -> State: ...

    def step(self, last: Tensor, cache: Any) -> Tensor:
        """The latest tokens (B,) -> the logits of the next (B, V). It advances the cache."""
