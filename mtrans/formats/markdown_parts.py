"""Markdown's inline syntax as words and inlines, which hold their markup as it was written."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import regex
from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline

from mtrans.formats.html_tags import BLOCKS
from mtrans.formats.markdown_code import SHORTCODE_NAME, closed_names, codes_in, mask_of
from mtrans.segments.dialects import MYST_ROLES
from mtrans.segments.fragment import Inline, Kind, Part, split, word
from mtrans.segments.inlines import tag_inline
from mtrans.segments.split_words import UNSEEN
from mtrans.segments.template_code import FLAGS, inlines_of, kind_of, masked

Rule = Callable[[StateInline, bool], bool]

# What site generators add to prose: emoji, footnotes, and marked, raised or lowered text.
_EXTENSION = re.compile(
    r"""(?P<emoji>(?<!\w):[a-z+][a-z0-9_+-]{0,60}:(?!\w)) | (?P<note>\[\^[^\s\]]{1,50}\])
    | (?P<script>(?<=\w)(?:~[^\s~]{1,12}~(?!~)|\^[^\s^]{1,12}\^(?!\^)))
    | (?<![\w=^])(?P<opens>==|\^\^)(?=[^\s=^]) | (?<=[^\s=^])(?P<closes>==|\^\^)(?![\w=^])""",
    re.VERBOSE,
)
_ADDRESS_OR_BRACE = re.compile(r"https?://[^\s<>]*[^\s<>.,;:!?)\]'\"]|[{}]")
_ARROW = re.compile("-->")  # in a path through menus
_TAG_NAME = re.compile(r"</?([\w.-]*)")
_ROLE = regex.compile(
    "|".join("(?P<start>{}) (?P<words>{}) (?P<end>{})".format(*pair) for pair in MYST_ROLES), FLAGS
)
_END = inlines_of("", Kind.BREAK)  # of a sentence


@dataclass
class Syntax:
    """What a page's texts are read with."""

    is_mdx: bool = False
    references: dict[str, Any] = field(default_factory=dict)


@dataclass
class _References:
    """MkDocs finds the address of [text][name] in other pages, so any name may have one."""

    defined: dict[str, Any]
    is_open: bool = False

    def get(self, name: str, default: Any = None) -> Any:
        return self.defined.get(name, {"href": "", "title": ""} if self.is_open else default)

    __getitem__ = get

    def __contains__(self, name: str) -> bool:
        return self.is_open or name in self.defined


def _extension(state: StateInline, silent: bool) -> bool:
    code = state.env["codes"].get(state.pos) if state.src is state.env["masked"] else None
    if not (found := code or _EXTENSION.match(state.src, state.pos, state.posMax)):
        return False
    if silent and found.lastgroup == "note":  # or a link's label would not be seen to end
        return False
    if not silent:
        state.push("code" if code else "extension", "", 0).meta["found"] = found
    state.pos = found.end()
    return True


def _noting_source(rule: Rule) -> Rule:
    """The parser says what a link or a tag means, but not how it was written."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, count, source = state.pos, len(state.tokens), state.env["source"]
        first = start + state.src.startswith("!", start)
        last = -1
        if state.src.startswith("[", first) and rule in (rules_inline.link, rules_inline.image):
            last = state.md.helpers.parseLinkLabel(state, first, False)
        references = state.env["references"]
        was_open, references.is_open = references.is_open, state.src.startswith("][", max(0, last))
        is_found = rule(state, silent)
        references.is_open = was_open
        if is_found and len(state.tokens) > count:
            label, tail = source[first + 1 : last], source[last : state.pos]
            # In [label] and [label][], the text also names the address, so that must stay.
            named = f"][{label}]" if tail in ("]", "][]") else tail
            state.tokens[-1].meta.update(source=source[start : state.pos], label=label, tail=named)
        return is_found

    return noting


_PARSER = MarkdownIt("commonmark").enable("strikethrough")
_PARSER.validateLink = lambda url: True  # type: ignore[method-assign]
_PARSER.inline.ruler.before("backticks", "extension", _extension)
for _name in ("link", "image", "autolink", "html_inline"):
    _PARSER.inline.ruler.at(_name, _noting_source(getattr(rules_inline, _name)))
_PARSER.inline.ruler.at("backticks", _noting_source(rules_inline.backtick))


def parts_of(source: str, syntax: Syntax, escapes: dict[str, str]) -> list[Part]:
    """`escapes` learns how each escaped character was written."""
    return list(_in_sentences(_parts(source, syntax, escapes)))


def _parts(source: str, syntax: Syntax, escapes: dict[str, str]) -> list[Part]:
    codes = {code.start(): code for code in codes_in(source, syntax.is_mdx)}
    text = masked(source, codes.values(), mask_of)
    closed = closed_names(codes.values())
    references = _References(syntax.references)
    env = {"references": references, "codes": codes, "masked": text, "source": source}
    tokens, parts = iter(_PARSER.inline.parse(text, _PARSER, env, [])), list[Part]()
    for token in tokens:
        kind, meta = Kind.OPEN if token.nesting > 0 else Kind.CLOSE, token.meta
        if token.type == "text":
            parts += filter(None, split(token.content, _ADDRESS_OR_BRACE, _address_or_brace))
        elif token.type == "text_special" and token.content in "{}":
            parts.append(Inline(Kind.STANDALONE, token.markup))
        elif token.type == "text_special":
            escapes[token.content] = token.markup
            parts.append(token.content)
        elif token.type == "softbreak":
            parts.append("\n")
        elif token.type == "hardbreak":
            parts.append(Inline(Kind.BREAK, "\\\n" if "\\\n" in source else "  \n"))
        elif token.type == "html_inline":
            parts += _tag(meta["source"])
        elif token.type == "extension":
            parts += _extended(meta["found"])
        elif token.type == "code":
            _add_code(parts, meta["found"], closed)
        elif token.markup == "autolink":
            parts.append(word(next(t for t in tokens if t.nesting < 0).meta["source"]))
        elif token.tag == "a":
            parts.append(Inline(kind, meta.get("tail", "["), "link"))
        elif token.nesting:
            parts.append(Inline(kind, token.markup, token.tag))
        elif token.type == "image":
            parts.append(Inline(Kind.STANDALONE, meta["source"], (meta["label"], meta["tail"])))
        else:
            parts.append(word(meta["source"]))
    return parts


def _address_or_brace(text: str) -> Inline:
    return Inline(Kind.STANDALONE if text in "{}" else Kind.WORD, text)


def _extended(found: re.Match[str]) -> list[Part]:
    text = found[0]
    if found.lastgroup == "script":
        return [Inline(Kind.OPEN, text[0], "sub"), text[1:-1], Inline(Kind.CLOSE, text[0], "sub")]
    kinds = {"emoji": Kind.WORD, "opens": Kind.OPEN, "closes": Kind.CLOSE}
    return [Inline(kinds.get(found.lastgroup or "", Kind.STANDALONE), text, text)]


def _add_code(parts: list[Part], code: regex.Match, closed: set[str]) -> None:
    text, last = code[0], parts[-1] if parts else ""
    match code.lastgroup:
        case "attributes" if isinstance(last, Inline) and last.kind is not Kind.BREAK:
            is_image = isinstance(last.name, tuple)  # they belong to what they touch
            name = (last.name[0], last.name[1] + text) if is_image else last.name
            parts[-1] = last._replace(raw=last.raw + text, name=name)
        case "attributes" | "statement":
            parts += inlines_of(text, Kind.BREAK)
        case "template":
            parts += inlines_of(text, kind_of(text))
        case "span" if role := _ROLE.fullmatch(text):
            parts.append(Inline(Kind.OPEN, role["start"], "role"))
            parts += filter(None, split(role["words"], _ARROW, partial(Inline, Kind.STANDALONE)))
            parts.append(Inline(Kind.CLOSE, role["end"], "role"))
        case "tag":
            parts += _tag(text)
        case "shortcode":
            closes, name = SHORTCODE_NAME.match(text).groups()
            kind = Kind.CLOSE if closes else Kind.OPEN if name in closed else Kind.WORD
            parts.append(Inline(kind, text, f"{{{name}"))
        case group:
            parts.append(Inline(Kind.STANDALONE if group == "comment" else Kind.WORD, text))


def _tag(markup: str) -> list[Inline]:
    name = found[1] if (found := _TAG_NAME.match(markup)) else ""
    if name in BLOCKS:
        return inlines_of(markup, Kind.BREAK)
    if name[:1].isupper() and not name.isupper():  # a component, which <Link> is and <LINK> is not
        kind = Kind.CLOSE if markup[1] == "/" else Kind.WORD if markup[-2] == "/" else Kind.OPEN
        return [Inline(kind, markup, name)]
    return [tag_inline(markup)._replace(name=UNSEEN) if name == "wbr" else tag_inline(markup)]


def _in_sentences(parts: list[Part]) -> Iterator[Part]:
    """Components or shortcodes that follow each other, such as tabs, each hold their own text."""

    def is_holder(part: Part, kind: Kind) -> bool:
        is_pair = isinstance(part, Inline) and part.kind is kind
        return is_pair and bool(re.match(r"[A-Z{]", str(part.name)))  # type: ignore[union-attr]

    last: Part = ""
    for part in parts:
        yield from _END * (is_holder(last, Kind.CLOSE) and is_holder(part, Kind.OPEN))
        yield part
        last = last if isinstance(part, str) and part.isspace() else part


def escaped(text: str) -> str:
    # An underscore inside a word is no emphasis.
    return re.sub(r"[\\`*\[\]~${]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)", r"\\\g<0>", text).replace(
        "<", "&lt;"
    )
