"""All that is done about a translation's faults, in order. `--no-mend` does none of it."""

from collections.abc import Callable
from typing import NamedTuple

from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.tokenizers.tokenizer import FOR_TAGS
from mtrans.translation import faults, repair, tags
from mtrans.translation.candidates import LOST_A_TERM, TOO_SHORT, Attempt

_LEAST_LENGTH = 0.65  # of the source's; a shorter translation may have left a clause out
_A_GUESS = 0.67  # a mean probability below which words made of rare subwords are not believed


class Retry(NamedTuple):
    lines: list[list[Chunk]]  # to translate next
    instead: Callable[[list[list[Attempt]]], list[Attempt]] = lambda found: found[0]


def without_tags(attempt: Attempt, chunker: Chunker) -> Retry | None:
    """Asterisks may so confuse a pretrained model that it writes of something else."""
    is_poor = attempt.is_unsure or attempt.is_given_up
    if not (is_poor and FOR_TAGS in attempt.chunk.masking.shown_as):
        return None
    if not (bare := chunker.showing_less(attempt.chunk, tags=False)):
        return None

    def better(found: list[list[Attempt]]) -> list[Attempt]:
        is_surer = all(each.probability > attempt.probability for each in found[0])
        return found[0] if is_surer or attempt.is_given_up else [attempt]

    return Retry([bare], better)


def in_clauses(attempt: Attempt, chunker: Chunker) -> Retry | None:
    """A model that knows only single clauses drops the second, so it then gets each alone."""
    best = attempt.best
    is_short = TOO_SHORT in best.faults or faults.is_shorter(best, attempt.chunk, _LEAST_LENGTH)
    return _in_clauses(attempt, chunker) if is_short or attempt.is_given_up else None


def _in_clauses(attempt: Attempt, chunker: Chunker) -> Retry | None:
    clauses = chunker.clauses(attempt.chunk)
    return Retry([clauses]) if clauses else None


def with_all_inlines_hidden(attempt: Attempt, chunker: Chunker) -> Retry | None:
    """A model that reads a number may get it wrong, but it copies a placeholder."""
    if LOST_A_TERM not in attempt.best.faults:
        return None
    hidden = chunker.showing_less(attempt.chunk, words=False)
    return Retry([hidden]) if hidden else _in_clauses(attempt, chunker)


def source_for_a_guess(attempt: Attempt, chunker: Chunker) -> Retry | None:
    if not attempt.chunk.is_unknown or attempt.probability >= _A_GUESS or attempt.is_steered:
        return None
    source = attempt.best._replace(text=attempt.chunk.as_it_was())
    return Retry([], lambda _: [attempt._replace(candidates=[source, *attempt.candidates])])


def tags_onto_their_words(attempt: Attempt, chunker: Chunker) -> Retry | None:
    """The words inside each pair are translated alone, and looked for in the sentence."""
    source = attempt.chunk.source.with_text(attempt.chunk.as_it_was())
    if not source.inlines or not (phrases := tags.phrases_in_pairs(source)):
        return None

    def realigned(found: list[list[Attempt]]) -> list[Attempt]:
        alone = ["".join(each.best.text for each in line) for line in found]
        clues = dict(zip(phrases, alone, strict=True))
        moved = [c._replace(text=tags.realigned(source, c.text, clues)) for c in attempt.candidates]
        return [attempt._replace(candidates=moved)]

    return Retry(list(map(chunker.cut, phrases.values())), realigned)


# Each hypothesis goes through all of these. A fault costs it some score, so a sound one wins.
REPAIRS = (
    repair.cut_loops,
    repair.drop_invented_variables,
    faults.drop_if_empty_or_invented,
    repair.spell_as_the_source,
    faults.drop_if_in_another_language,
    faults.count_if_too_short,
    repair.respell_numbers,
    faults.count_lost_inlines,
    repair.match_case,
    repair.match_ending,
)
# Then the first of these that applies to the winner has its say.
RETRIES = (
    without_tags,
    in_clauses,
    with_all_inlines_hidden,
    source_for_a_guess,
    tags_onto_their_words,
)
