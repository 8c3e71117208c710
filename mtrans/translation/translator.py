"""Lines in, lines out: cut into pieces, searched in batches of like length, and joined again."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from mtrans.config.checking import changed
from mtrans.config.schema import Config, DecodingConfig
from mtrans.errors import UserError
from mtrans.lines import refuse_long_lines
from mtrans.model_dir import open_together
from mtrans.text import vocabulary
from mtrans.text.sentences import Cutter, Piece, join
from mtrans.text.tokenizer import Tokenizers
from mtrans.text.verbatim import Glossary
from mtrans.translation.engines.choice import load_engine
from mtrans.translation.engines.engine import Engine, Hypothesis
from mtrans.translation.glossary import load_glossary
from mtrans.translation.repair import Translation, repaired

log = logging.getLogger(__name__)
_BLOCK_LINES = 2000
_MOST_WARNINGS = 10


class Translator:
    def __init__(
        self,
        engine: Engine,
        tokenizers: Tokenizers,
        config: Config,
        max_length: int,
        glossary: Glossary | None = None,
        engine_name: str = "torch float32",
    ) -> None:
        self.source, self.target = config.data.source, config.data.target
        self.engine = engine_name
        self._engine = engine
        self._tokenizers = tokenizers
        self._decoding = config.decoding
        self._cutter = Cutter(tokenizers.source, self.source, max_length)
        self._glossary = glossary

    @classmethod
    def load(
        cls,
        path: str | Path | Sequence[str | Path],
        *,
        device: str = "auto",
        engine: str = "auto",
        glossary: str | Path | Mapping[str, str] | None = None,
    ) -> Self:
        """Several paths make an ensemble, with the first one's settings."""
        folders = open_together(path)
        config = folders[0].read_config()
        as_utf8 = config.data.model_copy(update={"encoding": "utf-8"})
        terms = load_glossary(glossary, as_utf8) if glossary else None
        tokenizers = vocabulary.load(folders[0].tokenizer)
        loaded, name = load_engine(folders, tokenizers, engine, device)
        max_length = min(folder.read_manifest().max_length for folder in folders)
        return cls(loaded, tokenizers, config, max_length, terms, name)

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
        self, blocks: Iterable[list[str]], n: int = 1, *, warn: bool = True, **decoding: Any
    ) -> Iterator[list[list[Translation]]]:
        """Answers each block of lines before it asks for the next."""
        config = self._settings(n, decoding)
        done = warnings = 0
        for block in blocks:
            refuse_long_lines(block, "input", done)
            lines = [self._cutter.cut(line, self._glossary) for line in block]
            for number, pieces in enumerate(lines, done + 1):
                if warn and warnings < _MOST_WARNINGS and any(p.unfinished for p in pieces):
                    warnings += 1
                    more = " Further such lines are not named." * (warnings == _MOST_WARNINGS)
                    log.warning("Line %d is too long, and is translated in pieces.%s", number, more)
            found = self._search(lines, done, n, config)
            yield [self._join(*line, n) for line in zip(lines, found, strict=True)]
            done += len(block)

    def best_ids(self, lines: list[str], **decoding: Any) -> Iterator[tuple[Piece, list[int]]]:
        """Each piece that has words, and what the model wrote for it, before any mending."""
        cut = [self._cutter.cut(line, self._glossary) for line in lines]
        found = self._search(cut, 0, 1, self._settings(1, decoding))
        for piece, hypotheses in zip(chain(*cut), chain(*found), strict=True):
            if hypotheses:
                scores = [
                    repaired(piece, [h], self._tokenizers.target, 1)[0].score for h in hypotheses
                ]
                yield piece, hypotheses[scores.index(max(scores))].ids

    def _settings(self, n: int, decoding: dict[str, Any]) -> DecodingConfig:
        if decoding.keys() & {"temperature", "top_k", "top_p"}:
            decoding = {"sample": True} | decoding
        config = changed(self._decoding, "Decoding options", **decoding)
        if n < 1 or (n > config.beam and not config.sample and "beam" in decoding):
            raise UserError(f"An n-best list holds from 1 to {config.beam}, the beam; not {n}.")
        return changed(config, "Decoding options", beam=max(config.beam, n))

    def _search(
        self, lines: list[list[Piece]], lines_before: int, n: int, config: DecodingConfig
    ) -> list[list[list[Hypothesis]]]:
        """The hypotheses of each piece of each line."""
        jobs = [
            (line, place, draw)
            for line, pieces in enumerate(lines)
            for place, piece in enumerate(pieces)
            for draw in range(n if config.sample else 1)
            if piece.ids
        ]
        jobs.sort(key=lambda job: len(lines[job[0]][job[1]].ids))
        found: list[list[list[Hypothesis]]] = [[[] for _ in pieces] for pieces in lines]
        sources = [lines[line][place].ids for line, place, _ in jobs]
        seeds = [(config.seed, lines_before + line, *rest) for line, *rest in jobs]
        results = self._engine.search(sources, config, seeds)
        for (line, place, _), hypotheses in zip(jobs, results, strict=True):
            found[line][place] += hypotheses
        return found

    def _join(
        self, pieces: Sequence[Piece], found: Sequence[list[Hypothesis]], n: int
    ) -> list[Translation]:
        """The n best ways through a line's pieces. A line scores the mean of its pieces."""
        ways: list[tuple[list[str], float]] = [([], 0.0)]
        for piece, hypotheses in zip(pieces, found, strict=True):
            if piece.ids:
                hypotheses.sort(key=lambda hypothesis: -hypothesis.score)
                options = repaired(piece, hypotheses, self._tokenizers.target, n)
            else:
                options = [Translation(piece.lead, 0.0)]
            ways = [([*texts, o.text], total + o.score) for texts, total in ways for o in options]
            ways = sorted(ways, key=lambda way: -way[1])[:n]
        scored = max(1, sum(bool(piece.ids) for piece in pieces))
        return [Translation(join(texts, self.target), total / scored) for texts, total in ways]
