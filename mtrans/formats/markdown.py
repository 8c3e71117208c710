"""Markdown, as CommonMark with tables. A segment is a paragraph, heading, cell or image's text."""

import re
from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from mtrans.formats.document import LINE_END, Document, Edit, File, Text
from mtrans.formats.html import Page
from mtrans.formats.markdown_left import texts_left
from mtrans.formats.markdown_parts import escaped, parts_of
from mtrans.lines import MAX_LINE_CHARACTERS
from mtrans.segments.fragment import Inline, Kind, Part
from mtrans.segments.segment import Segment, check_length

_DEEPEST = 300  # a list takes two levels, and each level two of Python's 1,000 frames
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable("table").disable("inline")
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*(?:\r\n?|\n)\S.*?[\r\n](?:\1|\.\.\.)[ \t]*(?![^\r\n])", re.DOTALL
)
# Lines that site generators read, and what starts a task, a footnote or a definition.
_NO_WORDS = re.compile(
    r"""(?::::|!!!|\?\?\?|\$\$|===\ ").* | \[!\w+\][+-]?\s* | \[TOC\]\s*$ | \([\w-]+\)=\s*$
    | \{%.*%\}\s*$ | \{\{[<%].*\}\}\s*$ | \{:.*\}\s*$
    | \[[ xX]\]\s+ | \[\^[^\s\]]+\]:\s* | :\s+""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"(?!\d)(?:[^\W_]|[ ,.;?'\"()/%]|\b[-:!]|\n(?!\d))*")
_STARTS_BLOCK = re.compile(r"^(?:\d+(?=[.)])|(?=[-+#>=|:]))|(?<= )(?=#+$)", re.MULTILINE)
_EMBEDDED = re.compile(r"(?<=;base64,)[\w+/=]+")  # a picture
_EMPHASIS = ("*", "**", "_", "__", "~~")


def _check_length(source: str, place: str) -> None:
    if len(source) > MAX_LINE_CHARACTERS:
        check_length(len(_EMBEDDED.sub("", source)), place)


def _too_long(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Asked whether a line ends a paragraph, it refuses one that has grown past the limit."""
    start, here = state.bMarks[state.line], state.bMarks[line]
    if here - start > MAX_LINE_CHARACTERS and (name := state.env.get("name")):
        _check_length(state.src[start:here], f"{name}:{state.line + 1}")
    return False


_BLOCKS.block.ruler.before("table", "too_long", _too_long, {"alt": ["paragraph", "reference"]})


class _Block(Segment):
    """`context` is what stands before it in a block that shows how it will be parsed."""

    def __init__(self, source: str, place: str, env: dict[str, Any], context: str) -> None:
        self._env, self._context = env, context
        escapes: dict[str, str] = {}
        parts = parts_of(source, env, escapes)
        super().__init__(parts, place)
        # A character that the source always escapes may mean something to its site generator.
        self._escapes = {
            ord(plain): markup
            for plain, markup in escapes.items()
            if len(plain) == 1 and plain not in source.replace(markup, "")
        }
        self._style = (context == "![", False)
        self.images = {
            part.raw: _Block(part.name[0], place, env, "![")
            for part in parts
            if isinstance(part, Inline) and isinstance(part.name, tuple)
        }

    def markdown(self) -> str:
        escapes_all, in_html = self._style

        def written(part: Part) -> str:
            if isinstance(part, str):
                return escaped(part) if escapes_all else part.translate(self._escapes)
            if (image := self.images.get(part.raw)) and image.is_changed:
                return f"![{image.markdown()}{part.name[1]}"
            if in_html and part.raw in _EMPHASIS:
                return f"<{'/' * (part.kind is Kind.CLOSE)}{part.name}>"
            return part.raw

        text = "".join(map(written, self.parts()))
        return _STARTS_BLOCK.sub(r"\g<0>\\", text) if escapes_all else text

    def _fault(self, translation: str) -> str | None:
        """Escapes are added only if needed. So are tags, where `**` would not count as bold."""
        if (
            self._context == "!["
            or translation == self.source.text
            or _PLAIN.fullmatch(translation)
        ):
            return None
        for style in ((False, False), (True, False), (True, True)):
            self._style = style
            text = self.markdown()
            env = {"references": ChainMap({}, self._env.get("references", {}))}
            blocks = [(t.type, t.content.strip()) for t in _BLOCKS.parse(self._context + text, env)]
            if blocks[1:-1] == [("inline", text.strip())] and (
                _outline(parts_of(text, env, {})) == _outline(self.parts())
            ):
                return None
        self._style = (False, False)
        return "the translation would have changed the markup"


def _outline(parts: list[Part]) -> str:
    return "".join("".join(p.split()) if isinstance(p, str) else f"\0{p.kind}" for p in parts)


def read(file: File) -> Document:
    text = Text(file)
    front = _FRONT_MATTER.match(text.content)
    body = re.sub(r"[^\r\n]", "", front[0]) + text.content[front.end() :] if front else text.content
    env: dict[str, Any] = {"name": file.name}
    tokens = _BLOCKS.parse(body, env)
    starts = [*text.line_starts, len(text.content)]
    pages: list[Page] = []
    inlines: list[tuple[int, int, _Block, bool]] = []
    done = quotes = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        quotes += token.nesting * (token.tag == "blockquote")
        start, end = (starts[line] for line in token.map or (0, 0))
        if token.nesting > 0 and token.level >= _DEEPEST - 1:  # the parser drops what is inside
            text.refuse(start, "it is nested too deeply")
        if token.type == "html_block":
            page = Page(text, file, text.content.index("<", start), end)
            pages.append(page)
            for segment in page.segments if quotes else []:
                segment.refuse("it is in HTML inside a quotation")
        elif token.type == "inline" and before and not token.content.startswith("$$"):
            _check_length(token.content, text.place(start))
            in_cell = before.tag in ("td", "th")
            lines = list(_lines(token, text, max(start, done), end, in_cell))
            done = lines[-1][1] if lines else done
            context = "# " if in_cell or before.markup.startswith("#") else ""
            for run in _runs(lines, is_paragraph=not context):
                source = "\n".join(words for *_, words in run)
                inline = _Block(source, text.place(run[0][0]), env, context)
                inlines.append((run[0][0], run[-1][1], inline, in_cell))

    def edits() -> Iterator[Edit]:
        for start, end, inline, in_cell in inlines:
            if any(segment.is_changed for segment in (inline, *inline.images.values())):
                new = inline.markdown().replace("|", "\\|") if in_cell else inline.markdown()
                yield start, end, new.replace("\n", _line_break(text.content[start:end]))
        for page in pages:
            yield from page.edits()

    segments: list[Segment] = [s for *_, one, _ in inlines for s in (one, *one.images.values())]
    segments = [s for s in segments if s.lines] + [s for page in pages for s in page.segments]
    segments += (segment for segment in texts_left(text, front, tokens) if segment.lines)
    return Document(segments, lambda: text.edited(edits()), 0, sum(p.skipped for p in pages))


def _lines(token: Token, text: Text, start: int, end: int, in_cell: bool) -> Iterator[Edit]:
    """Where each line of its words is, after the marks of the quotations and lists around it."""
    for line in filter(str.strip, token.content.split("\n")):
        line = line.lstrip(" \t")
        written = line.replace("|", "\\|") if in_cell else line
        if (found := text.content.find(written, start, end)) < 0:
            text.refuse(start, "this block holds a character that Markdown forbids")
        start = found + len(written)
        yield found, start, line


def _runs(lines: list[Edit], is_paragraph: bool) -> list[list[Edit]]:
    runs: list[list[Edit]] = [[]]
    for start, end, line in lines:
        if is_paragraph and (lead := _NO_WORDS.match(line)):
            runs.append([(start + lead.end(), end, line[lead.end() :])] * (lead[0] != line))
        else:
            runs[-1].append((start, end, line))
    return [run for run in runs if run]


def _line_break(original: str) -> str:
    """With the indentation and the > that follow it."""
    found = re.search(rf"(?:{LINE_END.pattern})[ \t>]*", original)
    return found[0] if found else " "
