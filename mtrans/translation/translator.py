"""Fragments in, translations out: cut into chunks, searched, checked, and joined again."""

import copy
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple, Self

import regex

from mtrans.config.checking import changed
from mtrans.config.schema import DecodingConfig
from mtrans.errors import UserError
from mtrans.files import as_list
from mtrans.languages import Direction
from mtrans.lines import refuse_long_lines
from mtrans.segments.fragment import Fragment
from mtrans.segments.inlines import compile_patterns, protected
from mtrans.segments.sentences import join
from mtrans.segments.terms import Glossary
from mtrans.store.saved import SavedModel, load_all, load_together
from mtrans.tokenizers.chunker import Chunk, Chunker
from mtrans.tokenizers.imported import writer_of
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.translation.attempts import Searcher
from mtrans.translation.candidates import Attempt
from mtrans.translation.confidence import confidence_in, reasons_to_review
from mtrans.translation.coverage import WithCoverage
from mtrans.translation.engines.choice import bare_engine, load_engine
from mtrans.translation.engines.engine import Engine
from mtrans.translation.glossary import load_glossary
from mtrans.translation.near.adapting import Near
from mtrans.translation.omissions import lost_words

log = logging.getLogger(__name__)
_BLOCK_LINES = 2000
_MOST_WARNINGS = 10


class Translation(NamedTuple):
    text: str
    score: float


class Result(NamedTuple):
    text: str  # with the ids of the fragment's own inlines
    n_best: Sequence[Translation] = (Translation("", 0.0),)
    confidence: float = 1.0  # from 0 to 1. It ranks one model's translations, and is no probability
    reasons: tuple[str, ...] = ()  # why it deserves a look
    notes: tuple[str, ...] = ()  # on the memory's part in it
    is_from_memory: bool = False
    is_near: bool = False  # it has the wording of a near match
    is_too_long: bool = False  # for the model to take it whole


class Translator:
    def __init__(
        self,
        engine: Engine,
        tokenizers: Tokenizers,
        direction: Direction,
        decoding: DecodingConfig,
        max_length: int,
        glossary: Glossary | None = None,
        protect: Sequence[regex.Pattern] = (),
    ) -> None:
        self.direction, self.source, self.target = direction, direction.source, direction.target
        self.engine, self._engine = engine.name, engine
        self._reader = tokenizers.target  # which guesses at no letter that the model lacks
        tokenizers = replace(tokenizers, target=writer_of(tokenizers.target, self.target))
        self._tokenizers, self._decoding, self._protect = tokenizers, decoding, protect
        self._chunker = Chunker(tokenizers, direction, max_length, glossary)

    @classmethod
    def load(
        cls,
        path: str | Path | Sequence[str | Path],
        *,
        source: str | None = None,
        target: str | None = None,
        device: str = "auto",
        engine: str = "auto",
        glossary: str | Path | Mapping[str, str] | None = None,
        protect: str | Iterable[str] = (),
    ) -> Self:
        """Several paths make an ensemble, with the first one's settings."""
        patterns, models = compile_patterns(protect), load_together(path, source, target)
        terms = load_glossary(glossary, models[0].direction) if glossary else None
        return cls._of(models, load_engine(models, engine, device), terms, patterns)

    @classmethod
    def load_each(
        cls,
        path: str | Path | Sequence[str | Path],
        *,
        source: str | None = None,
        target: str | None = None,
        device: str = "auto",
        engine: str = "auto",
        glossary: str | Path | Mapping[str, str] | None = None,
    ) -> list[Self]:
        """One for each of a model's directions. They share its weights."""
        paths = as_list(path)
        views = load_all(paths)[0].each(source, target)
        if glossary and views[1:]:
            raise UserError(
                f"A glossary has one direction. Choose one of {paths[0]}'s with --from and --to."
            )
        terms = load_glossary(glossary, views[0].direction) if glossary else None
        ways = [(view.direction.source, view.direction.target) for view in views]
        each = [[view] for view in views]
        if paths[1:]:
            each = [
                load_together(paths, *way) for way in (ways if ways[1:] else [(source, target)])
            ]
        shared = bare_engine(each[0], engine, device)
        return [cls._of(own, WithCoverage(shared, own[0].lexical_table), terms) for own in each]

    @classmethod
    def _of(
        cls,
        models: Sequence[SavedModel],
        engine: Engine,
        glossary: Glossary | None,
        protect: Sequence[regex.Pattern] = (),
    ) -> Self:
        first, max_length = models[0], min(model.manifest.max_length for model in models)
        own = first.tokenizers, first.direction, first.config.decoding
        return cls(engine, *own, max_length, glossary, protect)

    def through(self, wrap: Callable[[Engine], Engine]) -> Self:
        """A copy whose engine is wrapped, as in the server's queue."""
        wrapped = copy.copy(self)
        wrapped._engine = wrap(self._engine)
        return wrapped

    def with_glossary(self, glossary: str | Path | Mapping[str, str]) -> Self:
        """A copy with other terms, which shares the model."""
        other = copy.copy(self)
        other._chunker = copy.copy(self._chunker)
        other._chunker.glossary = load_glossary(glossary, self.direction)
        return other

    def translate(self, lines: Iterable[str], **decoding: Any) -> list[str]:
        """One line for each line. Keywords such as beam=1 override the model's `decoding`."""
        return [best.text for (best,) in self.n_best(lines, 1, **decoding)]

    def n_best(self, lines: Iterable[str], n: int, **decoding: Any) -> list[list[Translation]]:
        """For each line, up to n translations with their scores, best first."""
        if isinstance(lines, str):
            raise TypeError("Give a list of lines, not one string.")
        results = CutWarnings().watch(self.results(lines, n=n, **decoding))
        return [list(result.n_best) for result in results]

    def results(
        self,
        lines: Iterable[Fragment | str],
        *,
        n: int = 1,
        lines_before: int = 0,  # a line's number seeds its sampling
        with_confidence: bool = False,
        near: Iterable[Near | None] = (),  # for each line, what finds its near matches
        **decoding: Any,
    ) -> Iterator[Result]:
        searcher, remaining = self._searcher(n, decoding), iter(lines)
        near = chain(near, repeat(None))
        while block := list(islice(remaining, _BLOCK_LINES)):
            texts = [line if isinstance(line, str) else line.text for line in block]
            refuse_long_lines(texts, "input", lines_before)
            cut = self._cut(block, searcher)
            found = searcher.attempts(cut, lines_before, list(islice(near, len(block))))
            found = searcher.with_their_terms(found)
            is_reviewed = with_confidence and not searcher.config.raw
            lost = lost_words(found, self._engine, self._chunker) if is_reviewed else repeat(())
            for chunks, attempts, words in zip(cut, found, lost, strict=False):
                n_best = _best_ways(attempts, n, self.target)
                confidence = confidence_in(attempts, searcher.tokenizer) if with_confidence else 1
                reasons = reasons_to_review(attempts, self._chunker, words)
                result = Result(n_best[0].text, n_best, confidence, reasons)
                result = result._replace(is_near=any(each.best.is_near for each in attempts))
                yield result._replace(is_too_long=any(chunk.unfinished for chunk in chunks))
            lines_before += len(block)

    def best_ids(self, lines: list[str], **decoding: Any) -> Iterator[tuple[Chunk, list[int]]]:
        """Each chunk that has words, and what the model wrote for it, before any repair."""
        searcher = self._searcher(1, decoding)
        for attempt in chain(
            *searcher.with_their_terms(searcher.attempts(self._cut(lines, searcher)))
        ):
            if attempt.hypotheses:
                yield attempt.chunk, list(attempt.best.ids)

    def _cut(self, lines: Sequence[Fragment | str], searcher: Searcher) -> list[list[Chunk]]:
        cut = self._chunker.as_it_is if searcher.config.raw else self._chunker.cut
        fragments = (Fragment.of([line]) if isinstance(line, str) else line for line in lines)
        return [cut(protected(fragment, self._protect)) for fragment in fragments]

    def _searcher(self, n: int, decoding: dict[str, Any]) -> Searcher:
        if decoding.keys() & {"temperature", "top_k", "top_p"}:
            decoding = {"sample": True} | decoding
        config = changed(self._decoding, "Decoding options", **decoding)
        if n < 1 or (n > config.beam and not config.sample and "beam" in decoding):
            raise UserError(f"An n-best list holds from 1 to {config.beam}, the beam; not {n}.")
        config = changed(config, "Decoding options", beam=max(config.beam, n))
        if config.raw or self._tokenizers.habits.raw:
            if self._protect or self._chunker.glossary:
                raise UserError(
                    "A glossary and --protect need placeholders, which --raw does without, as "
                    "does a model that was trained with data.raw."
                )
            config = changed(config, "Decoding options", raw=True, mend=False)
        prefix = self.direction.source_prefix
        tokenizer = self._reader if config.raw else self._tokenizers.target
        return Searcher(self._engine, prefix, self._chunker, tokenizer, config, n)


def _best_ways(attempts: Sequence[Attempt], n: int, language: str) -> list[Translation]:
    """The n best ways through a line's chunks. A line scores the mean of its chunks."""
    ways: list[tuple[Any, float]] = [((), 0.0)]  # a way is (the way before, text), to copy nothing
    for chunk, _, candidates, *_ in attempts:
        texts = [(chunk.source.with_text(c.text).restored(), c.score) for c in candidates[:n]]
        ways = [((way, text), total + score) for way, total in ways for text, score in texts]
        ways = sorted(ways, key=lambda way: -way[1])[:n]
    scored = max(1, sum(bool(attempt.chunk.ids) for attempt in attempts))
    return [Translation(join(_texts(way), language), total / scored) for way, total in ways]


def _texts(way: Any) -> list[str]:
    texts = []
    while way:
        way, text = way
        texts.append(text)
    return texts[::-1]


class CutWarnings:
    """Names the first few lines of a text that were too long."""

    _lines = _warnings = 0

    def watch(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            self._lines += 1
            if result.is_too_long and self._warnings < _MOST_WARNINGS:
                self._warnings += 1
                more = " Further such lines are not named." * (self._warnings == _MOST_WARNINGS)
                log.warning("Line %d is too long, and is translated in parts.%s", self._lines, more)
            yield result
