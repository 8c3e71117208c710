"""A text of a Markdown page. Its translation is written so that it parses as the source did."""

import re
from collections.abc import Callable
from enum import Enum

from mtrans.formats.markdown_blocks import parser
from mtrans.formats.markdown_code import codes_in, without_code
from mtrans.formats.markdown_parts import Syntax, escaped, parts_of
from mtrans.segments.fragment import Fragment, Inline, Kind, Part
from mtrans.segments.page_text import PageText

_PLAIN = re.compile(r"(?!\d|import |export |///)(?:[^\W_]|[ ,.;?'\"()/%]|\b[-:!]|\n(?![\d/?]))*")
_STARTS_BLOCK = re.compile(r"^(?:\d+(?=[.)])|(?=[-+#>=|:]|!!!))|(?<= )(?=#+$)", re.MULTILINE)
_EMPHASIS = ("*", "**", "_", "__", "~~")


class Context(Enum):
    """Where a text stands. Each value is what, before it, makes the parser read it as there."""

    PARAGRAPH = ""
    HEADING = "# "
    CELL = "## "
    BRACKETS = "!["


class MarkdownText(PageText):
    def __init__(self, source: str, place: str, syntax: Syntax, context: Context) -> None:
        self._syntax, self._context = syntax, context
        escapes: dict[str, str] = {}
        parts = parts_of(source, syntax, escapes)
        super().__init__(parts, place)
        # A character that the source always escapes may mean something to its site generator.
        self._escapes = {ord("{"): "\\{", ord("<"): "&lt;" if syntax.is_mdx else "<"} | {
            ord(plain): markup
            for plain, markup in escapes.items()
            if len(plain) == 1 and plain not in source.replace(markup, "")
        }
        self._style = (context is Context.BRACKETS, False)
        self.images = {
            part.raw: MarkdownText(part.name[0], place, syntax, Context.BRACKETS)
            for part in parts
            if isinstance(part, Inline) and isinstance(part.name, tuple)
        }

    def markdown(self, line_break: str = "\n", tag: Callable[[str], str] = str) -> str:
        """`tag` gives markup with the texts in its attributes translated."""
        escapes_all, in_html = self._style

        def written(part: Part) -> str:
            if isinstance(part, str):
                text = escaped(part) if escapes_all else part.translate(self._escapes)
                if self._context is Context.CELL:
                    text = re.sub(r"(?<!\\)\|", r"\\|", text)
                return text.replace("\n", "\0")
            if (image := self.images.get(part.raw)) and image.is_changed:
                return f"![{image.markdown(line_break)}{part.name[1]}"
            if in_html and part.raw in _EMPHASIS:
                return f"<{'/' * (part.kind is Kind.CLOSE)}{part.name}>"
            is_wrapped = part.raw in ("\\\n", "  \n") or part.raw.startswith(("`", "![", "]"))
            return part.raw.replace("\n", "\0") if is_wrapped else tag(part.raw)

        text = "".join(map(written, self.parts()))
        if escapes_all:
            text = "\0".join(_with_start_escaped(line) for line in text.split("\0"))
        return text.replace("\0", line_break)

    def _fault(self, translation: str) -> str | None:
        """Escapes are added only if needed. So are tags, where `**` would not count as bold."""
        if (
            self._context is Context.BRACKETS
            or translation == self.source.text
            or _PLAIN.fullmatch(translation)
        ):
            return super()._fault(translation)
        for style in ((False, False), (True, False), (True, True)):
            self._style = style
            text = self.markdown()
            masked = without_code(text, codes_in(text, self._syntax.is_mdx)).strip()
            tokens = parser(self._syntax.is_mdx).parse(self._context.value + masked)
            if [(t.type, t.content.strip()) for t in tokens[1:-1]] == [("inline", masked)] and (
                _outline(Fragment.of(parts_of(text, self._syntax, {})).parts())
                == _outline(self.parts())
            ):
                return super()._fault(translation)
        self._style = (False, False)
        return "the translation would have changed the markup"


def _with_start_escaped(line: str) -> str:
    first, *code = line.split("\n", 1)
    return "\n".join([_STARTS_BLOCK.sub(r"\g<0>\\", first), *code])


def _outline(parts: list[Part]) -> str:
    """A brace in the text is written escaped, and is then read as an inline."""
    texts = (p if isinstance(p, str) else f"\0{p.kind}" for p in parts)
    return re.sub(r"[{}]", f"\0{Kind.STANDALONE}", "".join("".join(texts).split()))
