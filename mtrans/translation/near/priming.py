"""Having the model write a translation after people's, as if the two sentences were one.

It then tends to repeat their words, their grammar and their form of address.
"""

from collections.abc import Sequence

from mtrans.config.schema import MOST_TOKENS
from mtrans.tokenizers.chunker import Chunk
from mtrans.tokenizers.tokenizer import Tokenizer, Tokenizers
from mtrans.translation.engines.engine import Engine
from mtrans.translation.near.examples import Example

_STOPS = " .:!?…。！？："


def primed(
    asked: Sequence[tuple[Chunk, Example]],
    engine: Engine,
    prefix: Sequence[int],
    tokenizers: Tokenizers,
) -> list[list[int]]:
    """For each chunk, a translation, or nothing."""
    jobs = []
    for number, (chunk, example) in enumerate(asked):
        source = [*prefix, *_leading_on(example.source_ids, tokenizers.source), *chunk.ids]
        if len(source) <= MOST_TOKENS:
            jobs.append((number, source, _leading_on(example.target_ids, tokenizers.target)))
    jobs.sort(key=lambda job: len(job[1]))
    found = engine.complete([job[1] for job in jobs], [job[2] for job in jobs])
    written = {n: ids[len(start) :] for (n, _, start), ids in zip(jobs, found, strict=True)}
    return [written.get(number, []) for number in range(len(asked))]


def _leading_on(ids: list[int], tokenizer: Tokenizer) -> list[int]:
    """After a full stop, the model would write no more."""
    return tokenizer.encode([tokenizer.decode(ids).rstrip(_STOPS) + ":"])[0]
