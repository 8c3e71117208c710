"""Lines in, lines out: cut into pieces, searched in batches of like length, and joined again."""

import copy
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import regex

from mtrans.config.checking import changed
from mtrans.config.schema import Description
from mtrans.errors import UserError
from mtrans.lines import refuse_long_lines
from mtrans.segments.inlines import Glossary, Span, compile_patterns, with_matches
from mtrans.store.saved import load_together
from mtrans.tokenizers.chunker import Cutter
from mtrans.tokenizers.chunks import Piece
from mtrans.tokenizers.tokenizer import Tokenizers
from mtrans.translation.doubts import Result, with_doubts
from mtrans.translation.drafts import Draft, Drafter, best_ways
from mtrans.translation.engines.choice import load_engine
from mtrans.translation.engines.engine import Engine
from mtrans.translation.glossary import load_glossary
from mtrans.translation.repair import Translation

log = logging.getLogger(__name__)
_BLOCK_LINES = 2000
_MOST_WARNINGS = 10


class Translator:
    def __init__(
        self,
        engine: Engine,
        tokenizers: Tokenizers,
        config: Description,
        max_length: int,
        glossary: Glossary | None = None,
        protect: Sequence[regex.Pattern] = (),
    ) -> None:
        self.source, self.target = config.data.source, config.data.target
        self.engine = engine.name
        self._engine = engine
        self._tokenizers = tokenizers
        self._decoding = config.decoding
        self._cutter = Cutter(tokenizers.source, self.source, max_length)
        self._glossary = glossary
        self._protect = protect

    @classmethod
    def load(
        cls,
        path: str | Path | Sequence[str | Path],
        *,
        device: str = "auto",
        engine: str = "auto",
        glossary: str | Path | Mapping[str, str] | None = None,
        protect: str | Iterable[str] = (),
    ) -> Self:
        """Several paths make an ensemble, with the first one's settings."""
        patterns = compile_patterns(protect)
        models = load_together(path)
        config, tokenizers = models[0].config, models[0].tokenizers
        terms = load_glossary(glossary, config.data) if glossary else None
        max_length = min(model.manifest.max_length for model in models)
        loaded = load_engine(models, engine, device)
        return cls(loaded, tokenizers, config, max_length, terms, patterns)

    def through(self, wrap: Callable[[Engine], Engine]) -> Self:
        """A copy whose engine is wrapped, as in the server's queue."""
        wrapped = copy.copy(self)
        wrapped._engine = wrap(self._engine)
        return wrapped

    def translate(self, lines: Iterable[str], **decoding: Any) -> list[str]:
        """One line for each line. Keywords such as beam=1 override the model's `decoding`."""
        return [best.text for (best,) in self.n_best(lines, 1, **decoding)]

    def n_best(self, lines: Iterable[str], n: int, **decoding: Any) -> list[list[Translation]]:
        """For each line, up to n translations with their scores, best first."""
        if isinstance(lines, str):
            raise TypeError("Give a list of lines, not one string.")
        remaining = iter(lines)
        blocks = iter(lambda: list(islice(remaining, _BLOCK_LINES)), [])
        return [found for block in self.stream(blocks, n, **decoding) for found in block]

    def stream(
        self,
        blocks: Iterable[list[str]],
        n: int = 1,
        *,
        warn: bool = True,
        on_line: Callable[[list[Draft]], None] = lambda drafts: None,
        **decoding: Any,
    ) -> Iterator[list[list[Translation]]]:
        """Answers each block of lines before it asks for the next."""
        drafter = self._drafter(n, decoding)
        done = warnings = 0
        for block in blocks:
            refuse_long_lines(block, "input", done)
            lines = list(map(self._cut, block))
            for number, pieces in enumerate(lines, done + 1):
                if warn and warnings < _MOST_WARNINGS and any(p.unfinished for p in pieces):
                    warnings += 1
                    more = " Further such lines are not named." * (warnings == _MOST_WARNINGS)
                    log.warning("Line %d is too long, and is translated in pieces.%s", number, more)
            drafted = drafter.drafts(lines, done)
            for drafts in drafted:
                on_line(drafts)
            yield [best_ways(drafts, n, self.target) for drafts in drafted]
            done += len(block)

    def translate_segments(
        self,
        segments: Sequence[tuple[str, Sequence[Span]]],
        *,
        protect: str | Iterable[str] = (),
        doubts: bool = False,
        **decoding: Any,
    ) -> list[Result]:
        """Texts with the inline pieces that their format found, each of which comes out once.

        Only with `doubts` does a result have its confidence.
        """
        drafter, patterns, results = self._drafter(1, decoding), compile_patterns(protect), []
        refuse_long_lines([text for text, _ in segments], "input", 0)
        for done in range(0, len(segments), _BLOCK_LINES):
            lines = [
                self._cut(text, [span._replace(needed=True) for span in spans], patterns)
                for text, spans in segments[done : done + _BLOCK_LINES]
            ]
            for drafts in drafter.drafts(lines, done):
                (best,) = best_ways(drafts, 1, self.target)
                results.append(with_doubts(best, drafts, drafter.tokenizer if doubts else None))
        return results

    def best_ids(self, lines: list[str], **decoding: Any) -> Iterator[tuple[Piece, list[int]]]:
        """Each piece that has words, and what the model wrote for it, before any mending."""
        for draft in chain(*self._drafter(1, decoding).drafts(list(map(self._cut, lines)))):
            if draft.hypotheses:
                yield draft.piece, list(draft.candidates[0].ids)

    def _cut(
        self, line: str, given: Sequence[Span] = (), protect: Sequence[regex.Pattern] = ()
    ) -> list[Piece]:
        spans = with_matches(line, given, [*self._protect, *protect])
        return self._cutter.cut(line, self._glossary, spans)

    def _drafter(self, n: int, decoding: dict[str, Any]) -> Drafter:
        if decoding.keys() & {"temperature", "top_k", "top_p"}:
            decoding = {"sample": True} | decoding
        config = changed(self._decoding, "Decoding options", **decoding)
        if n < 1 or (n > config.beam and not config.sample and "beam" in decoding):
            raise UserError(f"An n-best list holds from 1 to {config.beam}, the beam; not {n}.")
        config = changed(config, "Decoding options", beam=max(config.beam, n))
        return Drafter(self._engine, self._cutter, self._tokenizers.target, config, n)
