"""What the model wrote for a chunk, with the faults that were found in it."""

from collections.abc import Sequence
from typing import NamedTuple

from mtrans.tokenizers.chunker import Chunk
from mtrans.translation.engines.engine import Hypothesis

REPAIRED, TOO_SHORT = "repaired", "too short"
LOST_A_TERM, MISSPELT = "lost a term", "lacks a letter"
OTHER_ADDRESS = "other form of address"  # than the memory's
_FAULT_PENALTY = 10.0
UNSURE_BELOW = 0.5  # a mean probability; T5 has less for what it makes up, and more for news
_UNSURE_IF_UNUSUAL = 0.85


class Candidate(NamedTuple):
    text: str  # nothing, during the repairs, if the source is to come back
    score: float
    ids: Sequence[int] = ()  # as the model wrote them
    faults: Sequence[str] = ()
    is_near: bool = False  # it was made from a near match

    def with_fault(self, text: str, *faults: str) -> "Candidate":
        score = self.score - _FAULT_PENALTY * len(faults)
        return Candidate(text, score, self.ids, [*self.faults, *faults])


class Attempt(NamedTuple):
    """A chunk, what the model wrote for it, and the texts made of that. Both come best first."""

    chunk: Chunk
    hypotheses: list[Hypothesis]
    candidates: list[Candidate]
    probability: float = 1.0  # the geometric mean over the best candidate's tokens
    is_steered: bool = False  # to a term of the glossary

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def is_given_up(self) -> bool:
        """No hypothesis was fit for use."""
        return bool(self.best.faults) and self.best.text == self.chunk.as_it_was()

    @property
    def is_unsure(self) -> bool:
        return self.probability < (_UNSURE_IF_UNUSUAL if self.chunk.is_unusual else UNSURE_BELOW)
