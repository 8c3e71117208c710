"""Markdown and MDX. A segment is a paragraph, heading, cell, box's title or image's text."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import regex
from markdown_it.token import Token

from mtrans.formats.document import LINE_END, Document, Edit, File, Spans, Text, spliced
from mtrans.formats.front_matter import FRONT_MATTER, fields_of
from mtrans.formats.html import TEMPLATE, TEXT_ATTRIBUTE, Page
from mtrans.formats.markdown_anchors import (
    Heading,
    html_words,
    lost_ids,
    markdown_words,
    renumbered,
    with_ids,
)
from mtrans.formats.markdown_blocks import DEEPEST, check_paragraph, parser
from mtrans.formats.markdown_code import codes_in, without_code
from mtrans.formats.markdown_left import texts_left, title_left
from mtrans.formats.markdown_parts import Syntax
from mtrans.formats.markdown_sites import Site, site_of
from mtrans.formats.markdown_text import Context, MarkdownText
from mtrans.formats.template_texts import texts_in
from mtrans.segments.segment import Segment
from mtrans.segments.template_code import BRACES, FLAGS

Span = tuple[int, int]
_EXPRESSION = regex.compile(BRACES, FLAGS)
_HOLDS_WORDS = re.compile(r"<(?:select|(?i:svg|textarea))[\s>]")  # masked whole, and read as HTML
_TASK = re.compile(r"\[[ xX]\]\s+")
_RULE = re.compile(r"(?=.*\|)(?=.*--)[-:| \t]+")
_CELL = re.compile(r"(?:\\.|[^|\s])(?:\\.|[^|\s]|\s++(?=[^|]))*+")


class _Placed(NamedTuple):
    start: int
    end: int
    text: MarkdownText
    line_break: str  # with the indentation and the > that follow it
    tags: dict[str, tuple[int, Page]]  # by their markup, those with texts in their attributes

    def with_attributes(self, markup: str) -> str:
        if markup not in self.tags:
            return markup
        start, page = self.tags[markup]
        return spliced(markup, ((a - start, b - start, new) for a, b, new in page.edits()))


def read(file: File) -> Document:
    page = _Reader(file)
    segments = [segment for segment in page.segments if segment.lines]
    skipped = sum(html.skipped for html in page.html)
    spans = Spans(page.text, page.spans, page.edits, page.refitted)
    return Document(segments, lambda: page.text.edited(page.edits()), 0, skipped, spans=spans)


class _Reader:
    def __init__(self, file: File) -> None:
        self._file, self.text = file, Text(file)
        content = self.text.content
        front = FRONT_MATTER.match(content)
        self._fields = fields_of(self.text, front) if front else []
        self.segments: list[Segment] = [field.segment for field in self._fields]
        self.spans = [field[:3] for field in self._fields]
        self.html: list[Page] = []
        self._texts: list[_Placed] = []
        self._headings: list[Heading] = []
        self._site, is_mdx = site_of(file, content)
        blank = re.sub(r"[^\r\n]", " ", front[0]) if front else ""
        codes = list(codes_in(body := content[len(blank) :], is_mdx))
        self._masked = blank + without_code(body, codes)
        self.segments += texts_in(codes, self.text, len(blank))
        env: dict[str, Any] = {"name": file.name}
        tokens = parser(is_mdx).parse(self._masked, env)
        self._syntax = Syntax(is_mdx, env.get("references", {}))
        self._read_blocks(tokens)

    def _read_blocks(self, tokens: list[Token]) -> None:
        ends = (found.end() for found in LINE_END.finditer(self._masked))
        starts = [0, *ends, len(self._masked)]
        done = quotes = 0
        for number, token in enumerate(tokens):
            quotes += token.nesting * (token.tag == "blockquote")
            start, end = (starts[line] for line in token.map or (0, 0))
            if token.nesting > 0 and token.level >= DEEPEST - 1:  # the parser drops what is inside
                self.text.refuse(start, "it is nested too deeply")
            if token.type == "mark":
                done = start + token.meta["column"]
            elif token.type == "fence" and "=" in token.info:
                line = self.text.content[start : starts[(token.map or [0])[0] + 1]]
                self.segments += title_left(line, self.text.place(start))
            elif token.type == "html_block":
                page = self._add_html(self._masked.index("<", max(start, done)), end, quotes > 0)
                self._headings += [
                    Heading(at, partial(html_words, page, at, to), name == "h1", number == 0, True)
                    for at, to, name in page.headings
                ]
            elif token.type == "inline" and token.content:
                check_paragraph(token.content, self.text.place(start))
                before = tokens[number - 1]
                lines = list(self._lines(token, max(start, done), end, _context(before)))
                done = lines[-1][1] if lines else done
                are_terms = any(t.tag == "definition" for t in tokens[number + 2 : number + 3])
                for run, context in self._runs(lines, before, are_terms):
                    text = self._add_text(run, context, quotes > 0)
                    text.block = "li" if before.hidden else before.tag
                    if before.type == "heading_open":
                        words = partial(markdown_words, text)
                        self._headings.append(
                            Heading(run[0][0], words, before.tag == "h1", number == 1)
                        )

    def _lines(self, token: Token, start: int, end: int, context: Context) -> Iterator[Span]:
        """Where each line of its words is, after the marks of the quotations and lists around."""
        for line in filter(str.strip, token.content.split("\n")):
            line = line.lstrip(" \t")
            line = line.replace("|", "\\|") if context is Context.CELL else line
            if (found := self._masked.find(line, start, end)) < 0:
                self.text.refuse(start, "this block holds a character that Markdown forbids")
            start = found + len(line)
            yield found, start

    def _runs(
        self, lines: list[Span], before: Token, are_terms: bool
    ) -> list[tuple[list[Span], Context]]:
        """Terms have a line each. Some generators take for a table what CommonMark does not."""
        if before.type != "paragraph_open" or not lines:
            return [(lines, _context(before))] if lines else []
        if task := _TASK.match(self._masked, *lines[0]):
            lines[0] = task.end(), lines[0][1]
        if all(self._masked[start] == "|" for start, _ in lines) or any(
            _RULE.fullmatch(self._masked, *line) for line in lines
        ):
            cells = (cell for line in lines for cell in _CELL.finditer(self._masked, *line))
            return [([cell.span()], Context.CELL) for cell in cells]
        return [
            (run, Context.PARAGRAPH) for run in ([[x] for x in lines] if are_terms else [lines])
        ]

    def _add_text(self, lines: list[Span], context: Context, is_quoted: bool) -> MarkdownText:
        content, start, end = self.text.content, lines[0][0], lines[-1][1]
        source = "\n".join(content[slice(*line)] for line in lines)
        text = MarkdownText(source, self.text.place(start), self._syntax, context)
        self.segments += [text, *text.images.values(), *texts_left(text)]
        self.spans += [(start, end, each) for each in (text, *text.images.values())]
        tags, done = {}, start
        for inline in text.source.inlines.values():
            markup = inline.raw or ""
            is_tag = markup.startswith("<") and TEXT_ATTRIBUTE.search(markup)
            is_tag = is_tag or _HOLDS_WORDS.match(markup)
            if is_tag and (at := content.find(markup, done, end)) >= 0:
                done = at + len(markup)
                tags[markup] = at, self._add_html(at, done, is_quoted and "\n" in markup)
        line_break = content[lines[0][1] : lines[1][0]] if lines[1:] else " "
        self._texts.append(_Placed(start, end, text, line_break, tags))
        return text

    def _add_html(self, start: int, end: int, is_quoted: bool) -> Page:
        code = _EXPRESSION if self._syntax.is_mdx else TEMPLATE
        page = Page(self.text, self._file, start, end, code, turns=False)
        for segment in page.segments if is_quoted else []:
            segment.refuse("it is in HTML inside a quotation")
        self.html.append(page)
        self.segments += page.segments
        self.spans += page.spans
        return page

    def refitted(self, start: int, translation: str) -> str:
        return renumbered(translation, self._ids.get(start, []), self._site)

    @cached_property
    def _ids(self) -> dict[int, list[str]]:
        own = [heading for heading in self._headings if not heading.is_html]
        ids = lost_ids(self._headings, self._site, self.text.content, all_are_lost=True)
        return {heading.place: ids[heading.place] for heading in own}

    def edits(self) -> Iterator[Edit]:
        yield from (field.edit() for field in self._fields if field.segment.is_changed)
        ids = lost_ids(self._headings, self._site, self.text.content)
        for placed in self._texts:
            start, end, text, line_break, _ = placed
            if ids.get(start) or any(each.is_changed for each in (text, *text.images.values())):
                new = text.markdown(line_break, placed.with_attributes)
                yield start, end, with_ids(new, ids.get(start, []), self._site)
        for page in self.html:
            yield from _with_anchors(page, ids, self._site)


def _with_anchors(page: Page, ids: dict[int, list[str]], site: Site) -> Iterator[Edit]:
    """An anchor takes the place of its heading's `>`, as the text's own edit starts after that."""
    yield from page.edits()
    for start, *_ in page.headings:
        if ids.get(start):
            yield start - 1, start, ">" + with_ids("", ids[start], site)


def _context(before: Token) -> Context:
    if before.tag in ("td", "th"):
        return Context.CELL
    if before.type == "mark":
        return Context.BRACKETS if before.tag == "label" else Context.HEADING
    return Context.HEADING if before.markup.startswith("#") else Context.PARAGRAPH
