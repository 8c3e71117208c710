"""What the translator asks of whatever runs the model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from mtrans.config.schema import DecodingConfig

# A file in an export. A shortlist without it was not asked for, and is ignored, for it makes a
# line's translation depend on its batch.
USES_SHORTLIST = "uses-shortlist"
T = TypeVar("T")


class Hypothesis(NamedTuple):
    ids: list[int]  # without <sos> and <eos>
    score: float  # log-probability / length^α, with <eos> counted in both


class Engine(Protocol):
    name: str  # with its precision

    def search(
        self, sources: Sequence[list[int]], config: DecodingConfig, seeds: Sequence[Sequence[int]]
    ) -> list[list[Hypothesis]]:
        """For each source, its best hypotheses, best first; or one sample, drawn by its seed.

        The sources come in order of length, and the engine cuts them into batches.
        """

    def complete(
        self, sources: Sequence[list[int]], starts: Sequence[list[int]]
    ) -> list[list[int]]:
        """For each source, the translation that has this start and goes on greedily."""

    def score(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[list[float]]:
        """For each given translation, the log-probability of each token, and then of <eos>."""


def longest_translation(source_length: int) -> int:
    """In tokens, with <eos>. Only a model caught in a loop gets this far."""
    return int(2.5 * source_length) + 12


def longest_completion(source: list[int], start: list[int]) -> int:
    return max(longest_translation(len(source)), len(start) + 1)


def batches(count: int, most: int, workers: int = 1) -> list[slice]:
    """Of about equal size, and enough of them for every worker unless they would be tiny."""
    number = max(-(-count // most), min(workers, count // 12))
    return [slice(count * i // number, count * (i + 1) // number) for i in range(number)]


def in_groups(
    work: Callable[[list[list[int]], list[list[int]]], list[T]],
    groups: Sequence[Sequence[tuple[list[int], list[int]]]],
) -> list[list[T]]:
    """An engine's `score` or `complete` for groups of pairs, in one call and in order of length."""
    pairs = {(tuple(source), tuple(ids)): (source, ids) for own in groups for source, ids in own}
    keys = sorted(pairs, key=lambda key: (len(key[0]), len(key[1])))
    found = work([pairs[key][0] for key in keys], [pairs[key][1] for key in keys]) if keys else []
    done = dict(zip(keys, found, strict=True))
    return [[done[tuple(source), tuple(ids)] for source, ids in own] for own in groups]
