"""Steering a translation to the glossary's terms that it lacks.

1. The source is translated again with a stand-in for each such term. So the articles and the
   order of the words come to fit the term.
2. The term is also spliced in for the model's own word, which keeps the rest, and compounds too.
   That word is where the first translation loses most by the stand-in.
3. The model takes the likeliest of all these, and then chooses the term's form.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import regex

from mtrans.config.schema import DecodingConfig
from mtrans.languages import SPACED_LETTER
from mtrans.segments.terms import Glossary, Use
from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.tokenizers.tokenizer import FOR_WORDS, Tokenizer
from mtrans.translation import term_edits
from mtrans.translation.candidates import Attempt
from mtrans.translation.engines.engine import Engine, Hypothesis, in_groups
from mtrans.translation.term_edits import Placed

_AFTER_PLEASE = regex.compile(r"Bitte (\p{Ll})(\p{L}+ Sie .*)")
_ROUNDS = 3  # the first nearly always brings in every term


@dataclass
class _Job:
    chunk: Chunk
    found: list[Hypothesis]  # best first
    again: list[Hypothesis] = field(default_factory=list)  # for the source with stand-ins
    steered: list[Use] = field(default_factory=list)
    forms: dict[Use, str] = field(default_factory=dict)  # that the model chose for those

    def in_its_number(self, use: Use) -> Use:
        term = use.translations[0]
        plural = term[0] + self.forms.get(use, term)[1:]
        if not use.is_plural or plural in (term, term[0]):
            return use
        return use._replace(translations=(plural, *use.translations), is_plural=False)


class Steering(NamedTuple):
    engine: Engine
    chunker: Chunker
    writer: Tokenizer
    glossary: Glossary
    config: DecodingConfig

    def to_verbs(self, attempts: Sequence[Attempt]) -> list[list[Hypothesis]]:
        """After "Please", a model takes an English word for a verb. The "Bitte" then goes."""
        asked = []
        for chunk, *_ in attempts:
            polite = f"Please {chunk.text[0].lower()}{chunk.text[1:]}"
            asked.append([(self.chunker.ids_of(chunk, polite), chunk.ids)])
        results: list[list[Hypothesis]] = []
        for (chunk, *_), (found,) in zip(attempts, in_groups(self._search, asked), strict=True):
            texts = ((_AFTER_PLEASE.match(self.writer.decode(ids)), score) for ids, score in found)
            rests = ((rest[1].upper() + rest[2], score) for rest, score in texts if rest)
            results.append(
                [
                    Hypothesis(ids, score)
                    for text, score in rests
                    if not self.glossary.has_noun_for_verb(chunk.source.text, text)
                    for ids in self._writable([text])
                ]
            )
        return results

    def to_terms(self, attempts: Sequence[Attempt]) -> list[list[Hypothesis]]:
        """For each, the hypotheses that have the most of its terms."""
        starts = [[Hypothesis([*a.best.ids], a.best.score), *a.hypotheses] for a in attempts]
        jobs = [_Job(each.chunk, start) for each, start in zip(attempts, starts, strict=True)]
        self._steer(jobs)
        # The words around a stand-in agree with a singular. So once more, now with the plural.
        again = {
            at: _Job(job.chunk._replace(terms=terms), starts[at])
            for at, job in enumerate(jobs)
            if (terms := list(map(job.in_its_number, job.chunk.terms))) != list(job.chunk.terms)
        }
        self._steer(list(again.values()))
        return [again.get(at, job).found for at, job in enumerate(jobs)]

    def _steer(self, jobs: list[_Job]) -> None:
        for _ in range(_ROUNDS):
            self._bring_in([job for job in jobs if self._missed(job, self._text(job))])
        for turn in range(max((len(job.steered) for job in jobs), default=0)):
            self._inflect([job for job in jobs if job.steered[turn:]], turn)

    def _bring_in(self, jobs: list[_Job]) -> None:
        for job in jobs:
            job.steered += [u for u in self._missed(job, self._text(job)) if u not in job.steered]
        for job, again in zip(jobs, self._again(jobs), strict=True):
            job.again = again
            # A model of our own may never have seen the term. It can only judge its stand-in.
            whole = [its for its in again if not self._missed(job, self.writer.decode(its.ids))]
            if whole and not self.writer.placeholders:
                job.found = whole
        jobs = [job for job in jobs if self._missed(job, self._text(job))]
        pools = [
            [*spliced, *(self.writer.decode(its.ids) for its in job.again + job.found)]
            for job, spliced in zip(jobs, self._spliced(jobs), strict=True)
        ]
        ranked = self._scored(
            jobs, list(map(self._judges, jobs)), pools, self.config.length_penalty
        )
        for job, found in zip(jobs, ranked, strict=True):
            job.found = found or job.found

    def _judges(self, job: _Job) -> list[list[int]]:
        """The source as it is, and with those terms that stand for themselves."""
        shown = {use: its for use, its in self._stand_ins(job).items() if its in use.translations}
        return [self._ids_with(job.chunk, swaps) for swaps in ({}, shown)]

    def _stand_ins(self, job: _Job) -> dict[Use, str]:
        """A pretrained model copies the term itself, and a model of our own a placeholder."""
        masking, reader = job.chunk.masking, self.chunker.tokenizers.source
        taken = {*masking.shown_as.values(), *masking.placeholders.values()}
        offered = reader.placeholders[:-1] or FOR_WORDS
        unused = (each for each in offered if each not in taken and each not in job.chunk.text)

        def stand_in(use: Use) -> str:
            term = use.translations[0]
            is_shown = reader.placeholders and reader.can_spell(term)
            return term if is_shown and not use.is_verbatim else next(unused, term)

        return {use: stand_in(use) for use in job.steered}

    def _again(self, jobs: list[_Job]) -> Iterator[list[Hypothesis]]:
        asked = [[(self._ids_with(j.chunk, self._stand_ins(j)), j.found[0].ids)] for j in jobs]
        for job, (found,) in zip(jobs, in_groups(self._search, asked), strict=True):
            texts = [self.writer.decode(hypothesis.ids) for hypothesis in found]
            for use, stand_in in self._stand_ins(job).items():
                if stand_in not in use.translations:
                    texts = [term_edits.filled(text, stand_in, use) for text in texts]
            both = zip(found, texts, strict=True)
            yield [its._replace(ids=ids) for its, text in both for ids in self._writable([text])]

    def _search(self, sources: list[list[int]], seeds: list[list[int]]) -> list[list[Hypothesis]]:
        return self.engine.search(sources, self.config, [(self.config.seed, *own) for own in seeds])

    def _spliced(self, jobs: list[_Job]) -> Iterator[list[str]]:
        """For the first term that each lacks."""
        uses = [self._missed(job, self._text(job))[0] for job in jobs]
        asked = [
            [
                (self._ids_with(job.chunk, swaps), job.found[0].ids)
                for swaps in ({}, {use: own[use]})
            ]
            for job, use, own in zip(jobs, uses, map(self._stand_ins, jobs), strict=True)
        ]
        scores = in_groups(self.engine.score, asked)
        for job, use, (before, after) in zip(jobs, uses, scores, strict=True):
            ids = job.found[0].ids
            cuts = [len(self.writer.decode(ids[:end])) for end in range(len(ids) + 1)]
            losses = [one - other for one, other in zip(before, after, strict=True)][:-1] or [0]
            # The word's article may lose as much.
            best = sorted(range(len(losses)), key=lambda at: -losses[at])[:2]
            places = (cuts[at] for at in best if at == best[0] or 2 * losses[at] > max(losses))
            text, forms = self._text(job), self.glossary.forms
            texts = [new for at in places for new in term_edits.spliced(text, cuts, at, use, forms)]
            yield texts or [term_edits.inserted(text, cuts[best[0]], use)]

    def _inflect(self, jobs: list[_Job], turn: int) -> None:
        """Of the terms' forms and compounds, the source as it was tells the right one."""
        forms = self.glossary.forms
        places = [Placed.of(self._text(job), job.steered[turn], forms) for job in jobs]
        sources = [self._ids_with(job.chunk, {}) for job in jobs]
        asked = [
            [(source, self.writer.encode([own.before + own.term])[0])] if own else []
            for source, own in zip(sources, places, strict=True)
        ]
        pools, completions = [], in_groups(self.engine.complete, asked)
        for job, own, completed in zip(jobs, places, completions, strict=True):
            written = self.writer.decode(completed[0]) if own else ""
            ways = self._ways(own, job.steered[turn], job.chunk, written) if own else []
            pools.append({way.as_text(self._opens_with_a_capital(job)): way.term for way in ways})
        ranked = self._scored(jobs, [[source] for source in sources], pools, 0)
        for job, pool, found in zip(jobs, pools, ranked, strict=True):
            if found:
                best = job.found[0]._replace(ids=found[0].ids)
                job.found = [best, *(its for its in job.found[1:] if its.ids != best.ids)]
                job.forms[job.steered[turn]] = pool.get(self._text(job), "")

    def _ways(self, placed: Placed, use: Use, chunk: Chunk, completed: str) -> list[Placed]:
        forms, term = self.glossary.forms, placed.term
        if use.is_verbatim:
            own = [term, *[term + "s"] * use.is_plural]
        else:
            ending = term_edits.ending_of(completed[len(placed.before + term) :])
            own = forms.of(term, use.is_plural) + [term + ending] * forms.may_be_an_ending(ending)
        ways = [placed] * (term in own) + list(map(placed.inflected, own))
        if not forms.has_capital_nouns:
            return ways
        return [new for way in ways for new in way.joined(use, chunk.source.text)]

    def _opens_with_a_capital(self, job: _Job) -> bool:
        return job.chunk.text[0].isupper() and not any(use.is_verbatim for use in job.steered)

    def _scored(
        self,
        jobs: list[_Job],
        judges: list[list[list[int]]],
        pools: Sequence[Iterable[str]],
        alpha: float,
    ) -> Iterator[list[Hypothesis]]:
        """Of each pool, those with the most terms, by their mean score for the judges' sources."""
        kept = [self._with_most_terms(job, pool) for job, pool in zip(jobs, pools, strict=True)]
        asked = [
            [(source, ids) for ids in own for source in sources]
            for sources, own in zip(judges, kept, strict=True)
        ]
        for own, scores in zip(kept, in_groups(self.engine.score, asked), strict=True):
            totals, count = iter(map(sum, scores)), len(scores) // max(1, len(own))
            found = [
                Hypothesis(ids, sum(islice(totals, count)) / count / (len(ids) + 1) ** alpha)
                for ids in own
            ]
            yield sorted(found, key=lambda hypothesis: -hypothesis.score)

    def _with_most_terms(self, job: _Job, texts: Iterable[str]) -> list[list[int]]:
        encoded = self._writable(texts)
        missed = [len(self._missed(job, self.writer.decode(ids))) for ids in encoded]
        return [ids for ids, own in zip(encoded, missed, strict=True) if own == min(missed)]

    def _writable(self, texts: Iterable[str]) -> list[list[int]]:
        """A vocabulary of whole words lacks most forms and compounds."""
        never = set(self.writer.specials.never_written)
        return [ids for ids in self.writer.encode([*dict.fromkeys(texts)]) if not never & {*ids}]

    def _ids_with(self, chunk: Chunk, swaps: Mapping[Use, str]) -> list[int]:
        text = chunk.text
        for use in sorted(swaps, key=lambda use: -use.start):
            # The model may see it in another case, and with other marks.
            own = regex.sub(r"\W", ".", chunk.source.text[use.start : use.end])
            like = regex.compile(rf"(?V1i)(?<!{SPACED_LETTER}(?={SPACED_LETTER})){own}")
            earlier = len(like.findall(chunk.source.text, 0, use.start))
            for found in list(like.finditer(text))[earlier : earlier + 1]:
                before = text[: found.start()]
                before = f"{before.rstrip()} " if swaps[use] in FOR_WORDS else before
                text = before + swaps[use] + text[found.end() :]
        return self.chunker.ids_of(chunk, text)

    def _text(self, job: _Job) -> str:
        return self.writer.decode(job.found[0].ids)

    def _missed(self, job: _Job, text: str) -> list[Use]:
        return self.glossary.missed(job.chunk.terms, text)
