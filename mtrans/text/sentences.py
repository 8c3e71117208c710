"""Cutting a line into pieces that the model can take, and joining their translations."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
import sentencex

from mtrans.languages import UNSPACED, base_code
from mtrans.lines import tidy
from mtrans.text.slots import Filling, fill, hide
from mtrans.text.tokenizer import WORD_SLOTS, Tokenizer
from mtrans.text.verbatim import Glossary, Span, blank, find_spans

_PLAINER = {"’": "'", "‘": "'", "“": '"', "”": '"', "„": '"', "–": "-", "—": "-", "…": "..."}
_LETTER = regex.compile(r"\p{L}")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_ENDS_BARE = regex.compile(r"[\p{L}\p{P}]")
_SPACE_AT_EDGE = regex.compile(rf"(?<=[{UNSPACED}]) +$|^ +(?=[{UNSPACED}])")
_SPACE_IN_UNSPACED = regex.compile(rf"(?<=[{UNSPACED}.,!?]) +(?=[{UNSPACED}])")
# Where to cut a sentence that is too long, from best to worst.
_CUTS = [regex.compile(cut) for cut in (r"[,;:] +|[，；：、] *", r" +(?=\S)", r"\S")]


class Piece(NamedTuple):
    """A sentence, or a part of one. With no ids it has no words, and comes out as it is."""

    text: str
    ids: list[int]
    fillings: list[Filling]
    lead: str = ""  # tags and symbols at the edges stay there, and need no slot
    tail: str = ""
    unfinished: bool = False  # its sentence goes on in the next piece

    def finish(self, translation: str) -> str:
        if self.unfinished:  # the model ends whatever it is given with a stop
            comma = "," if self.text.endswith(",") and not _UNSPACED.search(translation) else ""
            translation = translation.rstrip(".,") + comma
            translation = regex.sub("。$", "，", translation)
        return self.lead + fill(translation, self.fillings) + self.tail


class Cutter:
    def __init__(self, tokenizer: Tokenizer, language: str, max_length: int) -> None:
        self._tokenizer = tokenizer
        self._language = base_code(language)
        self._max_length = max_length
        self._plainer = str.maketrans(
            {fancy: plain for fancy, plain in _PLAINER.items() if not tokenizer.can_spell(fancy)}
        )

    def cut(self, line: str, glossary: Glossary | None = None) -> list[Piece]:
        line = tidy(line)
        spans = find_spans(line, glossary, self._can_spell)
        # The splitter sees marks as spaces and addresses as words, so their stops end nothing.
        shadow = blank(line, (s for s in spans if not line[s.start].isdigit()), _shadow)
        pieces: list[Piece] = []
        start = 0
        for end in self._sentence_ends(shadow, spans):
            pieces += self._fit(line[start:end], _within(spans, start, end), unfinished=False)
            start = end
        return pieces

    def _can_spell(self, text: str) -> bool:
        return self._tokenizer.can_spell(text.translate(self._plainer))

    def _sentence_ends(self, shadow: str, spans: list[Span]) -> Iterator[int]:
        found, inside = 0, _inner_places(spans)
        for number, sentence in enumerate(sentencex.segment(self._language, shadow)):
            if words := sentence.strip():
                start = shadow.index(words, found)
                found = start + len(words)
                if number and start not in inside:
                    yield start
        if shadow:
            yield len(shadow)

    def _fit(self, text: str, spans: list[Span], unfinished: bool) -> list[Piece]:
        hidden = blank(text, spans, lambda span: " " if span.is_mark else "_")
        if not _LETTER.search(hidden):
            return [Piece(text, [], [], lead=_with_fillings(text, spans))]
        start, end = len(hidden) - len(hidden.lstrip()), len(hidden.rstrip())
        core, inner = text[start:end], _within(spans, start, end)
        if sum(not span.is_mark for span in inner) <= len(WORD_SLOTS):
            masked, fillings = hide(core, inner)
            masked = masked.translate(self._plainer)
            (ids,) = self._tokenizer.encode([masked])
            if len(ids) <= self._max_length:
                edges = text[:start], text[end:]
                return [Piece(masked, ids, fillings, *edges, unfinished)]
        cut = start + _best_cut(blank(core, inner, lambda _: "_"), inner)
        return [
            *self._fit(text[:cut], _within(spans, 0, cut), unfinished=True),
            *self._fit(text[cut:], _within(spans, cut, len(text)), unfinished),
        ]


def join(translations: Sequence[str], language: str) -> str:
    """With a space between sentences if the target language has one, whatever the source had."""
    if base_code(language) in ("zh", "ja"):
        edges = (_SPACE_AT_EDGE.sub("", text) for text in translations)
        return _SPACE_IN_UNSPACED.sub("", "".join(edges)).strip()
    line = ""
    for text in translations:
        needs_space = _ENDS_BARE.match(line[-1:]) and not text.startswith(" ")
        line += " " + text if needs_space else text
    return line.strip()


def _shadow(span: Span) -> str:
    return " " if span.is_mark else "X"


def _within(spans: list[Span], start: int, end: int) -> list[Span]:
    inside = spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
    return [span._replace(start=span.start - start, end=span.end - start) for span in inside]


def _inner_places(spans: list[Span]) -> set[int]:
    return {place for span in spans for place in range(span.start + 1, span.end)}


def _with_fillings(text: str, spans: list[Span]) -> str:
    for span in reversed(spans):
        text = text[: span.start] + span.text + text[span.end :]
    return text


def _best_cut(text: str, spans: list[Span]) -> int:
    """The best kind of place near the middle, never inside a span."""
    inside, middle = _inner_places(spans), len(text) / 2
    for pattern in _CUTS:
        places = (m.end() for m in pattern.finditer(text))
        allowed = [place for place in places if place < len(text) and place not in inside]
        best = min(allowed, key=lambda place: abs(place - middle), default=0)
        if abs(best - middle) < middle * 0.6:
            break
    return best
