"""Cutting a line into pieces that the model can take: columns, then sentences, then halves."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex
import sentencex

from mtrans.languages import Language
from mtrans.lines import tidy
from mtrans.segments import framing as layout
from mtrans.segments.inlines import Glossary, Span, blank, find_spans, joined, replaced, within
from mtrans.tokenizers import stand_ins
from mtrans.tokenizers.chunks import Piece, capitalised
from mtrans.tokenizers.masking import hide
from mtrans.tokenizers.spelling import Speller
from mtrans.tokenizers.tokenizer import MARK_SLOT, WORD_SLOTS, Tokenizer

_GIVEN = "\ufffc"  # what is left in the line of a span that the caller gave
_WORD_OR_SPACES = regex.compile(r"(\S+)|\s+")
_LAYOUT_SPACES = regex.compile(r"[\t\p{Zs}]+")
_LETTER = regex.compile(r"\p{L}")
_CAPITAL_AFTER_A_MARK = regex.compile(rf"{MARK_SLOT} ?\p{{Lu}}")
_NO_WORDS = regex.compile(r"[^\p{L}.!?。！？]{0,10}")
# Ends of sentences that the splitter misses: an ellipsis, a bracket, a stop without its space.
_MORE_ENDS = regex.compile(
    r"(?:…|(?<=\p{Ll}{4}[.!?])\)) *+(?=\p{Lu})"
    r"|[.!?](?<=(?:^| )\p{L}\p{Ll}{2,30}[.!?]{1,3})(?=\p{Lu}\p{Ll}*+[ ,'’!?])"
)
# The splitter takes quadratic time over marks that open and never close. Straight ones pair up.
_STRAIGHT = str.maketrans("“”„«»‘’`", '"""""\'\'\'')
_IN_A_NAME = regex.compile(r"(?<=[!-~])[!-~]")  # as in README.TXT or what?x=1
# Where to cut a sentence, from best to worst.
_CLAUSE_CUTS = [
    regex.compile(cut)
    for cut in (r"[.!?…;][\"”’)]? +|[。！？；] *| [-–—]{1,2} +", r"[,:] +|[，：、] *")
]
_CUTS = [*_CLAUSE_CUTS, regex.compile(r" ++(?=\S)"), regex.compile(r"\S")]


class Cutter:
    def __init__(self, tokenizer: Tokenizer, language: str, max_length: int) -> None:
        self.prompt = tokenizer.prompt
        self._tokenizer = tokenizer
        self._language = Language.of(language).code
        self._max_length = max_length
        self._speller = Speller(tokenizer)

    def cut(
        self, line: str, glossary: Glossary | None = None, given: Sequence[Span] = ()
    ) -> list[Piece]:
        """`given` spans, in order, are hidden from the model along with those that it finds."""
        line, given = self._cleaned(line, given)
        if not line.strip():
            return []
        spans = find_spans(line, glossary, self._speller.can_spell, given)
        return [
            piece
            for start, end in layout.columns(line, spans)
            for piece in self._cut_column(line[start:end], within(spans, start, end))
        ]

    def _cleaned(self, line: str, given: Sequence[Span]) -> tuple[str, list[Span]]:
        moved: list[Span] = []
        parts, done, length = [], 0, 0
        for span in given:
            parts.append(self._clean(line[done : span.start], not moved, False) + _GIVEN)
            done, length = span.end, length + len(parts[-1])
            moved.append(span._replace(start=length - 1, end=length))
        return "".join([*parts, self._clean(line[done:], not moved, True)]), moved

    def _clean(self, text: str, is_first: bool, is_last: bool) -> str:
        """As `tidy`, but spaces and tabs are layout, and stay."""
        if text.isascii() and text.isprintable():
            return text

        def cleaned(found: regex.Match) -> str:
            if found[1]:
                return self._speller.plain_letters(tidy(found[1]))
            if _LAYOUT_SPACES.fullmatch(found[0]):
                return found[0]
            at_edge = (is_first and found.start() == 0) or (is_last and found.end() == len(text))
            return "" if at_edge else " "

        return _WORD_OR_SPACES.sub(cleaned, text)

    def _cut_column(self, text: str, spans: list[Span]) -> Iterator[Piece]:
        shadow = layout.shadow_of(text, spans)
        first, last = layout.words_of(shadow)
        starts = self._sentence_starts(text, shadow[:last], first)
        inside = _inner_places(spans)
        for start, end in pairwise([0, *(s for s in starts if s not in inside), len(text)]):
            own = max(first, start) - start, min(last, end) - start
            yield from self._fit(text[start:end], within(spans, start, end), *own)

    def _sentence_starts(self, text: str, shadow: str, first: int) -> list[int]:
        """But for the first. Tags and symbols go with the words that they touch."""
        starts = {found.end() for found in _MORE_ENDS.finditer(shadow, first)}
        done, shadow = first, shadow.translate(_STRAIGHT)
        for number, sentence in enumerate(sentencex.segment(self._language, shadow[first:])):
            if words := sentence.strip():
                start = shadow.index(words, done)
                if number and not _IN_A_NAME.match(shadow, start):
                    starts.add(text.rfind(" ", done, start) + 1 or start)
                done = start + len(words)
        return sorted(starts)

    def _fit(
        self, text: str, spans: list[Span], start: int, end: int, unfinished: bool = False
    ) -> list[Piece]:
        """The words are between `start` and `end`."""
        start, end = _core(text, spans, start, end)
        core, inner = text[start:end], within(spans, start, end)
        if not _LETTER.search(blank(core, inner)):
            is_unknown = not self._speller.can_spell("".join(_LETTER.findall(text)))
            return [Piece("", [], [], lead=replaced(text, spans), is_unknown=is_unknown)]
        if _word_count(inner) > len(WORD_SLOTS):
            inner = joined(inner, core, _NO_WORDS)  # a list needs only one slot
        lead = replaced(text[:start], within(spans, 0, start))
        tail = replaced(text[end:], within(spans, end, len(text)))
        piece = Piece("", [], [], lead, tail, unfinished, source=core, spans=inner)
        if _word_count(inner) <= len(WORD_SLOTS):
            piece = self._encoded(piece)
            if len(piece.ids) <= self._max_length:
                return [piece]
        return self._halves(piece, _best_cut(piece, _CUTS))

    def _encoded(self, piece: Piece, disguise: bool = False) -> Piece:
        masked, fillings = hide(piece.source, piece.spans)
        ordinary = self._speller.in_ordinary_case(self._speller.plain(masked))
        seen = self._speller.with_a_known_start(ordinary)
        if masked.isupper() and not seen.isupper():
            piece = piece._replace(recase=str.upper)
        elif seen != ordinary or _CAPITAL_AFTER_A_MARK.match(seen):
            piece = piece._replace(recase=capitalised)
        shown = stand_ins.choose(self._tokenizer, fillings, disguise)
        (ids,) = self._tokenizer.encode([seen.translate(str.maketrans(shown))])
        piece = piece._replace(stand_ins=shown)
        is_unknown = self._speller.knows_no_word(seen)
        return piece._replace(text=seen, ids=ids, fillings=fillings, is_unknown=is_unknown)

    def disguised(self, piece: Piece) -> list[Piece]:
        """With a stand-in for every span, if it showed any as they are; else nothing."""
        other = self._encoded(piece, disguise=True)
        return [other] if other.stand_ins != piece.stand_ins else []

    def clauses(self, piece: Piece) -> list[Piece]:
        """The piece in two, if it has punctuation near its middle to cut it at; else nothing."""
        cut = _best_cut(piece, _CLAUSE_CUTS, must=False)
        return self._halves(piece, cut) if cut else []

    def _halves(self, piece: Piece, cut: int) -> list[Piece]:
        text, spans = piece.source, piece.spans
        rest, rest_spans = text[cut:], within(spans, cut, len(text))
        first = self._fit(text[:cut], within(spans, 0, cut), 0, cut, unfinished=True)
        second, *more = self._fit(rest, rest_spans, 0, len(rest), piece.unfinished)
        pieces = [*first, second._replace(continues=True), *more]
        pieces[0] = first[0]._replace(lead=piece.lead + first[0].lead, continues=piece.continues)
        pieces[-1] = pieces[-1]._replace(tail=pieces[-1].tail + piece.tail)
        return pieces


def _core(text: str, spans: Sequence[Span], start: int, end: int) -> tuple[int, int]:
    """What the model must see. A tag at the edge is left out, unless its partner is inside."""
    inner = layout.words_of(layout.shadow_of(text, spans)[start:end])
    start, end = start + inner[0], start + inner[1]
    for span in spans:  # layout may look like the edge of a span, as in "-5"
        start = span.start if span.start < start < span.end else start
        end = span.end if span.start < end < span.end else end
    tags = [span for span in spans if span.is_mark and span.ordered]
    if inside := [tag for tag in tags if start <= tag.start < end]:
        first, last = inside[0], inside[-1]
        if not text[first.start - 1].isspace():
            start = next((tag.start for tag in tags if tag.end == start), start)
        if not text[last.end : last.end + 1].isspace():
            end = next((tag.end for tag in tags if tag.start == end), end)
    return start, end


def _word_count(spans: Sequence[Span]) -> int:
    return sum(not span.is_mark for span in spans)


def _inner_places(spans: Sequence[Span]) -> set[int]:
    return {place for span in spans for place in range(span.start + 1, span.end)}


def _best_cut(piece: Piece, kinds: Sequence[regex.Pattern], must: bool = True) -> int:
    """The best kind of place near the middle, never inside a span."""
    text = blank(piece.source, piece.spans, lambda _: "_")
    inside, middle = _inner_places(piece.spans), len(text) / 2
    for pattern in kinds:
        places = (m.end() for m in pattern.finditer(text))
        allowed = [place for place in places if place < len(text) and place not in inside]
        best = min(allowed, key=lambda place: abs(place - middle), default=0)
        if abs(best - middle) < middle * 0.6:
            return best
    return best if must else 0
