"""Steering a translation to the glossary's terms that it lacks.

1. The source is translated again with a stand-in for each such term. So the articles and the
   order of the words come to fit the term.
2. The term is also spliced in for the model's own word, which keeps the rest, and compounds too.
   That word is where the first translation loses most when the source hides the term.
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
from mtrans.translation import german, term_edits
from mtrans.translation.candidates import Attempt
from mtrans.translation.confidence import difference, is_untranslated
from mtrans.translation.engines.engine import Engine, Hypothesis, in_groups
from mtrans.translation.term_edits import Placed

_AFTER_PLEASE = regex.compile(r"Bitte (\p{Ll})(\p{L}+ Sie .*)")


@dataclass
class _Job:
    chunk: Chunk
    plain: str  # the model's own translation, unless that is a copy of the source
    found: list[Hypothesis]  # best first
    steered: list[Use] = field(default_factory=list)
    forms: dict[Use, str] = field(default_factory=dict)  # that the model chose for those

    def in_its_number(self, use: Use) -> Use:
        term = use.translations[0]
        plural = term[0] + self.forms.get(use, term)[1:]
        if not use.is_plural or plural in (term, term[0]) or german.is_infinitive(term):
            return use
        return use._replace(translations=(plural, *use.translations), is_plural=False)


class Steering(NamedTuple):
    engine: Engine
    chunker: Chunker
    writer: Tokenizer
    glossary: Glossary
    config: DecodingConfig

    def as_read(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        """Only the model can tell a verb in "Check files", and a name in "run apt-key"."""
        doubtful = [
            (job, use)
            for job in map(self._job, attempts)
            for use in self._missed(job)
            if self.glossary.may_be_noun_for_verb(job.chunk.source.text, use)
        ]
        words = self._own_words([job for job, _ in doubtful], [use for _, use in doubtful])
        verbs = {
            (id(job.chunk), use): self.glossary.as_a_verb(use)
            for (job, use), (_, places) in zip(doubtful, words, strict=True)
            if german.has_verb_at(job.plain, places[0], job.chunk.text)
        }

        def read(attempt: Attempt) -> Attempt:
            chunk, text = attempt.chunk, attempt.best.text
            uses = (verbs.get((id(chunk), use), use) for use in chunk.terms)
            terms = [
                u for u in uses if u.translations and not u.is_in_a_name(chunk.source.text, text)
            ]
            return attempt._replace(chunk=chunk._replace(terms=terms))

        return list(map(read, attempts))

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
        jobs = list(map(self._job, attempts))
        self._steer(jobs)
        # The words around a stand-in agree with a singular. So once more, now with the plural.
        again = {
            at: self._job(attempts[at]._replace(chunk=job.chunk._replace(terms=terms)))
            for at, job in enumerate(jobs)
            if (terms := list(map(job.in_its_number, job.chunk.terms))) != list(job.chunk.terms)
        }
        self._steer(list(again.values()))
        return [again.get(at, job).found for at, job in enumerate(jobs)]

    def _job(self, attempt: Attempt) -> _Job:
        best = Hypothesis([*attempt.best.ids], attempt.best.score)
        plain = "" if is_untranslated(attempt) else self.writer.decode(best.ids)
        return _Job(attempt.chunk, plain, [best, *attempt.hypotheses])

    def _steer(self, jobs: list[_Job]) -> None:
        self._bring_in([job for job in jobs if self._missed(job)])
        for turn in range(max((len(job.steered) for job in jobs), default=0)):
            self._inflect([job for job in jobs if job.steered[turn:]], turn)

    def _bring_in(self, jobs: list[_Job]) -> None:
        for job in jobs:
            job.steered = self._missed(job)
        waiting, anew = [], []
        for job, again in zip(jobs, self._again(jobs), strict=True):
            # A model of our own may never have seen the term. It can only judge its stand-in.
            whole = [its for its in again if not self._lacks(job, its.ids)]
            if whole and not self.writer.placeholders:
                job.found = whole
            else:
                waiting.append(job)
                anew.append([self.writer.decode(its.ids) for its in again])
        self._splice(waiting)
        self._choose(waiting, anew)
        self._splice(waiting)  # a new translation may have lost another term

    def _splice(self, jobs: list[_Job]) -> None:
        """A term at a time, for as long as that helps."""
        while jobs := [job for job in jobs if self._missed(job)]:
            missed = list(map(self._missed, jobs))
            for job, uses in zip(jobs, missed, strict=True):
                job.steered += [use for use in uses if use not in job.steered]
            self._choose(jobs, list(self._spliced(jobs, [uses[0] for uses in missed])))
            both = zip(jobs, missed, strict=True)
            jobs = [job for job, uses in both if len(self._missed(job)) < len(uses)]

    def _choose(self, jobs: list[_Job], new: list[list[str]]) -> None:
        """By the model's score alone, a text that leaves words out would often win."""
        olds = ([self.writer.decode(its.ids) for its in job.found] for job in jobs)
        pools = [own + old for own, old in zip(new, olds, strict=True)]
        judges, alpha = list(map(self._judges, jobs)), self.config.length_penalty
        for job, found in zip(jobs, self._scored(jobs, judges, pools, alpha), strict=True):
            changes = [difference(job.plain, self.writer.decode(its.ids)) for its in found]
            near = (
                Hypothesis(ids, score - change + min(changes))
                for (ids, score), change in zip(found, changes, strict=True)
            )
            job.found = sorted(near, key=lambda its: -its.score) or job.found

    def _judges(self, job: _Job) -> list[list[int]]:
        """The source as it is, and with those terms that stand for themselves."""
        shown = {use: its for use, its in self._stand_ins(job).items() if its in use.translations}
        return [self._ids_with(job.chunk, swaps) for swaps in ({}, shown)]

    def _stand_ins(self, job: _Job) -> dict[Use, str]:
        """A pretrained model copies the term itself, and a model of our own a placeholder."""
        reader, unused = self.chunker.tokenizers.source, self._unused_placeholders(job.chunk)

        def stand_in(use: Use) -> str:
            term = use.translations[0]
            is_shown = reader.placeholders and reader.can_spell(term)
            return term if is_shown and not use.is_verbatim else next(unused, term)

        return {use: stand_in(use) for use in job.steered}

    def _unused_placeholders(self, chunk: Chunk) -> Iterator[str]:
        taken = {*chunk.masking.shown_as.values(), *chunk.masking.placeholders.values()}
        offered = self.chunker.tokenizers.source.placeholders[:-1] or FOR_WORDS
        return (each for each in offered if each not in taken and each not in chunk.text)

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

    def _spliced(self, jobs: list[_Job], uses: list[Use]) -> Iterator[list[str]]:
        for job, use, (cuts, places) in zip(jobs, uses, self._own_words(jobs, uses), strict=True):
            text, forms = self._text(job), self.glossary.forms
            texts = [new for at in places for new in term_edits.spliced(text, cuts, at, use, forms)]
            texts = texts or [term_edits.inserted(text, places[0], use)]
            yield [new for text in texts for new in self._conjugated(job, use, text) or [text]]

    def _conjugated(self, job: _Job, use: Use, text: str) -> list[str]:
        """As an infinitive, a verb would lose to any translation that is built around that."""
        forms = self.glossary.forms
        placed = Placed.of(text, use, forms) if forms.has_capital_nouns else None
        ways = german.conjugated(placed, use, job.chunk.source.text) if placed else []
        return [self._opened(job, way) for way in ways]

    def _own_words(
        self, jobs: list[_Job], uses: list[Use]
    ) -> Iterator[tuple[list[int], list[int]]]:
        """The places between a text's subwords, and those where its word for the term may start."""
        asked = []
        for job, use in zip(jobs, uses, strict=True):
            hidden = {use: next(self._unused_placeholders(job.chunk), "")}
            asked.append([(self._ids_with(job.chunk, x), job.found[0].ids) for x in ({}, hidden)])
        for job, (before, after) in zip(jobs, in_groups(self.engine.score, asked), strict=True):
            ids = job.found[0].ids
            cuts = [len(self.writer.decode(ids[:end])) for end in range(len(ids) + 1)]
            losses = [one - other for one, other in zip(before, after, strict=True)][:-1] or [0]
            # The word's article may lose as much.
            best = sorted(range(len(losses)), key=lambda at: -losses[at])[:2]
            yield cuts, [cuts[at] for at in best if at == best[0] or 2 * losses[at] > max(losses)]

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
            pools.append({self._opened(job, way): way.term for way in ways})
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
            own = forms.of(term, use.is_plural) + [term + ending] * forms.may_end_in(
                term, ending, use.is_plural
            )
        ways = [placed] * (term in own) + list(map(placed.inflected, own))
        if not forms.has_capital_nouns:
            return ways
        if use.translations[0].islower():
            return german.conjugated(placed, use, chunk.source.text) or ways
        joined = (new for way in ways for new in german.joined(way, use, chunk.source.text))
        return list(map(german.with_its_article, joined))

    def _opened(self, job: _Job, placed: Placed) -> str:
        """With a capital if the source has one, unless a name stands first."""
        text, is_name = "".join(placed), any(use.is_verbatim for use in job.steered)
        is_due = job.chunk.text[0].isupper() and (job.plain[:1].isupper() or not placed.before)
        return text[0].upper() + text[1:] if is_due and not is_name else text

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
        missed = [len(self._lacks(job, ids)) for ids in encoded]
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

    def _missed(self, job: _Job) -> list[Use]:
        return self._lacks(job, job.found[0].ids)

    def _lacks(self, job: _Job, ids: list[int]) -> list[Use]:
        return self.glossary.missed(job.chunk.terms, self.writer.decode(ids))
