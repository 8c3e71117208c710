"""What each family of pretrained models must say of itself."""

from typing import Any, NamedTuple

from torch import Tensor

from mtrans.tokenizers.tokenizer import Tokenizers

Weights = dict[str, Tensor]
TABLES = "encoder.embedding.weight", "decoder.embedding.weight", "output.weight"


class Described(NamedTuple):
    source: str
    target: str
    model: dict[str, Any]  # the keys of that section of a config, but for `tie`
    tokenizers: Tokenizers
