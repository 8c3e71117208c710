"""Searching for each chunk's translations, and putting them through the checks."""

import math
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from mtrans.config.schema import DecodingConfig
from mtrans.segments.fragment import ID
from mtrans.segments.terms import Glossary
from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.tokenizers.missing_letters import GAP
from mtrans.tokenizers.tokenizer import Tokenizer
from mtrans.translation.candidates import MISSPELT, Attempt, Candidate
from mtrans.translation.checks import REPAIRS, RETRIES, Retry
from mtrans.translation.engines.engine import Engine, Hypothesis
from mtrans.translation.german import hyphenated
from mtrans.translation.near.adapting import Adapter, Near
from mtrans.translation.near.addressing import Addresser
from mtrans.translation.steering import Steering


class Searcher(NamedTuple):
    engine: Engine
    prefix: Sequence[int]  # of each source
    chunker: Chunker
    tokenizer: Tokenizer  # the target's
    config: DecodingConfig
    n: int  # candidates for each chunk

    def attempts(
        self, lines: list[list[Chunk]], lines_before: int = 0, near: Sequence[Near | None] = ()
    ) -> list[list[Attempt]]:
        attempts = [
            list(map(self._attempt, chunks, found))
            for chunks, found in zip(lines, self._search(lines, lines_before), strict=True)
        ]
        if not any(near) or self.config.raw or self.config.sample:
            return self._retried(attempts, self.attempts)
        parts = self.engine, self.prefix, self.chunker, self._candidate
        attempts = self._retried(Adapter(*parts).adapted(attempts, near), self.attempts)
        return Addresser(*parts).addressed(attempts, [its.address if its else None for its in near])

    def with_their_terms(self, lines: list[list[Attempt]]) -> list[list[Attempt]]:
        """A translation that has the glossary's terms stays as it is. Any other is steered."""
        if not (glossary := self.chunker.glossary):
            return lines

        def has_noun_for_verb(attempt: Attempt) -> bool:
            return glossary.has_noun_for_verb(attempt.chunk.source.text, attempt.best.text)

        steering = Steering(self.engine, self.chunker, self.tokenizer, glossary, self.config)
        read = iter(steering.as_read([each for line in lines for each in line]))
        lines = [[next(read) for _ in line] for line in lines]
        lines = self._steered(lines, has_noun_for_verb, steering.to_verbs)
        lines = self._steered(
            lines, lambda a: self.chunker.misses(a.chunk, a.best.text), steering.to_terms
        )
        return [[self._finished(each, glossary) for each in line] for line in lines]

    def _steered(
        self,
        lines: list[list[Attempt]],
        is_wrong: Callable[[Attempt], object],
        steer: Callable[[list[Attempt]], list[list[Hypothesis]]],
    ) -> list[list[Attempt]]:
        if not (
            wrong := [each for line in lines for each in line if each.chunk.ids and is_wrong(each)]
        ):
            return lines
        steered = {
            id(each): [self._attempt(each.chunk, found)._replace(is_steered=True)]
            for each, found in zip(wrong, steer(wrong), strict=True)
            if found
        }
        retried = self._retried(
            [*steered.values()], lambda cut: self.with_their_terms(self.attempts(cut))
        )
        new = dict(zip(steered, retried, strict=True))
        return [[each for old in line for each in new.get(id(old), [old])] for line in lines]

    def _retried(
        self, lines: list[list[Attempt]], again: Callable[[list[list[Chunk]]], list[list[Attempt]]]
    ) -> list[list[Attempt]]:
        retries = {id(each): retry for ln in lines for each in ln if (retry := self._retry(each))}
        if not retries:
            return lines
        found = iter(again([line for retry in retries.values() for line in retry.lines]))
        better = {key: r.instead(list(islice(found, len(r.lines)))) for key, r in retries.items()}
        return [[new for old in line for new in better.get(id(old), [old])] for line in lines]

    def _finished(self, attempt: Attempt, glossary: Glossary) -> Attempt:
        """Without the candidates that have fewer terms than the best."""
        chunk = attempt.chunk
        most = len(self.chunker.misses(chunk, attempt.best.text))
        kept = [
            its._replace(text=hyphenated(its.text, chunk.source, glossary.forms))
            for its in attempt.candidates
            if len(self.chunker.misses(chunk, its.text)) <= most
        ]
        return attempt._replace(candidates=kept)

    def _retry(self, attempt: Attempt) -> Retry | None:
        is_checked = attempt.chunk.ids and self.config.mend and not self.config.sample
        is_checked = is_checked and not attempt.best.is_near  # its words and tags are people's
        retries = (check(attempt, self.chunker) for check in RETRIES if is_checked)
        return next(filter(None, retries), None)

    def _search(self, lines: list[list[Chunk]], lines_before: int) -> list[list[list[Hypothesis]]]:
        """The hypotheses of each chunk of each line."""
        jobs = [
            (line, place, draw)
            for line, chunks in enumerate(lines)
            for place, chunk in enumerate(chunks)
            for draw in range(self.n if self.config.sample else 1)
            if chunk.ids
        ]
        jobs.sort(key=lambda job: len(lines[job[0]][job[1]].ids))
        found: list[list[list[Hypothesis]]] = [[[] for _ in chunks] for chunks in lines]
        sources = [[*self.prefix, *lines[line][place].ids] for line, place, _ in jobs]
        seeds = [(self.config.seed, lines_before + line, *rest) for line, *rest in jobs]
        results = self.engine.search(sources, self.config, seeds)
        for (line, place, _), hypotheses in zip(jobs, results, strict=True):
            found[line][place] += hypotheses
        return found

    def _attempt(self, chunk: Chunk, hypotheses: list[Hypothesis]) -> Attempt:
        if not chunk.ids:
            return Attempt(chunk, [], [Candidate(chunk.as_it_was(), 0.0)])
        hypotheses.sort(key=lambda hypothesis: -hypothesis.score)
        candidates: list[Candidate] = []
        for hypothesis in hypotheses or [Hypothesis([], 0.0)]:
            if len(candidates) >= self.n and hypothesis.score <= candidates[self.n - 1].score:
                break
            candidates.append(self._candidate(chunk, hypothesis))
            candidates.sort(key=lambda candidate: -candidate.score)
        ids = candidates[0].ids
        score = next((found.score for found in hypotheses if found.ids == ids), -math.inf)
        probability = math.exp(score * (len(ids) + 1) ** (self.config.length_penalty - 1))
        return Attempt(chunk, hypotheses, candidates[: self.n], probability)

    def _candidate(self, chunk: Chunk, hypothesis: Hypothesis) -> Candidate:
        if self.config.raw:
            text = self.tokenizer.decode(hypothesis.ids)
            return Candidate(text, hypothesis.score, hypothesis.ids, [MISSPELT] * (GAP in text))
        masking = chunk.masking
        written = masking.read(self.tokenizer.decode(hypothesis.ids))
        candidate, left_out = Candidate(written, hypothesis.score, hypothesis.ids), []
        if self.config.mend:
            for repair in REPAIRS:
                candidate = repair(candidate, chunk, self.chunker)
            if not candidate.text:
                return candidate._replace(text=chunk.as_it_was())
        else:  # what the model lost stays lost, but for a document's own markup
            lost = masking.lost(written)
            left_out = [at for at in lost if not ID.search(chunk.source[at : at + 1].restored())]
        text = masking.unmasked(chunk.recase(candidate.text), but=left_out)
        return candidate._replace(text=chunk.framed(text))
