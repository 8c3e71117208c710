"""From a piece's hypotheses to texts that are fit to show, the sound ones first."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mtrans.tokenizers import masking as slots
from mtrans.tokenizers.chunks import Piece
from mtrans.tokenizers.tokenizer import Tokenizer
from mtrans.translation.engines.engine import Hypothesis

FAULT_PENALTY = 10.0
MENDED, LOST_A_TERM = "mended", "lost a term"
# One token three times running, or a longer phrase twice. Each character here is one id.
_LOOP = re.compile(r"(.)\1{2,}|(..+?)\2+", re.DOTALL)


class Translation(NamedTuple):
    text: str
    score: float


class Candidate(NamedTuple):
    text: str
    score: float  # less the penalty for each fault
    ids: Sequence[int] = ()  # as the model wrote them
    faults: Sequence[str] = ()


def repaired(
    piece: Piece, hypotheses: Sequence[Hypothesis], tokenizer: Tokenizer, count: int
) -> list[Candidate]:
    """The best `count`, of hypotheses that come best first. Each fault is mended, at a penalty."""
    found: list[Candidate] = []
    for hypothesis in hypotheses or [Hypothesis([], 0.0)]:
        if len(found) >= count and hypothesis.score <= found[count - 1].score:
            break
        text, faults = _mended(piece, hypothesis.ids, tokenizer)
        score = hypothesis.score - FAULT_PENALTY * len(faults)
        found.append(Candidate(text, score, hypothesis.ids, faults))
        found.sort(key=lambda candidate: -candidate.score)
    return found[:count]


def as_written(piece: Piece, hypothesis: Hypothesis, tokenizer: Tokenizer) -> Candidate:
    """With its slots filled, and nothing mended: a span whose slot is missing stays missing."""
    text = piece.with_slots(tokenizer.decode(hypothesis.ids))
    missing = [filling for filling in slots.lost(text, piece.fillings) if not filling.span.needed]
    kept = [filling for filling in piece.fillings if filling not in missing]
    return Candidate(piece._replace(fillings=kept).framed(text), hypothesis.score, hypothesis.ids)


def _mended(piece: Piece, ids: list[int], tokenizer: Tokenizer) -> tuple[str, list[str]]:
    kept = _without_loops(ids)
    if kept != ids and _without_loops(piece.ids) != piece.ids:
        kept = ids  # the source repeats itself too
    written = piece.with_slots(tokenizer.decode(kept))
    text = slots.without_made_up_placeholders(written, piece.text, piece.fillings)
    faults = [MENDED] * ((kept != ids) + (text != written))
    if not any(map(str.isalnum, text)) or (tokenizer.stand_ins and piece.is_outgrown_by(text)):
        return piece.as_it_was(), [*faults, MENDED]
    if missing := slots.lost(text, piece.fillings):
        # A mark at an edge has an obvious place, so a hypothesis is no worse for lacking it.
        astray = (f for f in missing if not (f.span.is_mark and f.is_at_an_edge))
        faults += [MENDED if filling.span.is_mark else LOST_A_TERM for filling in astray]
    elif slots.out_of_order(text, piece.fillings):
        faults.append(MENDED)
    if piece.continues and piece.source[0].islower():
        text = _as_inside_a_sentence(text, tokenizer)
    return piece.finish(text), faults


def _as_inside_a_sentence(text: str, tokenizer: Tokenizer) -> str:
    """The first word in lower case, if the vocabulary has it so. A name or a noun stays."""
    word = text.partition(" ")[0].rstrip(",")
    (ids,) = tokenizer.encode([word.lower()])
    is_common = len(ids) == 1 and tokenizer.decode(ids) == word.lower()
    return text[0].lower() + text[1:] if is_common and word.istitle() and word != "I" else text


def _without_loops(ids: list[int]) -> list[int]:
    text, changes = "".join(map(chr, ids)), 1
    while changes:
        text, changes = _LOOP.subn(lambda loop: loop[1] or loop[2], text)
    return list(map(ord, text))
