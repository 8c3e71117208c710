"""All that is done about a translation's faults, in order. `--no-mend` does none of it."""

from collections.abc import Callable
from typing import NamedTuple

from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.translation import repair, tags
from mtrans.translation.repair import LOST_A_TERM, Attempt

_LEAST_LENGTH = 0.65  # of the source's, in tokens; a shorter translation has left something out
_A_GUESS = 0.67  # a mean probability below which words made of rare subwords are not believed


class Retry(NamedTuple):
    lines: list[list[Chunk]]  # to translate next
    instead: Callable[[list[list[Attempt]]], list[Attempt]] = lambda found: found[0]


def in_clauses(attempt: Attempt, chunker: Chunker) -> Retry | None:
    """A model that knows only single clauses drops the second, so it then gets each alone."""
    is_short = len(attempt.best.ids) < _LEAST_LENGTH * len(attempt.chunk.ids)
    return Retry([clauses]) if is_short and (clauses := chunker.clauses(attempt.chunk)) else None


def with_all_inlines_hidden(attempt: Attempt, chunker: Chunker) -> Retry | None:
    """A pretrained model may have made "drei" of a 3, or 14 of 2 p.m."""
    hidden = LOST_A_TERM in attempt.best.faults and chunker.with_all_hidden(attempt.chunk)
    return Retry([hidden]) if hidden else None


def source_for_a_guess(attempt: Attempt, chunker: Chunker) -> Retry | None:
    if not attempt.chunk.is_unknown or attempt.probability >= _A_GUESS:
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
    repair.drop_if_empty_or_invented,
    repair.spell_as_the_source,
    repair.count_lost_inlines,
    repair.match_case,
    repair.match_ending,
)
# Then the first of these that applies to the winner has its say.
RETRIES = (in_clauses, with_all_inlines_hidden, source_for_a_guess, tags_onto_their_words)
