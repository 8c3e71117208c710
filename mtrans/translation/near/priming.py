"""Having the model write a translation after people's, as if the two sentences were one.

It then tends to keep their form of address.
"""

from collections.abc import Sequence

from mtrans.config.schema import MOST_TOKENS
from mtrans.tokenizers.chunker import Chunk
from mtrans.tokenizers.tokenizer import Tokenizer, Tokenizers
from mtrans.translation.engines.engine import Engine, in_groups

_STOPS = " .:!?…。！？："


def primed(
    asked: Sequence[Sequence[tuple[Chunk, list[int], list[int]]]],
    engine: Engine,
    prefix: Sequence[int],
    tokenizers: Tokenizers,
) -> list[list[list[int]]]:
    """In groups: a chunk's translation after an example's source and target, if they fit."""
    groups = [
        [
            (
                [*prefix, *_leading_on(source, tokenizers.source), *chunk.ids],
                _leading_on(target, tokenizers.target),
            )
            for chunk, source, target in group
            if len(source) + len(chunk.ids) < MOST_TOKENS
        ]
        for group in asked
    ]
    return [
        [ids[len(start) :] for (_, start), ids in zip(group, found, strict=True)]
        for group, found in zip(groups, in_groups(engine.complete, groups), strict=True)
    ]


def _leading_on(ids: list[int], tokenizer: Tokenizer) -> list[int]:
    """After a full stop, the model would write no more."""
    return tokenizer.encode([tokenizer.decode(ids).rstrip(_STOPS) + ":"])[0]
