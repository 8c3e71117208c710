"""Translations that people have made already. One that fits is used in place of the model's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import regex
import sentencex

from mtrans.config.schema import Files
from mtrans.data import messages
from mtrans.data.readers import Reading, as_corpora, read_pairs
from mtrans.errors import UserError
from mtrans.languages import Language
from mtrans.lines import tidy
from mtrans.segments.directives import arguments
from mtrans.segments.inlines import Span, add, blank
from mtrans.translation.templates import Templates

_HAS_LAYOUT = regex.compile(r"[\t\n_&]|  ")


class Match(NamedTuple):
    text: str
    is_exact: bool = True


class Memory:
    def __init__(self, corpora: Iterable[Iterable[tuple[str, str]]], language: str) -> None:
        """Where they disagree the first corpus wins, and within one the commonest translation."""
        self._language = Language.of(language).code
        self._exact: dict[str, str] = {}
        for corpus in corpora:
            pairs = Counter((source.strip(), target.strip()) for source, target in corpus)
            ranked = [pair for pair, _ in pairs.most_common()]
            for source, target in [*ranked, *_pieces(ranked)]:
                if source and target and arguments(source) == arguments(target):
                    self._exact.setdefault(source, target)
        self._templates = Templates(self._exact.items())

    @classmethod
    def load(cls, paths: Sequence[str | Path], source: str, target: str) -> Self:
        corpora = []
        for corpus in as_corpora(paths, None, None):
            pairs = read_pairs(Files(**corpus), Reading(source, target), as_written=True)
            corpora.append([(pair.source, pair.target) for pair in pairs])
        if not (memory := cls(corpora, source))._exact:
            raise UserError(f"{', '.join(map(str, paths))}: the memory holds no translations.")
        return memory

    def find(self, text: str) -> Match | None:
        if text in self._exact:
            return Match(self._exact[text])
        if exchanged := self._templates.translate(text):
            return Match(exchanged, is_exact=False)
        return None

    def find_in(self, text: str, spans: Sequence[Span]) -> tuple[list[Span], list[Match]]:
        """The spans again, with one for all of the line or else for each sentence that is known."""
        shadow = blank(text, (span for span in spans if span.is_mark))
        sentences = sentencex.segment(self._language, shadow)
        for within, pieces in ((text, [text]), (shadow, [shadow]), (shadow, sentences)):
            known, matches, end = [], [], 0
            for piece in filter(None, map(str.strip, pieces)):
                start = within.index(piece, end)
                end = start + len(piece)
                if match := self.find(tidy(text[start:end])):
                    known.append(Span(start, end, tidy(match.text), is_mark=True, ordered=True))
                    matches.append(match)
            if known:
                return add(known, spans), matches
        return list(spans), []


def _pieces(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The rows of a help text, say, each of which may come again in another."""
    for pair in pairs:
        for source, target in messages.pieces(*pair) if _HAS_LAYOUT.search(pair[0]) else [pair]:
            yield tidy(source), tidy(target)
