"""Faults that no edit can repair. Another hypothesis wins, or the chunk is tried again."""

import math

import regex

from mtrans.identification import identify
from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.tokenizers.tokenizer import FOR_WORDS
from mtrans.translation import extent
from mtrans.translation.candidates import LOST_A_TERM, REPAIRED, TOO_SHORT, UNSURE_BELOW, Candidate

_GLOSS = regex.compile(r" ?\([^()]*\)")
_WORD = regex.compile(r"(?<![^\s(])\p{L}[\p{Ll}\p{Lo}\p{M}'’]*+(?=[\s.,;:!?)。，、]|$)")
_LATIN_WORD = regex.compile("[a-z]{3}")
_FEWEST_TO_IDENTIFY = 15  # letters
_OTHER_LANGUAGES, _UNLIKELY = 0.01, 0.02  # the prior of each, and the target's chance
_TOO_SHORT, _SENTENCE = 0.45, 6  # a share of the source, if that has so many words


def drop_if_empty_or_invented(candidate: Candidate, chunk: Chunk, chunker: Chunker) -> Candidate:
    """Given a few words, a pretrained model may make up the rest of a sentence."""
    own, its = chunk.text, _GLOSS.sub("", candidate.text) or candidate.text
    times = extent.letters(its) / (extent.letters(own) + 3) * _leeway(own, its) ** 2
    is_long = times > 3 and extent.words(its) > 2 * extent.words(own) + 2
    is_guessed = times > 2 and candidate.score < math.log(UNSURE_BELOW)
    is_invented = chunker.tokenizers.target.placeholders and (is_long or is_guessed)
    is_just_a_number = extent.words(own) < 3 and any(each in FOR_WORDS for each in its)  # 1997年
    is_sound = (any(map(str.isalnum, candidate.text)) or is_just_a_number) and not is_invented
    return candidate if is_sound else candidate.with_fault("", REPAIRED)


def drop_if_in_another_language(candidate: Candidate, chunk: Chunk, chunker: Chunker) -> Candidate:
    """A pretrained model knows several. Names and code are left out, as they are in none."""
    if not chunker.tokenizers.target.placeholders:
        return candidate
    copies_names = _LATIN_WORD.search(chunk.text)  # or else any capital may be a name's
    found = _WORD.findall(candidate.text)
    plain = (w for w in found if not w[0].isupper() or (copies_names and w not in chunk.text))
    if len(words := " ".join(plain)) < _FEWEST_TO_IDENTIFY:
        return candidate
    source, target, _ = chunker.direction
    chance = dict(identify(words, [source, target], _OTHER_LANGUAGES))[target]
    return candidate.with_fault("", REPAIRED) if chance < _UNLIKELY else candidate


def count_if_too_short(candidate: Candidate, chunk: Chunk, _: Chunker) -> Candidate:
    own, its = chunk.text, candidate.text
    is_short = is_shorter(candidate, chunk, _TOO_SHORT) and extent.words(own) >= _SENTENCE
    is_fault = its and (is_short or extent.lacks_names(own, its))
    return candidate.with_fault(its, TOO_SHORT) if is_fault else candidate


def is_shorter(candidate: Candidate, chunk: Chunk, share: float) -> bool:
    """Than this share of the source, by two measures, since either may mislead for a script."""
    share *= _leeway(chunk.text, candidate.text)
    if len(candidate.ids) >= share * len(chunk.ids):
        return False
    return extent.letters(candidate.text) < share * extent.letters(chunk.text)


def _leeway(source: str, translation: str) -> float:
    """Lengths vary more between a script with spaces and one without."""
    return 1 if extent.is_unspaced(source) == extent.is_unspaced(translation) else 0.8


def count_lost_inlines(candidate: Candidate, chunk: Chunk, _: Chunker) -> Candidate:
    """Unmasking puts them back, in order. A tag at an edge has an obvious place: no fault."""
    masking, text = chunk.masking, candidate.text
    if not text or not masking.inlines:
        return candidate
    if not (lost := masking.lost(text)):
        return candidate.with_fault(text, *[REPAIRED] * masking.is_out_of_order(text))
    words = [LOST_A_TERM for place in lost if masking.inlines[place].kind.is_word]
    tags = (place for place in lost if not masking.inlines[place].kind.is_word)
    return candidate.with_fault(
        text, *words, *(REPAIRED for t in tags if not masking.is_at_edge(t))
    )
