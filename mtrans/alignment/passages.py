"""A document's sentences, each with its line and the block that it ends."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import pairwise
from typing import NamedTuple

import regex

from mtrans.alignment.beads import BLOCK
from mtrans.alignment.hard_wraps import goes_on
from mtrans.formats.document import Document
from mtrans.languages import UNSPACED
from mtrans.lines import tidy
from mtrans.segments.fragment import ID, Fragment, Kind
from mtrans.segments.sentences import sentence_starts

_TAG = re.compile(r"<[^<>]*>")
_LETTER = re.compile(r"[^\W\d_]")
_LINE = re.compile(r"\d+$")
_BREAK_IN_A_WORD = regex.compile(rf"(?<=[{UNSPACED}，。、：；！？])\n[ \t]*(?=[{UNSPACED}“「（])")
# The splitter keeps a speech whole, but a translation quotes in its own way.
_QUOTES = regex.compile(r"[\"“”„«»]|(?<!\p{L})[‘’']|[‘’'](?!\p{L})")
_OPENS = regex.compile(r"(?r)(?<=\s)[\"“”„«»‘’']+|(?<=\s)«\s|[“‘]*")
_GOES_ON = regex.compile(r"(?<=[\"“”«»‘’'] +)(?!\p{Georgian})\p{Ll}")  # "Who?" she asked.
_PARAGRAPHS = 1.4  # sentences a line, above which lines are no sentences


class Passage(NamedTuple):
    text: str  # without tags
    marked: str  # with them, for a memory
    line: int
    kind: str  # of the block that it ends, if it does


def of_document(document: Document, language: str) -> list[Passage]:
    content = document.spans.text.content if document.spans else ""
    found = []
    for segment in (each for each in document.segments if each.lines):
        for start, end in _sentences(segment.source, language):
            sentence = segment.source[start:end]
            texts = (_tidy(written(sentence, content, with_tags)) for with_tags in (False, True))
            line = line_of(segment.place) + segment.source.text.count("\n", 0, start)
            kind = (segment.block or BLOCK) * (end == len(segment.source.text))
            found.append(Passage(next(texts), next(texts), line, kind))
    return [passage for passage in found if passage.text]


def of_plain_texts(sides: Sequence[Sequence[str]], languages: Sequence[str]) -> list[list[Passage]]:
    """Lines stay whole where both texts have about a sentence on each."""
    wraps = [goes_on(lines) for lines in sides]
    cut = [list(_of_paragraphs(*side)) for side in zip(sides, wraps, languages, strict=True)]
    whole = [
        [
            Passage(text, text, number, BLOCK * (not following.strip()))
            for number, (line, following) in enumerate(pairwise([*lines, ""]), 1)
            if (text := tidy(line))
        ]
        for lines in sides
    ]
    has_paragraphs = any(len(a) > _PARAGRAPHS * len(b) for a, b in zip(cut, whole, strict=True))
    return cut if has_paragraphs or any(map(any, wraps)) else whole


def line_of(place: str) -> int:
    found = _LINE.search(place)
    return int(found[0]) if found else 0


def written(fragment: Fragment, content: str = "", with_tags: bool = False) -> str:
    """With the text of each inline that stands for words. `content` is that of its file."""

    def text_of(found: re.Match[str]) -> str:
        kind, raw, name, partner = fragment.inlines[found[0]]
        if kind in (Kind.BREAK, Kind.STANDALONE) or (partner and partner not in fragment.text):
            return " " * (kind is Kind.BREAK)
        if partner and isinstance(raw, tuple | str) and with_tags and isinstance(name, str):
            return raw if isinstance(raw, str) else f"<{'/' * (kind is Kind.CLOSE)}{name}>"
        match raw:
            case _ if partner:
                return ""
            case str():
                return raw
            case (int(start), int(end)):  # an element of HTML
                words = unescape(_TAG.sub("", content[start:end]))
            case list():  # runs of DOCX
                words = "".join(a if isinstance(a, str) else "".join(a.itertext()) for a, _ in raw)
            case _:
                return ""
        return f"`{words}`" if name == "code" and words.strip() else words

    return ID.sub(text_of, fragment.text)


def _of_paragraphs(lines: Sequence[str], wraps: Sequence[bool], language: str) -> Iterator[Passage]:
    ends = [number for number, is_wrapped in enumerate(wraps, 1) if not is_wrapped]
    for first, last in pairwise([0, *ends]):
        text = ID.sub(" ", "\n".join(line.strip() for line in lines[first:last]))
        breaks = [found.start() for found in re.finditer("\n", text)]
        for start, end in _sentences(Fragment(text), language):
            if sentence := _tidy(text[start:end]):
                line = first + 1 + bisect_right(breaks, start)
                yield Passage(sentence, sentence, line, BLOCK * (end == len(text)))


def _sentences(fragment: Fragment, language: str) -> Iterator[tuple[int, int]]:
    flowing = fragment.with_text(re.sub(r"[\r\n\t]", " ", fragment.text))
    unquoted = flowing.with_text(_QUOTES.sub(" ", flowing.text))
    opened = (_OPENS.match(flowing.text, 0, at) for at in sentence_starts(unquoted, language))
    found = {at.start() for at in opened if at and not _GOES_ON.match(flowing.text, at.start())}
    spans = pairwise([0, *sorted(found), len(flowing.text)])
    # A mark that is left alone, such as that of a footnote, stays with its sentence.
    starts = [start for start, end in spans if _LETTER.search(flowing.text, start, end)]
    return pairwise([0, *starts[1:], len(flowing.text)])


def _tidy(text: str) -> str:
    return tidy(_BREAK_IN_A_WORD.sub("", text))
