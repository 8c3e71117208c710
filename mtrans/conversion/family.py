"""What each family of pretrained models must say of itself."""

from typing import Any, NamedTuple

from torch import Tensor

from mtrans.languages import Direction
from mtrans.tokenizers.tokenizer import Tokenizers

Weights = dict[str, Tensor]
TABLES = "encoder.embedding.weight", "decoder.embedding.weight", "output.weight"


class Described(NamedTuple):
    direction: Direction
    model: dict[str, Any]  # the keys of that section of a config, but for `tie`
    tokenizers: Tokenizers
