"""Cutting a line into chunks that the model can take: columns, then sentences, then halves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from mtrans.config.schema import MOST_TOKENS
from mtrans.languages import Direction
from mtrans.lines import tidy
from mtrans.segments import framing, layout
from mtrans.segments.fragment import ID, Found, Fragment, Kind
from mtrans.segments.inlines import (
    UNSPELLABLE,
    joined,
    with_all_inlines,
    with_unspellable,
)
from mtrans.segments.layout import Layout
from mtrans.segments.numbers import Role, localised, numbers_in
from mtrans.segments.sentences import best_cut, sentence_starts
from mtrans.segments.terms import Glossary, Use
from mtrans.segments.width import narrowed
from mtrans.tokenizers.habits import Fate, ending_of
from mtrans.tokenizers.masking import Masking, Showing, fates_in
from mtrans.tokenizers.spelling import Speller
from mtrans.tokenizers.tokenizer import FOR_TAGS, FOR_WORDS, Tokenizers

_WORD_OR_SPACES = regex.compile(r"(\S+)|\s+")
_LAYOUT_SPACES = regex.compile(r"[\t\p{Zs}]+")
_LETTER = regex.compile(r"\p{L}")
_UNCASED = regex.compile(r"\p{Lo}")
_CAPITAL_AFTER_A_TAG = regex.compile(rf"{FOR_TAGS} ?\p{{Lu}}")
_FIRST_LETTER = regex.compile(rf"^[ {FOR_TAGS}]*+\p{{Ll}}")
_NO_WORDS = regex.compile(r"[^\p{L}.!?。！？]{0,10}")


class Chunk(NamedTuple):
    """A sentence, or a part of one. With no ids it has no words, and comes out as its lead."""

    masking: Masking
    lead: str  # layout, tags and symbols at the edges stay there, and need no placeholder
    tail: str = ""
    text: str = ""  # as the model sees it
    ids: list[int] = []  # noqa: RUF012
    recase: Callable[[str], str] = str  # undoes what was done to the case of the source
    continues: bool = False  # its sentence began in the chunk before
    unfinished: bool = False  # its sentence goes on in the next
    is_unknown: bool = False  # the vocabulary has only rare subwords for its words
    is_unusual: bool = False  # a word or two, for a model that has seen only sentences
    has_unclear_number: bool = False
    terms: Sequence[Use] = ()  # of the glossary, in the source's text

    @property
    def source(self) -> Fragment:
        """As it was written, between the lead and the tail."""
        return self.masking.source

    def framed(self, text: str) -> str:
        return self._restored(framing.framed(self.lead, text, self.tail))

    def as_it_was(self) -> str:
        return self._restored(self.lead + self.source.text + self.tail)

    def _restored(self, text: str) -> str:
        return self.source.with_text(text).restored(but_pairs=True)


class Chunker:
    def __init__(
        self,
        tokenizers: Tokenizers,
        direction: Direction,
        max_length: int,
        glossary: Glossary | None = None,
    ) -> None:
        self.tokenizers, self.direction = tokenizers, direction
        self._tokenizer, self._speller = tokenizers.source, Speller(tokenizers.source)
        self._max_length, self.glossary = max_length, glossary
        self._knows_labels = self._tokenizer.placeholders or "" in tokenizers.habits.endings

    def cut(self, line: Fragment) -> list[Chunk]:
        if not (line := line.with_text(self._cleaned(line.text))).text.strip():
            return []
        line = with_all_inlines(line, self._terms_as_inlines)
        has_gaps = "\t" in line.text or "  " in line.text  # most lines need no closer look
        cuts = layout.cuts(line.shadow(), Layout.LINE) if has_gaps else []
        starts = [start for start, end in cuts if start < end]
        columns = (line[start:end] for start, end in pairwise([0, *starts[1:], len(line.text)]))
        return [chunk for column in columns for chunk in self._sentences(column)]

    def _terms_as_inlines(self, text: str) -> Iterable[Found]:
        can_spell = self._speller.can_spell, self.tokenizers.target.can_spell
        return self.glossary.inlines(text, *can_spell) if self.glossary else ()

    def as_it_is(self, line: Fragment) -> list[Chunk]:
        """For `--raw`. Only a line that is longer than any model's is cut, and then anywhere."""
        chunks, done = [], 0
        known = [at for at, its in line.places().items() if its.kind is Kind.STANDALONE and its.raw]
        for end in (*known, len(line.text)):  # sentences that the memory has translated
            text = tidy(ID.sub("", line[done:end].restored()))
            (ids,) = self._tokenizer.encode([text])
            chunk = Chunk(self._masking(Fragment(text)), "", text=text)
            starts = range(0, len(ids), MOST_TOKENS)
            for start in starts:
                part = ids[start : start + MOST_TOKENS]
                chunks.append(chunk._replace(ids=part, unfinished=start < starts[-1]))
            if end in known:
                chunks.append(Chunk(self._masking(line[:0]), line.text[end]))
            done = end + 1
        return chunks

    def _cleaned(self, text: str) -> str:
        """As `tidy`, but spaces and tabs are layout, and stay."""
        if text.isascii() and text.isprintable():
            return text

        def cleaned(found: regex.Match) -> str:
            if found[1]:
                return self._speller.plain_letters(narrowed(tidy(found[1])))
            if _LAYOUT_SPACES.fullmatch(found[0]):
                return found[0]
            return "" if found.start() == 0 or found.end() == len(text) else " "

        return _WORD_OR_SPACES.sub(cleaned, text)

    def _sentences(self, column: Fragment) -> Iterator[Chunk]:
        first, last = framing.words_of(column.shadow(tags_as=" "))
        starts = sentence_starts(column[:last], self.direction.source, first)
        for start, end in pairwise([0, *starts, len(column.text)]):
            lead, tail = column.text[start:first], column.text[last:end]
            words = column[max(first, start) : min(last, end)]
            words = with_unspellable(words, self._speller.can_spell)
            sentence = words.with_text(lead + words.text + tail)
            yield from self.fit(sentence, len(lead), len(lead) + len(words.text))

    def fit(
        self, sentence: Fragment, start: int, end: int, unfinished: bool = False
    ) -> list[Chunk]:
        """Its words are between `start` and `end`."""
        start, end = framing.core_of(sentence, start, end)
        core = sentence[start:end]
        if not _LETTER.search(core.text):
            is_unknown = UNSPELLABLE in (inline.name for inline in sentence.places().values())
            is_unknown = is_unknown and bool(_LETTER.search(sentence.restored()))
            numbers = numbers_in(sentence, self.direction)
            chunk = Chunk(self._masking(localised(sentence, numbers)[:0]), sentence.text)
            is_unclear = any(number.role is Role.UNCLEAR for number in numbers)
            return [chunk._replace(is_unknown=is_unknown, has_unclear_number=is_unclear)]
        if not self._has_enough_placeholders(core):
            core = joined(core, _NO_WORDS)  # a list needs only one placeholder
        lead, tail = sentence.text[:start], sentence.text[end:]
        if self._has_enough_placeholders(core):
            terms = list(self.glossary.uses(core.text)) if self.glossary else ()
            chunk = Chunk(self._masking(core), lead, tail, unfinished=unfinished, terms=terms)
            if len((chunk := self._encoded(chunk)).ids) <= self._max_length or not core.text[1:]:
                return [chunk]
        return self._halves(core, best_cut(core.text), lead, tail, unfinished)

    def _has_enough_placeholders(self, core: Fragment) -> bool:
        words = [place for place, inline in core.places().items() if inline.kind.is_word]
        if len(words) <= len(FOR_WORDS):
            return True
        fates = fates_in(core, self.tokenizers)
        return sum(fates[place] < Fate.REWRITTEN for place in words) <= len(FOR_WORDS)

    def _masking(self, source: Fragment, showing: Showing | None = None) -> Masking:
        return Masking(source, self.tokenizers, self.direction, showing or Showing())

    def _encoded(self, chunk: Chunk) -> Chunk:
        masked, recase = chunk.masking.text, chunk.recase
        ordinary = self._speller.plain(masked)
        if masked.isascii() or not _UNCASED.search(masked):  # there, a word in capitals is a name
            ordinary = self._speller.in_ordinary_case(ordinary, titles_too=not self._knows_labels)
        seen = ordinary if self._knows_labels else self._speller.with_a_known_start(ordinary)
        if masked.isupper() and not seen.isupper():
            recase = str.upper
        elif seen != ordinary or _CAPITAL_AFTER_A_TAG.match(seen):
            recase = _capitalised
        (ids,) = self._tokenizer.encode([seen.translate(str.maketrans(chunk.masking.shown_as))])
        is_unknown = self._speller.knows_no_word(seen)
        is_unusual = not self._knows_labels and ending_of(seen) == "" and seen.count(" ") < 3
        is_unclear = any(number.role is Role.UNCLEAR for number in chunk.masking.numbers)
        chunk = chunk._replace(text=seen, ids=ids, recase=recase, has_unclear_number=is_unclear)
        return chunk._replace(is_unknown=is_unknown, is_unusual=is_unusual)

    def ids_of(self, chunk: Chunk, text: str) -> list[int]:
        """What an engine gets for the chunk, if it has this text in the place of its own."""
        shown = " ".join(text.split()).translate(str.maketrans(chunk.masking.shown_as))
        return [*self.direction.source_prefix, *self._tokenizer.encode([shown])[0]]

    def misses(self, chunk: Chunk, translation: str) -> list[Use]:
        """The glossary's terms that it lacks. One inside an address or code does not count."""
        if not (self.glossary and chunk.terms):
            return []
        for _, inline in chunk.masking.masked_texts():
            translation = translation.replace(inline, " ", 1)
        return self.glossary.missed(chunk.terms, translation)

    def showing_less(self, chunk: Chunk, **showing: bool) -> list[Chunk]:
        """If that makes a difference to the model; else nothing."""
        masking = self._masking(chunk.source, chunk.masking.showing._replace(**showing))
        is_new = (masking.text, masking.shown_as) != (chunk.masking.text, chunk.masking.shown_as)
        return [self._encoded(chunk._replace(masking=masking))] if is_new else []

    def clauses(self, chunk: Chunk) -> list[Chunk]:
        """The chunk in two, if it has punctuation near its middle to cut it at; else nothing."""
        if not (cut := best_cut(chunk.source.text, only_clauses=True)):
            return []
        first, *others = self._halves(chunk.source, cut, chunk.lead, chunk.tail, chunk.unfinished)
        return [first._replace(continues=chunk.continues), *others]

    def _halves(self, core: Fragment, cut: int, lead: str, tail: str, goes_on: bool) -> list[Chunk]:
        first = self.fit(core.with_text(lead + core.text[:cut]), len(lead), len(lead) + cut, True)
        rest = core.text[cut:]
        second, *more = self.fit(core.with_text(rest + tail), 0, len(rest), goes_on)
        return [*first, second._replace(continues=True), *more]


def _capitalised(text: str) -> str:
    if _UNCASED.search(text):  # there, a Latin word is a name
        return text
    return _FIRST_LETTER.sub(lambda found: found[0].upper(), text)
