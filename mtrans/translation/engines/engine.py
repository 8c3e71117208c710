"""What the translator asks of whatever runs the model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from mtrans.config.schema import DecodingConfig

# A file in an export. A shortlist without it was not asked for, and is ignored, for it makes a
# line's translation depend on its batch.
USES_SHORTLIST = "uses-shortlist"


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
