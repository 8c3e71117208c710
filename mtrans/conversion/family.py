"""What each family of pretrained models must say of itself."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from mtrans.conversion.repository import Repository
from mtrans.languages import Direction
from mtrans.tokenizers.tokenizer import Tokenizers

log = logging.getLogger(__name__)
Weights = dict[str, Tensor]
Names = Mapping[str, list[str]]  # each of our weights, and those of theirs that are stacked in it
TABLES = "encoder.embedding.weight", "decoder.embedding.weight", "output.weight"
HEAD = "lm_head.weight"


class Described(NamedTuple):
    directions: list[Direction]
    model: dict[str, Any]  # the keys of that section of a config, but for `tie`
    tokenizers: Tokenizers


def tables(repository: Repository, given: Weights, is_shared: bool = True) -> list[Tensor]:
    """As transformers takes them: each has its own, and one that is left out has its twin's."""
    encoder, decoder = (f"{stack}.embed_tokens.weight" for stack in ("encoder", "decoder"))
    is_tied = repository.config.get("tie_word_embeddings", True)
    tied = [HEAD] * is_tied
    shared = ["shared.weight", decoder, encoder, *tied] if is_shared else []

    def first(*names: str) -> Tensor:
        return given[next(filter(given.__contains__, names), names[0])]

    target = first(decoder, *shared, *tied)
    output = given.get(HEAD, target) if is_tied else given[HEAD]
    # transformers 5 saves every T5 as tied, and notes apart which ones are not.
    if (
        is_tied
        and repository.config.get("scale_decoder_outputs", True)
        and not output.equal(target)
    ):
        log.warning(
            f"{repository.name} ties {HEAD} to its embeddings, yet holds another. It is used, "
            "as in transformers. If the translations are nonsense, remove it from the weights."
        )
    return [first(encoder, *shared), target, output]


def stacked(given: Weights, names: Names) -> Weights:
    return {ours: torch.cat([given[each] for each in theirs]) for ours, theirs in names.items()}


def unstacked(own: Weights, names: Names) -> Weights:
    parts = (
        zip(theirs, own[ours].chunk(len(theirs)), strict=True) for ours, theirs in names.items()
    )
    return {name: part for each in parts for name, part in each}
