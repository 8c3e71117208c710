"""Markdown's blocks: CommonMark's, tables, and the boxes, tabs and notes of site generators."""

import re
from functools import cache

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock

from mtrans.formats.markdown_code import APART, OPENS
from mtrans.lines import MAX_LINE_CHARACTERS
from mtrans.segments.segment import check_length

DEEPEST = 300  # a list takes two levels, and each level two of Python's 1,000 frames
_INTERRUPTS = {"alt": ["paragraph", "reference", "blockquote"]}
_EMBEDDED = re.compile(r"(?<=;base64,)[\w+/=]+")  # a picture
# What is indented below one of these is Markdown: MkDocs' admonitions and tabs.
_BOX = re.compile(r'(?:(?:!!!|\?\?\?\+?) ?\w[\w -]*|===[+!]{0,2} +(?="))(?:"(?P<title>.*)")?\s*$')
_NOTE = re.compile(
    r"""(?P<footnote>\[\^[^\s\]]+\]:[ \t]*) | (?P<definition>:[ \t]+(?=\S))
    | (?P<item>(?:(?:[a-zA-Z]|[ivx]{2,5})[.)]\ |\#[.)])\ +(?=\S))""",
    re.VERBOSE,
)
# Lines that start or end a box whose content is not indented, or hold no sentence.
_MARK = re.compile(
    rf"""(?: :::+[\w-]+\[(?P<label>.*)\](?:\{{.*\}})?
           | :::+\ ?(?:\{{.*?\}}|[\w-]+(?:\{{.*?\}})?)[ \t]+(?P<title>\S.*) | :::.*
           | ///+\ *(?:html\b.*|[\w-]+\ *\|\ *(?P<heading>.*)|[\w-]*)
           | \[!\w+\][+-]?[ \t]*(?P<alert>.*) | \*\[[^\]]+\]:[ \t]*(?P<meaning>.*)
           | (?P<code>(?:{APART}\s*)+) )\s*$""",
    re.VERBOSE,
)
_LONE_VALUE = re.compile(r"\{x*\}[ \t]*\n[ \t>]*(?![ \t>a-z,.;:)=|-])")  # no sentence's start
_REST = re.compile(r"(?P<code>.*)")
_OPTION = re.compile(r":[\w-]+:(?: |$)")  # of a MyST directive
_HOLDS_MARKDOWN = re.compile(r"(?P<code><\w[^<>]*\smarkdown(?![\w-]|=[\"']?0).*)")
_FENCED_BOX = re.compile(
    r"""[`~]+\{(?:admonition|attention|caution|danger|dropdown|error|hint|important|note|seealso|tip
    |warning)\}[ \t]*(?P<title>.*)""",
    re.VERBOSE,
)


def check_paragraph(source: str, place: str) -> None:
    if len(source) > MAX_LINE_CHARACTERS:
        check_length(len(_EMBEDDED.sub("", source)), place)


def _too_long(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Asked whether a line ends a paragraph, it refuses one that has grown past the limit."""
    start, here = state.bMarks[state.line], state.bMarks[line]
    if silent and here - start > MAX_LINE_CHARACTERS and (name := state.env.get("name")):
        check_paragraph(state.src[start:here], f"{name}:{state.line + 1}")
    return False


def _match(pattern: re.Pattern[str], state: StateBlock, line: int) -> re.Match[str] | None:
    start = state.bMarks[line] + state.tShift[line]
    return pattern.match(state.src, start, state.eMarks[line])


def _push_mark(state: StateBlock, line: int, found: re.Match[str]) -> None:
    """With any title, and the column after which its words are."""
    kind, state.line = found.lastgroup, line + 1
    column = found.start(kind) if kind else found.end()
    mark = state.push("mark", kind or "", 0)
    mark.map, mark.meta["column"] = [line, line + 1], column - state.src.rfind("\n", 0, column) - 1
    if kind and found[kind].strip():
        title = state.push("inline", "", 0)
        title.content, title.map = found[kind].strip(), mark.map


def _push_content(state: StateBlock, first: int, end: int, indent: int) -> None:
    outer, state.blkIndent = state.blkIndent, indent
    state.push("box_open", "div", 1).map = [first, first]
    state.md.block.tokenize(state, first, end)
    state.push("box_close", "div", -1)
    state.blkIndent = outer


def _box(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    if (found := _match(_BOX, state, line)) and not silent:
        _push_mark(state, line, found)
        _push_content(state, line + 1, end, state.sCount[line] + 4)
        state.line = min(state.line, end)
    return bool(found)


def _note(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A footnote, definition or lettered item. Its first line is read as if indented too."""
    if (found := _match(_NOTE, state, line)) and not silent:
        mark = state.push("mark", found.lastgroup or "", 0)
        mark.map = [line, line + 1]
        mark.meta["column"] = found.end() - state.src.rfind("\n", 0, found.start()) - 1
        before = state.tShift[line], state.sCount[line]
        indent = state.sCount[line] + min(4, len(found[0].expandtabs(4)))
        state.bMarks[line], start = found.end(), state.bMarks[line]
        state.tShift[line], state.sCount[line] = 0, indent
        _push_content(state, line, end, indent)
        state.bMarks[line], (state.tShift[line], state.sCount[line]) = start, before
        state.line = max(line + 1, min(state.line, end))
    return bool(found)


def _mark(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    found = _match(_MARK, state, line)
    if not silent and _LONE_VALUE.match(state.src, state.bMarks[line] + state.tShift[line]):
        found = _match(_REST, state, line)
    if silent or not found:
        return bool(found)
    _push_mark(state, line, found)
    if found[0].startswith(":::"):
        _skip_options(state, end)
    elif found[0].rstrip().endswith(OPENS) and line + 1 < end and state.is_code_block(line + 1):
        _push_content(state, line + 1, end, state.sCount[line + 1])  # it is only indented
    return True


def _skip_options(state: StateBlock, end: int) -> None:
    while state.line < end and _match(_OPTION, state, state.line):
        state.line += 1


def _fence(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """MyST writes its admonitions like blocks of code."""
    is_found = rules_block.fence(state, line, end, silent)
    if is_found and not silent and (found := _match(_FENCED_BOX, state, line)):
        after, lines = state.line, len(state.tokens.pop().content.rstrip("\n").split("\n"))
        _push_mark(state, line, found)
        _skip_options(state, after)
        _push_content(state, state.line, min(line + 1 + lines, after), state.blkIndent)
        state.line = after
    return is_found


def _html(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """With the attribute `markdown`, an element holds Markdown. Its tags are then a paragraph's."""
    if not (found := _match(_HOLDS_MARKDOWN, state, line)):
        return rules_block.html_block(state, line, end, silent)
    if found["code"].rstrip().endswith(">") and not silent:
        _push_mark(state, line, found)
    return silent or found["code"].rstrip().endswith(">")


def _at_any_indent(rule: RuleFuncBlockType) -> RuleFuncBlockType:
    """MDX has no indented code, so a block may end a paragraph however far in it stands."""

    def indented(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        outer, state.blkIndent = state.blkIndent, max(state.blkIndent, state.sCount[line])
        is_found = rule(state, line, end, silent)
        state.blkIndent = outer
        return is_found

    return indented


@cache
def parser(is_mdx: bool) -> MarkdownIt:
    """It is given a text whose code is masked."""
    markdown = MarkdownIt("commonmark", {"maxNesting": DEEPEST}).enable("table").disable("inline")
    rules = markdown.block.ruler
    rules.before("table", "too_long", _too_long, {"alt": ["paragraph", "reference"]})
    for rule in (_box, _note, _mark):
        rules.before("fence", rule.__name__, rule, _INTERRUPTS)  # type: ignore[arg-type]
    rules.at("fence", _fence, {"alt": [*_INTERRUPTS["alt"], "list"]})
    rules.at("html_block", _html, _INTERRUPTS)  # type: ignore[arg-type]
    if is_mdx:
        rules.at("paragraph", _at_any_indent(rules_block.paragraph))
        rules.at("lheading", _at_any_indent(rules_block.lheading))
        markdown.disable(["code", "html_block"])
    return markdown
