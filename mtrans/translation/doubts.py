"""Why a translation deserves a look, and how far it can be trusted."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import regex

from mtrans.segments.segment import ANY_WORD, UNTRANSLATED
from mtrans.tokenizers.tokenizer import Tokenizer
from mtrans.translation.drafts import Draft
from mtrans.translation.repair import LOST_A_TERM, MENDED, Translation

CUT = "cut"
# Each sign's weight beside the log-probability's, fitted to chrF on held-out software messages.
_DISAGREEMENT, _SCRAPS, _COPIED = 0.55, 0.35, 0.2
_LONG_TOKEN = 10  # characters
_WORD = regex.compile(r"\p{L}\p{Ll}{2,}")
_UNIVERSAL = "ok"  # a label that most languages leave as it is
_NO_LETTERS = regex.compile(r"\P{L}+")


class Result(NamedTuple):
    text: str
    score: float
    confidence: float = 1.0  # from 0 to 1. It ranks one model's translations, and is no probability
    reasons: tuple[str, ...] = ()


def with_doubts(
    translation: Translation, drafts: Sequence[Draft], tokenizer: Tokenizer | None
) -> Result:
    """With no tokenizer it has only its reasons, which take less time than its confidence."""
    found = {reason for draft in drafts for reason in _reasons(draft)}
    reasons = tuple(r for r in (MENDED, CUT, UNTRANSLATED, LOST_A_TERM) if r in found)
    if tokenizer is None:
        return Result(*translation, reasons=reasons)
    worded = (draft for draft in drafts if draft.piece.ids)
    parts = [(draft.piece.source, _confidence(draft, tokenizer)) for draft in worded]
    return Result(*translation, overall(parts), reasons)


def is_untranslated(draft: Draft) -> bool:
    """Whether its words came out as they went in, be it with other stops or capitals."""
    piece = draft.piece
    if not piece.ids:
        return piece.is_unknown  # the vocabulary cannot spell them
    own, its = (
        _NO_LETTERS.sub("", t).lower() for t in (piece.as_it_was(), draft.candidates[0].text)
    )
    return own == its != _UNIVERSAL and bool(ANY_WORD.search(piece.text))


def overall(parts: Sequence[tuple[str, float]]) -> float:
    """The confidence in a whole, from its texts' own: their geometric mean, weighted by length."""
    length = sum(len(text) for text, _ in parts) or 1
    return math.prod((confidence ** (len(text) / length) for text, confidence in parts), start=1.0)


def _reasons(draft: Draft) -> list[str]:
    piece, best = draft.piece, draft.candidates[0]
    return [*best.faults, *[CUT] * piece.unfinished, *[UNTRANSLATED] * is_untranslated(draft)]


def _confidence(draft: Draft, tokenizer: Tokenizer) -> float:
    """The tokens' mean probability, less for each of three signs of trouble."""
    piece, ids = draft.piece, draft.candidates[0].ids
    text = tokenizer.decode(ids)
    others = [tokenizer.decode(found.ids) for found in draft.hypotheses if found.ids != ids]
    disagreement = fmean([_difference(text, other) for other in others] or [0])
    # Words that the model has to spell out in short tokens are often no words at all.
    characters = len(text) + sum(len(filling.span.text) for filling in piece.fillings)
    scraps = math.log(max(1, _LONG_TOKEN * (len(ids) + 1) / max(1, characters)))
    copied = _share_copied(piece.text, text)
    doubt = _DISAGREEMENT * disagreement + _SCRAPS * scraps + _COPIED * copied
    return draft.probability * math.exp(-doubt)


def _difference(one: str, other: str) -> float:
    """From 0 to 1, by their runs of six characters."""
    first, second = ({text[i : i + 6] for i in range(len(text))} for text in (one, other))
    return len(first ^ second) / max(1, len(first) + len(second))


def _share_copied(source: str, translation: str) -> float:
    written = {word.lower() for word in _WORD.findall(translation)}
    copied = sum(len(word) for word in _WORD.findall(source) if word.lower() in written)
    return copied / max(1, sum(map(str.isalpha, source)))
