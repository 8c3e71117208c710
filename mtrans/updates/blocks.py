"""A document as a row of blocks. A block is a line of markup, or the lines that a text is on."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import itemgetter

from mtrans.formats.document import LINE_END, Document, Spans
from mtrans.segments.fragment import ID
from mtrans.segments.segment import Segment
from mtrans.updates.likeness import sketch_of
from mtrans.updates.record import Entry, Trace, digest

_END = 16  # characters
_SPACE = " \t\r\n"
_SPACES = re.compile(f"[{_SPACE}]+")
# A line that is not blank starts; or an element after another, since a page may be one line.
_CUT = re.compile(r"(?:\A|(?<=[\r\n]))(?=[ \t]*+[^ \t\r\n])|</\w{1,20}>(?=<\w)")


def digest_of(text: str) -> str:
    """However it is wrapped."""
    return digest(_SPACES.sub(" ", text).strip(" "))


@dataclass(eq=False)
class Passage:
    """A text as its file writes it."""

    start: int
    end: int
    text: str
    segments: list[Segment]  # the first holds the others, as a paragraph does a picture's text
    source: str = ""  # its digest
    words: str = ""

    @cached_property
    def plain(self) -> str:
        return " ".join(ID.sub(" ", self.segments[0].source.restored()).split())

    @property
    def ends(self) -> str:
        return digest(self.plain[:_END])[:3] + digest(self.plain[-_END:])[:3]

    def trace(self, text: str, is_human: bool) -> Trace:
        signs = self.words, len(self.plain), self.ends
        return Trace(self.source, digest_of(text), is_human, *signs, sketch=sketch_of(text))


@dataclass(eq=False)
class Block:
    start: int
    text: str
    gap: str  # the white space after it
    markup: list[str]  # before, between and after the passages
    passages: list[Passage]

    @cached_property
    def source(self) -> str:
        return digest(digest(*self.markup), *(passage.source for passage in self.passages))

    @cached_property
    def output(self) -> str:
        return digest(self.text)

    @property
    def line_ends(self) -> int:
        return len(LINE_END.findall(self.gap))

    def entry(self, markup: list[str], texts: list[str], humans: list[bool], own: bool) -> Entry:
        """For a source that is written with these parts. With `own`, the markup is a person's."""
        traces = map(Passage.trace, self.passages, texts, humans)
        sums = digest(*self.markup), digest(*markup)
        return Entry(*sums, own, digest(joined(markup, texts)), self.line_ends, tuple(traces))


def words_in(blocks: Iterable[Block]) -> str:
    return " ".join(passage.text for block in blocks for passage in block.passages)


def joined(markup: list[str], texts: list[str]) -> str:
    return "".join(part + text for part, text in zip(markup, [*texts, ""], strict=True))


def blocks_of(document: Document, format: str) -> list[Block]:
    """Where a format has no text to cut, as Word's has not, each segment is a block."""
    if not document.spans:
        return list(_paragraphs(document.segments))
    content, passages = document.spans.text.content, _passages(document.spans, format)
    starts = [passage.start for passage in passages]
    cuts = [
        cut
        for cut in (found.end() for found in _CUT.finditer(content))
        if not (before := bisect_right(starts, cut - 1)) or passages[before - 1].end <= cut
    ]
    if passages and cuts[0] > starts[0]:
        cuts.insert(0, starts[0])
    blocks = []
    for start, end in pairwise([*dict.fromkeys(cuts), len(content)]):
        own = passages[bisect_right(starts, start - 1) : bisect_right(starts, end - 1)]
        stop = max([start + len(content[start:end].rstrip(_SPACE)), *(p.end for p in own)])
        edges = [start, *(edge for passage in own for edge in (passage.start, passage.end)), stop]
        markup = [content[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]
        blocks.append(Block(start, content[start:stop], content[stop:end], markup, own))
    return blocks


def _passages(spans: Spans, format: str) -> list[Passage]:
    content, passages = spans.text.content, list[Passage]()
    for start, end, segment in sorted(spans.segments, key=itemgetter(0)):
        if passages and start < passages[-1].end:
            passages[-1].segments += [segment] * bool(segment.lines)
        elif start < end:
            passages.append(Passage(start, end, content[start:end], [segment]))
    passages = [one for one in passages if any(segment.lines for segment in one.segments)]
    shared: dict[Segment, list[Passage]] = {}  # a sentence may run through several subtitles
    for passage in passages:
        shared.setdefault(passage.segments[0], []).append(passage)
    for segment, own in shared.items():
        words, texts = _words(segment), [digest_of(passage.text) for passage in own]
        for number, passage in enumerate(own):
            passage.source = digest(format, words, number, *texts)
            has_markup = segment.source.inlines and len(own) == len(passage.segments) == 1
            passage.words = words if has_markup else passage.source
    return passages


def _paragraphs(segments: list[Segment]) -> Iterator[Block]:
    for segment in (one for one in segments if one.lines and not one.is_left_untranslated):
        text, words = ID.sub("", segment.source.text), digest(ID.sub("", segment.source.text))
        yield Block(0, text, "", ["", ""], [Passage(0, 0, text, [segment], words, words)])


def _words(segment: Segment) -> str:
    text = ID.sub(lambda id: segment.source.inlines[id[0]].kind.value, segment.source.text)
    return digest_of(text)
