"""Sentences as the beginnings of their words, each hashed to an id.

They need no vocabulary, so a corpus is judged before one is learnt, and alike for every model.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import regex

from mtrans.data.arrays import Sentences
from mtrans.languages import UNSPACED

STEMS = 1 << 16
_LENGTH = 5  # letters of an alphabet
_WEIGHTS = {  # of a character, in such letters
    r"[\p{L}\p{M}\p{N}]": 1,
    r"[\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]": 2,
    r"\p{Han}": _LENGTH,
}
_CHARACTERS = 0x10000  # any beyond count as punctuation
_MIX = np.uint32(0x9E3779B1)


def stems_of(texts: Sequence[str], bits: int = 16) -> Sentences:
    """In a script without spaces, a stem starts at every character."""
    text = "\n".join(["", *texts, " " * _LENGTH]).lower()
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    weights, is_unspaced = (table.take(codes, mode="clip") for table in _tables())
    goes_on = (weights[:-1] > 0) & ~is_unspaced[:-1] & ~is_unspaced[1:]
    starts = np.flatnonzero((weights[1:] > 0) & ~goes_on) + 1
    hashes, length = np.zeros(len(starts), np.uint32), np.zeros(len(starts), np.uint8)
    is_within = np.ones(len(starts), bool)
    for offset in range(_LENGTH):
        length += (weight := weights[offset:][starts])
        is_within &= (weight > 0) & (length <= _LENGTH)
        hashes = (hashes + codes[offset:][starts] * is_within) * _MIX
    lengths = np.diff(np.searchsorted(starts, np.flatnonzero(codes == ord("\n"))))
    return Sentences((hashes >> 32 - bits).astype(np.int32), lengths)


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    everything = "".join(map(chr, range(_CHARACTERS)))
    weights, is_unspaced = np.zeros(_CHARACTERS, np.uint8), np.zeros(_CHARACTERS, bool)
    for pattern, weight in _WEIGHTS.items():
        for run in regex.finditer(rf"(?:(?=[\p{{L}}\p{{M}}\p{{N}}]){pattern})+", everything):
            weights[slice(*run.span())] = weight
    for run in regex.finditer(rf"[{UNSPACED}\p{{Myanmar}}]+", everything):
        is_unspaced[slice(*run.span())] = True
    return weights, is_unspaced
