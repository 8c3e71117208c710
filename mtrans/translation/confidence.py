"""Quality estimation: why a translation deserves a look, and how far it can be trusted."""

import math
from collections.abc import Container, Iterable, Sequence
from statistics import fmean

import regex

from mtrans.segments.fragment import ID
from mtrans.segments.segment import ANY_WORD, UNTRANSLATED, letters_of
from mtrans.tokenizers.chunker import Chunker
from mtrans.tokenizers.tokenizer import FOR_WORDS, Tokenizer
from mtrans.translation.candidates import (
    LOST_A_TERM,
    MISSPELT,
    OTHER_ADDRESS,
    REPAIRED,
    TOO_SHORT,
    Attempt,
)

CUT, UNSURE, UNCLEAR = "cut", "unsure", "unclear number"
MISSED_A_TERM, LOST_A_WORD, STEERED = "missed a term", "lost a word", "steered to a term"
NOUN_FOR_VERB = "noun for a verb"
DOUBTS = (
    MISSED_A_TERM,
    NOUN_FOR_VERB,
    REPAIRED,
    LOST_A_TERM,
    LOST_A_WORD,
    MISSPELT,
    TOO_SHORT,
    OTHER_ADDRESS,
    UNCLEAR,
    UNSURE,
)
# The order of a review. Any other reason comes after these.
_GRAVEST = (MISSED_A_TERM, NOUN_FOR_VERB), (LOST_A_TERM, LOST_A_WORD, TOO_SHORT, UNTRANSLATED)
# Each sign's weight beside the log-probability's, fitted to chrF on held-out software messages.
_DISAGREEMENT, _RARITY, _COPIED = 0.55, 0.35, 0.2
_LONG_TOKEN = 10  # characters
_WORD = regex.compile(r"\p{L}\p{Ll}{2,}")
_UNIT = regex.compile(rf"[\d{FOR_WORDS}] ?\p{{Latin}}{{1,2}}\b")  # as in 2.5 kg
_UNIVERSAL = "ok"  # a label that most languages leave as it is


def reasons_to_review(
    attempts: Sequence[Attempt], chunker: Chunker, lost_words: Sequence[str] = ()
) -> tuple[str, ...]:
    """A reason may name its words, after a colon."""
    missed = (use for each in attempts for use in chunker.misses(each.chunk, each.best.text))
    named = {MISSED_A_TERM: [use.translations[0] for use in missed], LOST_A_WORD: lost_words}
    found = {fault for attempt in attempts for fault in attempt.best.faults}
    found |= {reason for reason, words in named.items() if words}
    found |= {STEERED for attempt in attempts if attempt.is_steered and not named[MISSED_A_TERM]}
    if glossary := chunker.glossary:
        texts = ((attempt.chunk.source.text, attempt.best.text) for attempt in attempts)
        found |= {NOUN_FOR_VERB for both in texts if glossary.has_noun_for_verb(*both)}
    found |= {CUT for attempt in attempts if attempt.chunk.unfinished}
    found |= {UNTRANSLATED for attempt in attempts if is_untranslated(attempt)}
    found |= {UNCLEAR for attempt in attempts if attempt.chunk.has_unclear_number}
    if UNTRANSLATED not in found and any(attempt.is_unsure for attempt in attempts):
        found.add(UNSURE)
    return tuple(
        f"{reason}: {', '.join(dict.fromkeys(named[reason]))}" if reason in named else reason
        for reason in (UNTRANSLATED, CUT, *DOUBTS, STEERED)
        if reason in found
    )


def has_any(reasons: Iterable[str], kinds: Container[str]) -> bool:
    return any(reason.partition(":")[0] in kinds for reason in reasons)


def place_in_review(reasons: Sequence[str]) -> int:
    """The glossary's faults come first, then lost words, other reasons, and the rest."""
    places = (place for place, kinds in enumerate(_GRAVEST) if has_any(reasons, kinds))
    return next(places, len(_GRAVEST) + (not reasons))


def confidence_in(attempts: Sequence[Attempt], tokenizer: Tokenizer) -> float:
    worded = (attempt for attempt in attempts if attempt.chunk.ids)
    return overall(
        [(each.chunk.source.restored(), _confidence(each, tokenizer)) for each in worded]
    )


def is_untranslated(attempt: Attempt) -> bool:
    """Whether its words came out as they went in, be it with other stops or capitals."""
    if not (chunk := attempt.chunk).ids:
        return chunk.is_unknown  # the vocabulary cannot spell them
    if attempt.is_steered and _has_only_its_terms_translated(attempt):
        return True
    own, its = letters_of(chunk.as_it_was()), letters_of(attempt.best.text)
    words = _UNIT.sub("", chunk.text)
    for use in (use for use in chunk.terms if use.is_verbatim):
        words = words.replace(chunk.source.text[use.start : use.end], "")
    return own == its != _UNIVERSAL and bool(ANY_WORD.search(words))


def _has_only_its_terms_translated(attempt: Attempt) -> bool:
    """Names stay in any translation, so only words in lower case count."""
    source, uses = attempt.chunk.source.text, attempt.chunk.terms
    others = (
        w for w in _WORD.finditer(source) if not any(u.start <= w.start() < u.end for u in uses)
    )
    words = [word[0] for word in others]
    is_copied = set(words) <= set(_WORD.findall(attempt.best.text))
    return is_copied and len(words) > 1 and any(map(str.islower, words))


def overall(parts: Sequence[tuple[str, float]]) -> float:
    """The confidence in a whole, from its texts' own: their geometric mean, weighted by length."""
    length = sum(len(text) for text, _ in parts) or 1
    return math.prod((confidence ** (len(text) / length) for text, confidence in parts), start=1.0)


def _confidence(attempt: Attempt, tokenizer: Tokenizer) -> float:
    """The tokens' mean probability, less for each of three signs of trouble."""
    ids, masked = attempt.best.ids, attempt.chunk.masking.masked_texts()
    text = tokenizer.decode(ids)
    others = [tokenizer.decode(found.ids) for found in attempt.hypotheses if found.ids != ids]
    disagreement = fmean([difference(text, other) for other in others] or [0])
    # Words that the model has to spell out in rare subwords are often no words at all.
    characters = len(text) + sum(len(ID.sub("<g1>", inline)) for _, inline in masked)
    rarity = math.log(max(1, _LONG_TOKEN * (len(ids) + 1) / max(1, characters)))
    copied = _share_copied(attempt.chunk.text, text)
    penalty = _DISAGREEMENT * disagreement + _RARITY * rarity + _COPIED * copied
    return attempt.probability * math.exp(-penalty)


def difference(one: str, other: str) -> float:
    """From 0 to 1, by their runs of six characters."""
    first, second = ({text[i : i + 6] for i in range(len(text))} for text in (one, other))
    return len(first ^ second) / max(1, len(first) + len(second))


def _share_copied(source: str, translation: str) -> float:
    written = {word.lower() for word in _WORD.findall(translation)}
    copied = sum(len(word) for word in _WORD.findall(source) if word.lower() in written)
    return copied / max(1, sum(map(str.isalpha, source)))
