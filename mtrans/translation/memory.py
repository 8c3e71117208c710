"""Translations that people have made already. One that fits is used in place of the model's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import regex

from mtrans.config.schema import Files
from mtrans.data.readers import Reading, as_corpora, read_pairs
from mtrans.errors import UserError
from mtrans.languages import Direction
from mtrans.lines import tidy
from mtrans.segments.fragment import Fragment, Inline, Kind
from mtrans.segments.inlines import with_all_inlines
from mtrans.segments.messages import line_pairs
from mtrans.segments.numbers import numbers_in, respelt
from mtrans.segments.sentences import sentence_starts
from mtrans.segments.variables import agree
from mtrans.translation.templates import Templates

_HAS_LAYOUT = regex.compile(r"[\t\n_&|]|  ")


class Match(NamedTuple):
    text: str
    is_exact: bool = True


class Memory:
    def __init__(self, corpora: Iterable[Iterable[tuple[str, str]]], direction: Direction) -> None:
        """Where they disagree the first corpus wins, and within one the commonest translation."""
        self._direction = direction
        self._exact: dict[str, str] = {}
        for corpus in corpora:
            pairs = Counter((source.strip(), target.strip()) for source, target in corpus)
            ranked = [pair for pair, _ in pairs.most_common()]
            # The rows of a help text, say, may each come again in another.
            rows = (
                row for p in ranked for row in (line_pairs(*p) if _HAS_LAYOUT.search(p[0]) else [p])
            )
            for source, target in [*ranked, *((tidy(one), tidy(other)) for one, other in rows)]:
                if source and target and agree(source, target) and _tags(source) == _tags(target):
                    self._exact.setdefault(source, target)
        self._templates = Templates(self._exact.items())

    @classmethod
    def load(cls, paths: Sequence[str | Path], direction: Direction) -> Self:
        corpora = []
        for corpus in as_corpora(paths, None, None):
            pairs = read_pairs(
                Files(**corpus), Reading(direction.source, direction.target), as_written=True
            )
            corpora.append([(pair.source, pair.target) for pair in pairs])
        if not (memory := cls(corpora, direction))._exact:
            raise UserError(f"{', '.join(map(str, paths))}: the memory holds no translations.")
        return memory

    def find(self, line: Fragment) -> Match | None:
        if (text := line.text.strip()) in self._exact:
            return Match(self._exact[text])
        exchanged = self._templates.translate(line.with_text(text))
        if not (exchanged and line.accepts(exchanged)):
            return None
        found = numbers_in(with_all_inlines(line), self._direction)
        numbers = [number for number in found if number.spelt != number.figure]
        return Match(respelt(exchanged, numbers, self._direction.target), is_exact=False)

    def find_in(self, line: Fragment) -> tuple[Fragment, list[Match]]:
        """With an inline for all of the line, or else for each sentence that is known."""
        shadow, whole = line.shadow(tags_as=" "), [0, len(line.text)]
        sentences = [0, *sentence_starts(line, self._direction.source), len(line.text)]
        for within, edges in ((line.text, whole), (shadow, whole), (shadow, sentences)):
            known = {}
            for start, end in pairwise(edges):
                words = within[start:end].strip()
                start, end = (first := within.index(words, start)), first + len(words)
                if words and (match := self.find(line.with_text(tidy(line[start:end].restored())))):
                    known[start, end, Inline(Kind.STANDALONE, tidy(match.text))] = match
            if known:
                return line.with_inlines(known), list(known.values())
        return line, []


def _tags(text: str) -> list[str]:
    """What a translation must keep. A lone <file> is a word, and may well become <Datei>."""
    inlines = with_all_inlines(Fragment.of([text])).inlines.values() if "</" in text else ()
    return sorted(inline.name for inline in inlines if inline.partner)
