"""Editing a near match's translation until it says what the new sentence does.

The model reads that translation after each of the two sources. A word that is far less likely
after the new one is outdated, and likewise its own translation shows which words are new. Drafts
are made from both, and scored. People's wording costs nothing as far as the model found it just
as unlikely after its own source.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

import regex

from mtrans.languages import UNSPACED
from mtrans.segments.fragment import Fragment
from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.translation.candidates import Attempt, Candidate
from mtrans.translation.engines.engine import Engine, Hypothesis
from mtrans.translation.near import facts, quotes, wording
from mtrans.translation.near.addressing import Address
from mtrans.translation.near.examples import Example, example_for
from mtrans.translation.near.index import NearMatch, is_within
from mtrans.translation.near.wording import Word, by_word, ids_of

# All in nats, and tuned on software messages.
_CHANGED = 3.5  # a word's log-probability differs by so much between the sources
_BONUS = 1.5  # for each of people's words that is kept
_MARGIN = 0.15  # for each token, by which a draft may be worth less than the model's own
_CLEAR, _LEAST_SHARE = 2.0, 0.5  # of the model's own translation's preference for the new source
_LEAST_DUE = 0.7  # of the letters of the words that stay and of those that are new
_MOST_TRIED = 3  # near matches, until one can be used
_GAP = regex.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")

_Ids = tuple[int, ...]


class Near(Protocol):
    """What a memory knows of sentences that it does not hold."""

    def near(self, sentence: Fragment) -> Iterable[NearMatch]: ...
    def address(self) -> Address | None: ...


@dataclass
class _Job:
    attempt: Attempt
    example: Example
    new: _Ids  # the two sources, as the model gets them
    old: _Ids
    theirs: list[Word] = field(default_factory=list)
    plain: list[Word] = field(default_factory=list)
    drafts: dict[_Ids, Candidate] = field(default_factory=dict)

    @property
    def has_lost_words(self) -> bool:
        return not is_within(self.example.source, self.attempt.chunk.text)

    @property
    def has_new_words(self) -> bool:
        return not is_within(self.attempt.chunk.text, self.example.source)

    @property
    def translations(self) -> tuple[_Ids, _Ids]:
        return tuple(self.example.target_ids), tuple(self.attempt.best.ids)


class Adapter:
    def __init__(
        self,
        engine: Engine,
        prefix: Sequence[int],
        chunker: Chunker,
        checked: Callable[[Chunk, Hypothesis], Candidate],
    ) -> None:
        self._engine, self._prefix, self._chunker, self._checked = engine, prefix, chunker, checked
        self._tokenizer = chunker.tokenizers.target
        self._scores: dict[tuple[_Ids, _Ids], list[float]] = {}

    def adapted(
        self, lines: list[list[Attempt]], near: Sequence[Near | None]
    ) -> list[list[Attempt]]:
        """Each step asks the engine once, for all of the chunks that have a near match."""
        asked = ((each, its) for line, its in zip(lines, near, strict=True) for each in line)
        jobs = [job for each, its in asked if its and (job := self._job(each, its))]
        if not jobs:
            return lines
        best = {id(job.attempt): _requoted(job.attempt, job.example) for job in jobs}
        jobs = [job for job in jobs if len(set(job.translations)) > 1]
        self._score((s, t) for job in jobs for s in (job.new, job.old) for t in job.translations)
        for job in jobs:
            job.theirs = self._marked(job.translations[0], job.old, job.new, job.has_lost_words)
            job.plain = self._marked(job.translations[1], job.new, job.old, job.has_new_words)
        for job, completed in zip(jobs, self._completed(jobs), strict=True):
            job.drafts = dict(self._drafts(job, completed))
        self._score((job.new, ids) for job in jobs for ids in job.drafts)
        for job in jobs:
            bar = self._worth(job, job.translations[1]) - _MARGIN
            job.drafts = {ids: c for ids, c in job.drafts.items() if self._worth(job, ids) > bar}
        self._score((job.old, ids) for job in jobs for ids in job.drafts)
        best |= {id(job.attempt): _requoted(self._best(job), job.example) for job in jobs}
        return [[best.get(id(each), each) for each in line] for line in lines]

    def _job(self, attempt: Attempt, near: Near) -> _Job | None:
        chunk, language = attempt.chunk, self._chunker.direction.source
        for source, target, _ in islice(
            near.near(chunk.source) if attempt.best.ids else (), _MOST_TRIED
        ):
            example = example_for(chunk, source, target, self._chunker)
            if example and facts.is_negated_alike(chunk.text, example, language):
                new, old = ((*self._prefix, *ids) for ids in (chunk.ids, example.source_ids))
                return _Job(attempt, example, new, old)
        return None

    def _score(self, pairs: Iterable[tuple[_Ids, _Ids]]) -> None:
        new = sorted(set(pairs) - self._scores.keys(), key=lambda p: (len(p[0]), len(p[1]), p))
        scores = self._engine.score([list(p[0]) for p in new], [list(p[1]) for p in new])
        self._scores.update(zip(new, scores, strict=True))

    def _preference(self, ids: _Ids, source: _Ids, other: _Ids) -> list[float]:
        """How much likelier each word is after the source than after the other."""
        both = zip(self._scores[source, ids], self._scores[other, ids], strict=True)
        return by_word(self._words(ids), [own - its for own, its in both])

    def _words(self, ids: Sequence[int]) -> list[Word]:
        return wording.words_of(ids, self._tokenizer)

    def _marked(self, ids: _Ids, source: _Ids, other: _Ids, may_differ: bool) -> list[Word]:
        both = zip(self._words(ids), self._preference(ids, source, other), strict=True)
        return [word._replace(is_changed=may_differ and its > _CHANGED) for word, its in both]

    def _completed(self, jobs: list[_Job]) -> list[list[int]]:
        """People's translation up to its first outdated word, and from there the model's."""
        starts = {}
        for number, job in sorted(enumerate(jobs), key=lambda each: len(each[1].new)):
            drops = self._preference(job.translations[0], job.old, job.new)
            first = next(at for at, drop in enumerate(drops) if drop >= min(_CHANGED, max(drops)))
            if first and job.new != job.old:
                starts[number] = ids_of(job.theirs[:first])
        found = self._engine.complete([list(jobs[n].new) for n in starts], list(starts.values()))
        completed = dict(zip(starts, found, strict=True))
        return [completed.get(number, []) for number in range(len(jobs))]

    def _drafts(self, job: _Job, completed: list[int]) -> Iterator[tuple[_Ids, Candidate]]:
        """Those that pass every check for which no model is needed."""
        chunk, theirs, plain = job.attempt.chunk, job.theirs, job.plain
        new = {w.text for w in plain if w.is_changed} - {w.text for w in theirs}
        outdated = {w.text for w in theirs if w.is_changed} - {w.text for w in plain}
        drafts = [theirs, wording.merged(theirs, plain), wording.exchanged(theirs, plain)]
        if completed:
            onward = [w._replace(is_changed=w.text in new) for w in self._words(completed)]
            drafts += [onward, wording.merged(theirs, onward)]
        drops = self._preference(job.translations[0], job.old, job.new)
        drafts += wording.patched(theirs, drops.index(max(drops)), plain)
        # A model that goes on from people's words may stop before their verb.
        due = [w for w in theirs if w.text not in outdated] + [w for w in plain if w.text in new]
        drafts = [d for d in drafts if wording.letters(d) >= _LEAST_DUE * wording.letters(due)]
        sound = (ids_of(words) for words in drafts if outdated.isdisjoint(w.text for w in words))
        texts = dict.fromkeys(self._tokenizer.decode(ids) for ids in sound if ids)
        if not _GAP.search(job.example.target):  # a first word brings a space with it
            texts = dict.fromkeys(_GAP.sub("", text) for text in texts)
        own = chunk.masking.read(self._tokenizer.decode(job.attempt.best.ids))
        for text, ids in zip(texts, self._tokenizer.encode(list(texts)), strict=True):
            masked = chunk.masking.read(text)
            if facts.are_kept(masked, chunk.text, own, job.example, self._chunker.direction):
                candidate = self._checked(chunk, Hypothesis(ids, 0.0))
                if not candidate.faults and candidate.text != job.attempt.best.text:
                    yield tuple(ids), candidate

    def _worth(self, job: _Job, ids: _Ids, bonus: float = _BONUS) -> float:
        """Its tokens' mean log-probability, with people's words forgiven."""
        words = self._words(ids)
        scores = by_word(words, self._scores[job.new, ids])
        forgiven = by_word(job.theirs, self._scores[job.old, job.translations[0]])
        for place, theirs in wording.in_common(words, job.theirs).items():
            if not job.theirs[theirs].is_changed:
                scores[place] = min(0, scores[place] - forgiven[theirs]) + bonus
        return sum(scores) / (len(ids) + 1)

    def _best(self, job: _Job) -> Attempt:
        """No word of it may be outdated, and it must tell the sources apart as the model's does."""
        wanted = sum(self._preference(job.translations[1], job.new, job.old))
        for ids in sorted(job.drafts, key=lambda ids: -self._worth(job, ids)):
            preference = self._preference(ids, job.new, job.old)
            is_apart = wanted < _CLEAR or sum(preference) >= _LEAST_SHARE * wanted
            is_apart |= not (job.has_lost_words or job.has_new_words)
            if is_apart and not (job.has_lost_words and min(preference) < -_CHANGED):
                best = job.drafts[ids]._replace(score=self._worth(job, ids, bonus=0), is_near=True)
                return job.attempt._replace(candidates=[best], probability=math.exp(best.score))
        return job.attempt


def _requoted(attempt: Attempt, example: Example) -> Attempt:
    """Not where code has quotation marks of its own."""
    inlines = (text.lstrip("`") for _, text in attempt.chunk.masking.masked_texts())
    if not example.marks or not set(quotes.MARK).isdisjoint("".join(inlines)):
        return attempt
    both = ((each, quotes.requoted(each.text, example.marks)) for each in attempt.candidates)
    return attempt._replace(candidates=[each._replace(text=text) for each, text in both])
