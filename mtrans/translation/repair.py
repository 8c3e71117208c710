"""Repairs of what the model wrote for a chunk, while that still has its placeholders."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.segments.grammar import LIKE_VARIABLE
from mtrans.tokenizers.chunker import Chunk
from mtrans.tokenizers.missing_letters import GAP
from mtrans.tokenizers.tokenizer import FOR_TAGS, FOR_WORDS, Tokenizer
from mtrans.translation.engines.engine import Hypothesis

REPAIRED, LOST_A_TERM, MISSPELT = "repaired", "lost a term", "lacks a letter"
_FAULT_PENALTY = 10.0
# One token three times running, or a longer phrase twice. Each character here is one id.
_LOOP = re.compile(r"(.)\1{2,}|(..+?)\2+", re.DOTALL)
_IN_VARIABLE = regex.compile("[%{}$&]")
_PER_CENT = regex.compile(rf"(?<=[\d{FOR_WORDS}] ?)%")
_CUT_OUT = regex.compile(r" \0++(?!\w)|\0")  # with its space, unless a word needs that
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{FOR_TAGS}]+")
_ENDING = regex.compile(rf"(?r)( ?[.,:;!?…。，：；！？、]*+)[ {FOR_TAGS}]*+")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_SPELLING = regex.compile(rf"(?V1)[{SPACED_LETTER}{GAP}]+")
_STOPS = (".", "。")
_WIDE = str.maketrans(",:;!?", "，：；！？")
_MOST_WORDS_IN_A_LABEL = 6


class Candidate(NamedTuple):
    text: str  # nothing, during the repairs, if the source is to come back
    score: float
    ids: Sequence[int] = ()  # as the model wrote them
    faults: Sequence[str] = ()

    def with_fault(self, text: str, *faults: str) -> "Candidate":
        score = self.score - _FAULT_PENALTY * len(faults)
        return Candidate(text, score, self.ids, [*self.faults, *faults])


class Attempt(NamedTuple):
    """A chunk, what the model wrote for it, and the texts made of that. Both come best first."""

    chunk: Chunk
    hypotheses: list[Hypothesis]
    candidates: list[Candidate]
    probability: float = 1.0  # the geometric mean over the best candidate's tokens

    @property
    def best(self) -> Candidate:
        return self.candidates[0]


def cut_loops(candidate: Candidate, chunk: Chunk, tokenizer: Tokenizer) -> Candidate:
    kept = _without_loops(candidate.ids)
    if kept == candidate.ids or _without_loops(chunk.ids) != chunk.ids:  # the source has one too
        return candidate
    return candidate.with_fault(chunk.masking.read(tokenizer.decode(kept)), REPAIRED)


def _without_loops(ids: Sequence[int]) -> list[int]:
    text, changes = "".join(map(chr, ids)), 1
    while changes:
        text, changes = _LOOP.subn(lambda loop: loop[1] or loop[2], text)
    return list(map(ord, text))


def drop_invented_variables(candidate: Candidate, chunk: Chunk, _: Tokenizer) -> Candidate:
    """A program would take them for real. Beside a format, so it would any per cent sign."""
    if not _IN_VARIABLE.search(text := candidate.text):
        return candidate
    is_format = "%" not in chunk.text and "%" in chunk.source.restored()

    def cut_out(found: regex.Match) -> str:
        return found[0] if not is_format and _PER_CENT.match(text, found.start()) else "\0"

    marked = LIKE_VARIABLE.sub(cut_out, text)
    new = _CUT_OUT.sub("", marked.replace("%", "\0") if is_format else marked)
    return candidate if new == text else candidate.with_fault(new, REPAIRED)


def drop_if_empty_or_invented(
    candidate: Candidate, chunk: Chunk, tokenizer: Tokenizer
) -> Candidate:
    """Given a few words, a pretrained model may make up the rest of a sentence."""
    own, its = chunk.text, candidate.text
    is_invented = tokenizer.placeholders and len(its.encode()) > 3 * len(own.encode())
    is_invented = is_invented and len(_WORD.findall(its)) > 2 * len(_WORD.findall(own))
    is_sound = any(map(str.isalnum, its)) and not is_invented
    return candidate if is_sound else candidate.with_fault("", REPAIRED)


def spell_as_the_source(candidate: Candidate, chunk: Chunk, _: Tokenizer) -> Candidate:
    """A pretrained model may give Sao an accent that it has no subword for."""
    if GAP not in candidate.text:
        return candidate

    def spelt(found: regex.Match) -> str:
        like = regex.compile(found[0].replace(GAP, r"\p{L}"))
        own = filter(like.fullmatch, _SPELLING.findall(chunk.text))
        return next(own, found[0]) if len(found[0]) > 2 * found[0].count(GAP) else found[0]

    text = _SPELLING.sub(spelt, candidate.text)
    # At no cost in score, for the next best hypothesis just leaves the letter out.
    return candidate._replace(text=text, faults=[*candidate.faults, *[MISSPELT] * (GAP in text)])


def count_lost_inlines(candidate: Candidate, chunk: Chunk, _: Tokenizer) -> Candidate:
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


def match_case(candidate: Candidate, chunk: Chunk, tokenizer: Tokenizer) -> Candidate:
    """Inside a sentence, the first word goes in lower case if the vocabulary has it so."""
    if not (chunk.continues and chunk.source.text[0].islower()):
        return candidate
    word = (text := candidate.text).partition(" ")[0].rstrip(",")
    (ids,) = tokenizer.encode([word.lower()])
    is_common = len(ids) == 1 and tokenizer.decode(ids) == word.lower()
    is_lowered = is_common and word.istitle() and word != "I"
    return candidate._replace(text=text[0].lower() + text[1:]) if is_lowered else candidate


def match_ending(candidate: Candidate, chunk: Chunk, _: Tokenizer) -> Candidate:
    """A model that has seen only statements ends whatever it is given with a full stop."""
    if not (text := candidate.text):
        return candidate
    if chunk.source.text.endswith("…") and "…" not in chunk.text:
        return candidate._replace(text=text.rstrip(" .。…") + "…")
    own, found = _ENDING.match(chunk.text)[1].strip(), _ENDING.match(text)
    if own in _STOPS or (own and found[1].strip() not in ("", *_STOPS)):
        return candidate
    if not (own or chunk.unfinished or len(_WORD.findall(chunk.text)) <= _MOST_WORDS_IN_A_LABEL):
        return candidate  # a sentence that lacks its stop may gain one
    before, after = text[: found.start()], text[found.end(1) :]
    if _UNSPACED.match(found[1] or before[-1:]):
        own = own.translate(_WIDE)
    elif _UNSPACED.match(own):
        own = unicodedata.normalize("NFKC", own).replace("、", ",")
    return candidate._replace(text=before + own + after)
