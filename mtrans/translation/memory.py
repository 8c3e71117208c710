"""Translations that people have made already. One that fits is used in place of the model's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import regex

from mtrans.config.schema import Files
from mtrans.data.readers import Reading, as_corpora, read_pairs
from mtrans.errors import UserError
from mtrans.formats.document import Finished
from mtrans.formats.icu_plurals import FORMS
from mtrans.languages import Direction
from mtrans.lines import tidy
from mtrans.segments.fragment import ID, Fragment, Inline, Kind
from mtrans.segments.inlines import with_all_inlines
from mtrans.segments.numbers import numbers_in, respelt
from mtrans.segments.segment import Label
from mtrans.segments.sentences import sentence_starts
from mtrans.translation import entries, extent
from mtrans.translation.near.addressing import Address, address_of
from mtrans.translation.near.index import Index, NearMatch
from mtrans.translation.templates import Templates

_UNLABELLED = Label()
_KEY_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{L}\p{Ll}*")
_PLURAL_FORM = regex.compile(rf"(?<=[\W_])(?:{'|'.join(FORMS)})$")
_CLEAR_ALONE = 3  # words; fewer may mean something else without their context


class Match(NamedTuple):
    text: str
    is_exact: bool = True


class _Corpus:
    """Its commonest translations come first. What is slow to make is made when it is needed."""

    def __init__(self, given: Iterable[tuple], direction: Direction) -> None:
        self._direction = direction
        read = (Finished(*pair) for pair in given)
        pairs = [Finished(p.source.strip(), p.target.strip(), _with_form(p.label)) for p in read]
        counts = Counter(pair[:2] for pair in pairs)
        ranked = sorted(dict.fromkeys(pairs), key=lambda pair: -counts[pair[:2]])
        rows = (
            Finished(*row, pair.label)
            for pair in ranked
            for row in entries.rows(pair.source, pair.target, direction.target)
        )
        self._pairs = [p for p in dict.fromkeys(chain(ranked, rows)) if entries.is_sound(*p[:2])]
        self.by_source: dict[str, list[Finished]] = {}
        for pair in self._pairs:
            self.by_source.setdefault(pair.source, []).append(pair)

    def exchanged(self, line: Fragment, context: str) -> Iterator[str]:
        for templates in [self._plain, *([self._marked_up] if ID.search(line.text) else [])]:
            fitting = (templates.get(its) for its in ((context, "") if context else ("", None)))
            yield from filter(None, (each.translate(line) for each in fitting if each))

    @cached_property
    def _plain(self) -> dict[str | None, Templates]:
        return _by_context(self._pairs)

    @cached_property
    def _marked_up(self) -> dict[str | None, Templates]:
        return _by_context(
            Finished(*labelled, label)
            for source, target, label in self._pairs
            for labelled in entries.with_markup_labelled(source, target)
        )

    @cached_property
    def index(self) -> Index:
        return Index(self._sentences)

    @cached_property
    def address(self) -> Address | None:
        return address_of(self._sentences, self._direction)

    @cached_property
    def _sentences(self) -> list[tuple[str, str]]:
        pairs = (
            sentence
            for source, target, label in self._pairs
            if "\n" not in source and source != target
            if not label.context or extent.words(source) >= _CLEAR_ALONE
            for sentence in entries.sentences(source, target, self._direction)
        )
        return list(dict.fromkeys(pairs))


def _by_context(pairs: Iterable[Finished]) -> dict[str | None, Templates]:
    """None has all that have any."""
    grouped = defaultdict(list)
    for source, target, (_, context) in pairs:
        for its in (context, None) if context else ("",):
            grouped[its].append((source, target))
    return {context: Templates(own) for context, own in grouped.items()}


class Memory:
    def __init__(
        self,
        corpora: Iterable[Iterable[tuple[str, str] | Finished]],
        direction: Direction,
        then: "Memory | None" = None,
    ) -> None:
        """Where they disagree the first corpus wins, and within one the commonest translation."""
        self._direction = direction
        self._corpora: list[_Corpus] = [_Corpus(corpus, direction) for corpus in corpora]
        self._corpora += then._corpora if then else []

    @classmethod
    def load(cls, paths: Sequence[str | Path], direction: Direction) -> Self:
        reading = Reading(direction.source, direction.target, for_memory=True)
        read = (
            read_pairs(Files(**corpus), reading, as_written=True)
            for corpus in as_corpora(paths, None, None)
        )
        memory = cls(([Finished(*p[:2], p.label) for p in pairs] for pairs in read), direction)
        if not any(corpus.by_source for corpus in memory._corpora):
            raise UserError(f"{', '.join(map(str, paths))}: the memory holds no translations.")
        return memory

    def find(self, line: Fragment, label: Label = _UNLABELLED) -> Match | None:
        line, label = line.with_text(line.text.strip()), _with_form(label)
        if exact := self._exact(line.text, label):
            return Match(exact)
        found = (text for corpus in self._corpora for text in corpus.exchanged(line, label.context))
        if not (exchanged := next(filter(line.accepts, found), None)):
            return None
        numbers = numbers_in(with_all_inlines(line), self._direction)
        numbers = [number for number in numbers if number.spelt != number.figure]
        return Match(respelt(exchanged, numbers, self._direction.target), is_exact=False)

    def _exact(self, text: str, label: Label) -> str | None:
        """One for another context will not do. Of several, that of the most similar key is best."""
        fitting = [
            (rank, pair)
            for rank, corpus in enumerate(self._corpora)
            for pair in corpus.by_source.get(text, ())
            if not label.context or pair.label.context in ("", label.context)
        ]

        def order(each: tuple[int, Finished]) -> tuple[bool, bool, int, int]:
            rank, (_, _, (key, context)) = each
            shared = len(_words_of(key) & _words_of(label.key))
            return context != label.context, not key or key != label.key, rank, -shared

        return min(fitting, key=order)[1].target if fitting else None

    def find_in(self, line: Fragment, label: Label = _UNLABELLED) -> tuple[Fragment, list[Match]]:
        """With an inline for all of the line, or else for each sentence that is known."""
        starts, shadow = sentence_starts(line, self._direction.source), line.shadow(tags_as=" ")
        for edges in ([], starts) if starts else ([],):
            known = {}
            for start, end in pairwise([0, *edges, len(line.text)]):
                # With the tags at its edges, or else without.
                for first, last in dict.fromkeys(
                    _words_in(t, start, end) for t in (line.text, shadow)
                ):
                    text = tidy(line[first:last].restored())
                    if text and (match := self.find(line.with_text(text), label)):
                        known[first, last, Inline(Kind.STANDALONE, tidy(match.text))] = match
                        break
            if known:
                return line.with_inlines(known), list(known.values())
        return line, []

    def near(self, sentence: Fragment) -> list[NearMatch]:
        """The nearest first."""
        found = (match for corpus in self._corpora for match in corpus.index.near(sentence))
        return sorted(found, key=lambda match: -match.likeness)

    def address(self) -> Address | None:
        return next(filter(None, (corpus.address for corpus in self._corpora)), None)


def _with_form(label: Label) -> Label:
    """A plural's form is a context: what Russian has for `few` is wrong for `many`."""
    form = _PLURAL_FORM.search(label.key)
    return Label(label.key, label.context or form[0]) if form else label


def _words_in(text: str, start: int, end: int) -> tuple[int, int]:
    part = text[start:end]
    return end - len(part.lstrip()), start + len(part.rstrip())


def _words_of(key: str) -> set[str]:
    return {word.lower() for word in _KEY_WORD.findall(key)}
