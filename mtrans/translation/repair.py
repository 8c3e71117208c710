"""Repairs of what the model wrote for a chunk, while that still has its placeholders."""

import re
import unicodedata
from collections.abc import Sequence

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.segments.grammar import LIKE_VARIABLE, VARIABLE
from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.tokenizers.habits import CLOSING_MARK, ending_of
from mtrans.tokenizers.missing_letters import GAP
from mtrans.tokenizers.tokenizer import FOR_TAGS, FOR_WORDS, Tokenizer
from mtrans.translation.candidates import MISSPELT, REPAIRED, Candidate

# One token three times running, or a longer phrase twice. Each character here is one id.
_LOOP = re.compile(r"(.)\1{2,}|(..+?)\2+", re.DOTALL)
_MOST_TURNS, _LEAST_LETTERS = 4, 4
_IN_VARIABLE = regex.compile("[%{}$&]")
_PER_CENT = regex.compile(rf"(?<=[\d{FOR_WORDS}] ?)%")
_SIGN_AGAIN = regex.compile(rf"(?<=[{FOR_WORDS}] ?)%(?!\w)")
_CUT_OUT = regex.compile(r" \0++(?!\w)|\0")  # with its space, unless a word needs that
_SPELLING = regex.compile(rf"(?V1)[{SPACED_LETTER}{GAP}]+")
_ENDING = regex.compile(rf"(?r)( ?{CLOSING_MARK}*+)[ {FOR_TAGS}]*+")
_CLOSED = regex.compile(r"""(?r)[.!?。！？][\p{Pe}\p{Pi}\p{Pf}"']++""")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_WITH_WIDE_STOPS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\uff01-\uff60ー]")
_STOPS = (".", "。", "۔", "।")
_WIDE = str.maketrans(",:;!?", "，：；！？")
_OTHER_ENDING = 0.2  # its cost, so that a hypothesis with the source's wins if it is about as good


def cut_loops(candidate: Candidate, chunk: Chunk, chunker: Chunker) -> Candidate:
    source, target = chunker.tokenizers.source, chunker.tokenizers.target
    kept = _without_loops(candidate.ids, target)
    if kept == candidate.ids or _without_loops(chunk.ids, source) != chunk.ids:  # so has the source
        return candidate
    return candidate.with_fault(chunk.masking.read(target.decode(kept)), REPAIRED)


def _without_loops(ids: Sequence[int], tokenizer: Tokenizer) -> list[int]:
    def one_turn(loop: re.Match[str]) -> str:
        turn = loop[1] or loop[2]
        first, after = ord(turn[0]), [*map(ord, loop.string[loop.end() : loop.end() + 1])]
        is_whole = all(tokenizer.starts_word(tokenizer.subwords[i]) for i in (first, *after))
        again = tokenizer.decode([*map(ord, loop[0][len(turn) :])])
        is_worded = sum(map(str.isalpha, again)) >= _LEAST_LETTERS
        # Words have syllables twice, and numbers and rules have any character many times.
        is_loop = len(loop[0]) > _MOST_TURNS * len(turn) or (is_whole and is_worded)
        return turn if is_loop else loop[0]

    text, last = "".join(map(chr, ids)), ""
    while text != last:
        text, last = _LOOP.sub(one_turn, text), text
    return list(map(ord, text))


def drop_invented_variables(candidate: Candidate, chunk: Chunk, _: Chunker) -> Candidate:
    """A program would take them for real. Beside a format, so it would any per cent sign."""
    if not _IN_VARIABLE.search(text := candidate.text):
        return candidate
    has_hidden_sign = "%" not in chunk.text and "%" in chunk.source.restored()
    is_format = has_hidden_sign and bool(VARIABLE.search(chunk.source.restored()))

    def cut_out(found: regex.Match) -> str:
        return found[0] if not is_format and _PER_CENT.match(text, found.start()) else "\0"

    text = _SIGN_AGAIN.sub("\0", text) if has_hidden_sign else text
    marked = LIKE_VARIABLE.sub(cut_out, text)
    new = _CUT_OUT.sub("", marked.replace("%", "\0") if is_format else marked)
    return candidate if new == candidate.text else candidate.with_fault(new, REPAIRED)


def spell_as_the_source(candidate: Candidate, chunk: Chunk, _: Chunker) -> Candidate:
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


def respell_numbers(candidate: Candidate, chunk: Chunk, _: Chunker) -> Candidate:
    return candidate._replace(text=chunk.masking.respelt(candidate.text))


def match_case(candidate: Candidate, chunk: Chunk, chunker: Chunker) -> Candidate:
    """Inside a sentence, the first word goes in lower case if the vocabulary has it so."""
    if not (chunk.continues and chunk.source.text[0].islower()):
        return candidate
    word = (text := candidate.text).partition(" ")[0].rstrip(",")
    tokenizer = chunker.tokenizers.target
    (ids,) = tokenizer.encode([word.lower()])
    is_common = len(ids) == 1 and tokenizer.decode(ids) == word.lower()
    is_lowered = is_common and word.istitle() and word != "I"
    return candidate._replace(text=text[0].lower() + text[1:]) if is_lowered else candidate


def match_ending(candidate: Candidate, chunk: Chunk, chunker: Chunker) -> Candidate:
    """A model that has seen only statements ends whatever it is given with a full stop."""
    if not (text := candidate.text):
        return candidate
    if chunk.source.text.endswith("…") and "…" not in chunk.text:
        return candidate._replace(text=text.rstrip(" .。…") + "…")
    own, found = _ENDING.match(chunk.text)[1].strip(), _ENDING.match(text)
    if own in _STOPS or (own and found[1].strip() not in ("", *_STOPS)) or own == found[1]:
        return candidate
    ending = ending_of(chunk.text.rstrip(f" {FOR_TAGS}"))
    if not chunk.unfinished:
        if ending is None or _CLOSED.match(text, 0, found.start()):
            return candidate  # a sentence that lacks its stop may gain one
        tokenizers = chunker.tokenizers
        if tokenizers.target.placeholders or ending in tokenizers.habits.endings:
            return candidate._replace(score=candidate.score - _OTHER_ENDING)  # it may know better
    before, after = text[: found.start()], text[found.end(1) :]
    if _WITH_WIDE_STOPS.match(found[1] or before[-1:]):
        own = own.translate(_WIDE)
    elif _UNSPACED.match(own):
        own = unicodedata.normalize("NFKC", own).replace("、", ",")
    return candidate._replace(text=before + own + after)
