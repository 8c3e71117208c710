"""Why a translation deserves a look, and how sure the model was of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from mtrans.translation.drafts import Draft
from mtrans.translation.repair import LOST_A_TERM, MENDED, Translation

CUT, UNTRANSLATED = "cut", "left untranslated"


class Result(NamedTuple):
    text: str
    score: float
    confidence: float  # from 0 to 1
    reasons: tuple[str, ...] = ()

    @property
    def trust(self) -> tuple[bool, float]:
        """The order of a review: whatever has a reason, and then the least confident."""
        return not self.reasons, self.confidence


def with_doubts(translation: Translation, drafts: Sequence[Draft]) -> Result:
    worded = [draft for draft in drafts if draft.piece.ids]
    found = {reason for draft in worded for reason in _reasons(draft)}
    reasons = tuple(r for r in (MENDED, CUT, UNTRANSLATED, LOST_A_TERM) if r in found)
    return Result(*translation, min(map(_confidence, worded), default=1.0), reasons)


def _reasons(draft: Draft) -> list[str]:
    piece, best = draft.piece, draft.candidates[0]
    is_copy = best.text.casefold() == piece.as_it_was().casefold()
    return [*best.faults, *[CUT] * piece.unfinished, *[UNTRANSLATED] * is_copy]


def _confidence(draft: Draft) -> float:
    return math.exp(draft.candidates[0].score)
