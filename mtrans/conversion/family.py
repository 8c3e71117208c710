"""What each family of pretrained models must say of itself."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from babel.core import get_global
from torch import Tensor

from mtrans.languages import matching
from mtrans.tokenizers.tokenizer import Tokenizers

Weights = dict[str, Tensor]
TABLES = "encoder.embedding.weight", "decoder.embedding.weight", "output.weight"


class Described(NamedTuple):
    source: str
    target: str
    model: dict[str, Any]  # the keys of that section of a config, but for `tie`
    tokenizers: Tokenizers


def plain_code(label: str) -> str:
    """ "ca" for "cat", and "zh_Hans" for "cmn_Hans"."""
    code, mark, variety = label.partition("_")
    return str(get_global("language_aliases").get(code, code)).partition("_")[0] + mark + variety


def label_for(language: str, labels: Sequence[str]) -> str | None:
    if language in labels:
        return language
    places = matching(plain_code(language), list(map(plain_code, labels)))
    return labels[places[0]] if places else None
