"""From a piece's hypotheses to texts that are fit to show, the sound ones first."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mtrans.text.pieces import Piece
from mtrans.text.slots import lost
from mtrans.text.tokenizer import Tokenizer
from mtrans.translation.engines.engine import Hypothesis

FAULT_PENALTY = 10.0
# One token three times running, or a longer phrase twice. Each character here is one id.
_LOOP = re.compile(r"(.)\1{2,}|(..+?)\2+", re.DOTALL)


class Translation(NamedTuple):
    text: str
    score: float


def repaired(
    piece: Piece, hypotheses: Sequence[Hypothesis], tokenizer: Tokenizer, count: int
) -> list[Translation]:
    """The best `count`. A loop, a lost slot or an empty text is mended, and costs a penalty."""
    may_repeat = _without_loops(piece.ids) != piece.ids
    found: list[Translation] = []
    for ids, score in hypotheses or [Hypothesis([], 0.0)]:
        if len(found) >= count and score <= found[count - 1].score:
            break
        kept = ids if may_repeat else _without_loops(ids)
        text = tokenizer.decode(kept)
        is_empty = not any(map(str.isalnum, text))
        faults = (kept != ids) + is_empty + len(lost(text, piece.fillings))
        text = piece.finish(piece.text if is_empty else text)
        found.append(Translation(text, score - FAULT_PENALTY * faults))
        found.sort(key=lambda translation: -translation.score)
    return found[:count]


def _without_loops(ids: list[int]) -> list[int]:
    text, changes = "".join(map(chr, ids)), 1
    while changes:
        text, changes = _LOOP.subn(lambda loop: loop[1] or loop[2], text)
    return list(map(ord, text))
