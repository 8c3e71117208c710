"""Searching for each piece's translations, trying again where one fails, and joining them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from mtrans.config.schema import DecodingConfig
from mtrans.tokenizers.chunker import Cutter
from mtrans.tokenizers.chunks import Piece, join
from mtrans.tokenizers.tokenizer import Tokenizer
from mtrans.translation.engines.engine import Engine, Hypothesis
from mtrans.translation.repair import LOST_A_TERM, Candidate, Translation, as_written, repaired

_LEAST_LENGTH = 0.65  # of the source's, in tokens; a shorter translation has left something out
_A_GUESS = 0.67  # a mean probability below which words made of scraps are not believed


class Draft(NamedTuple):
    """A piece, what the model wrote for it, and the texts made of that. Both come best first."""

    piece: Piece
    hypotheses: list[Hypothesis]
    candidates: list[Candidate]
    probability: float = 1.0  # the geometric mean over the best candidate's tokens

    @property
    def is_short(self) -> bool:
        return len(self.candidates[0].ids) < _LEAST_LENGTH * len(self.piece.ids)


class Drafter(NamedTuple):
    engine: Engine
    cutter: Cutter
    tokenizer: Tokenizer  # the target's
    config: DecodingConfig
    n: int  # candidates for each piece

    def drafts(self, lines: list[list[Piece]], lines_before: int = 0) -> list[list[Draft]]:
        drafts = [
            list(map(self._draft, pieces, found))
            for pieces, found in zip(lines, self._search(lines, lines_before), strict=True)
        ]
        if not self._may_overrule:
            return drafts
        again = {
            id(draft): pieces
            for line in drafts
            for draft in line
            if (pieces := self._to_try_instead(draft))
        }
        if not again:
            return drafts
        better = dict(zip(again, self.drafts(list(again.values())), strict=True))
        return [[new for old in line for new in better.get(id(old), [old])] for line in drafts]

    def _to_try_instead(self, draft: Draft) -> list[Piece]:
        # A model that knows only single clauses drops the second, so it then gets each alone.
        if draft.is_short and (clauses := self.cutter.clauses(draft.piece)):
            return clauses
        # A pretrained one may have made "drei" of a 3, or 14 of 2 p.m.
        has_lost = LOST_A_TERM in draft.candidates[0].faults
        return self.cutter.disguised(draft.piece) if has_lost else []

    def _search(self, lines: list[list[Piece]], lines_before: int) -> list[list[list[Hypothesis]]]:
        """The hypotheses of each piece of each line."""
        jobs = [
            (line, place, draw)
            for line, pieces in enumerate(lines)
            for place, piece in enumerate(pieces)
            for draw in range(self.n if self.config.sample else 1)
            if piece.ids
        ]
        jobs.sort(key=lambda job: len(lines[job[0]][job[1]].ids))
        found: list[list[list[Hypothesis]]] = [[[] for _ in pieces] for pieces in lines]
        sources = [[*self.cutter.prompt, *lines[line][place].ids] for line, place, _ in jobs]
        seeds = [(self.config.seed, lines_before + line, *rest) for line, *rest in jobs]
        results = self.engine.search(sources, self.config, seeds)
        for (line, place, _), hypotheses in zip(jobs, results, strict=True):
            found[line][place] += hypotheses
        return found

    def _draft(self, piece: Piece, hypotheses: list[Hypothesis]) -> Draft:
        if not piece.ids:
            return Draft(piece, [], [Candidate(piece.lead, 0.0)])
        hypotheses.sort(key=lambda hypothesis: -hypothesis.score)
        if self.config.mend or not hypotheses:
            candidates = repaired(piece, hypotheses, self.tokenizer, self.n)
        else:
            candidates = [as_written(piece, h, self.tokenizer) for h in hypotheses[: self.n]]
        best = candidates[0]
        score = next((found.score for found in hypotheses if found.ids == best.ids), -math.inf)
        probability = math.exp(score * (len(best.ids) + 1) ** (self.config.length_penalty - 1))
        if piece.is_unknown and probability < _A_GUESS and self._may_overrule:
            candidates = [best._replace(text=piece.as_it_was()), *candidates][: self.n]
        return Draft(piece, hypotheses, candidates, probability)

    @property
    def _may_overrule(self) -> bool:
        return self.config.mend and not self.config.sample


def best_ways(drafts: Sequence[Draft], n: int, language: str) -> list[Translation]:
    """The n best ways through a line's pieces. A line scores the mean of its pieces."""
    ways: list[tuple[Any, float]] = [((), 0.0)]  # a way is (the way before, text), to copy nothing
    for draft in drafts:
        ways = [((way, c.text), total + c.score) for way, total in ways for c in draft.candidates]
        ways = sorted(ways, key=lambda way: -way[1])[:n]
    scored = max(1, sum(bool(draft.piece.ids) for draft in drafts))
    return [Translation(join(_texts(way), language), total / scored) for way, total in ways]


def _texts(way: Any) -> list[str]:
    texts = []
    while way:
        way, text = way
        texts.append(text)
    return texts[::-1]
