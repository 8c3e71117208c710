"""Markdown's inline syntax as words and inlines, which hold their markup as it was written."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline

from mtrans.formats.html_tags import CODE
from mtrans.segments.fragment import Inline, Kind, Part, split, word
from mtrans.segments.inlines import tag_inline

Rule = Callable[[StateInline, bool], bool]

# What site generators add: templates, attributes, formulas, wiki links, emoji, roles, footnotes.
_EXTENSION = re.compile(
    r"""\{\{.{0,300}?\}\} | \{%.{0,300}?%\} | \{[\#:.][^{}\n]{1,200}\}
    | \{[\w:-]{1,30}\}`[^`]{1,300}` | \$\$[^$]{1,2000}\$\$ | \$(?!\s)[^$\n`]{1,300}(?<!\s)\$(?!\w)
    | \[\[[^\[\]\n]{1,200}\]\](?![(\[]) | (?<!\w):[a-z][a-z0-9_+-]{1,40}:(?!\w)
    | (?P<note>\[\^[^\s\]]{1,50}\])""",
    re.VERBOSE,
)
_ADDRESS = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)\]'\"])")
_NOT_TRANSLATED = re.compile(r"""translate\s*=\s*["']?no\b|\bnotranslate\b""")


def _extension(state: StateInline, silent: bool) -> bool:
    if silent or not (found := _EXTENSION.match(state.src, state.pos, state.posMax)):
        return False
    state.push("note" if found["note"] else "extension", "", 0).meta["source"] = found[0]
    state.pos = found.end()
    return True


def _noting_source(rule: Rule) -> Rule:
    """The parser says what a link or code span means, but not how it was written."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        is_found = rule(state, silent)
        if is_found and len(state.tokens) > count:
            state.tokens[-1].meta["source"] = source = state.src[start : state.pos]
            if source.startswith(("[", "![")):
                first = state.src.index("[", start)
                last = state.md.helpers.parseLinkLabel(state, first, False)
                label, tail = state.src[first + 1 : last], state.src[last : state.pos]
                # In [label] and [label][], the text also names the address, so that must stay.
                state.tokens[-1].meta["tail"] = f"][{label}]" if tail in ("]", "][]") else tail
        return is_found

    return noting


_PARSER = MarkdownIt("commonmark").enable("strikethrough")
_PARSER.validateLink = lambda url: True  # type: ignore[method-assign]
_PARSER.inline.ruler.before("backticks", "extension", _extension)
_PARSER.inline.ruler.at("backticks", _noting_source(rules_inline.backtick))
_PARSER.inline.ruler.at("link", _noting_source(rules_inline.link))
_PARSER.inline.ruler.at("image", _noting_source(rules_inline.image))
_PARSER.inline.ruler.at("autolink", _noting_source(rules_inline.autolink))


def parts_of(source: str, env: dict[str, Any], escapes: dict[str, str]) -> list[Part]:
    """`escapes` learns how each escaped character was written."""
    return list(_with_code_as_words(_parts(source, env, escapes)))


def _parts(source: str, env: dict[str, Any], escapes: dict[str, str]) -> Iterator[Part]:
    tokens = iter(_PARSER.inline.parse(source, _PARSER, env, []))
    for token in tokens:
        kind = Kind.OPEN if token.nesting > 0 else Kind.CLOSE
        if token.type == "text":
            yield from split(token.content, _ADDRESS, word)
        elif token.type == "text_special":
            escapes[token.content] = token.markup
            yield token.content
        elif token.type == "softbreak":
            yield "\n"
        elif token.type == "hardbreak":
            yield Inline(Kind.BREAK, "\\\n" if "\\\n" in source else "  \n")
        elif token.type == "html_inline":
            yield tag_inline(token.content)
        elif token.markup == "autolink":
            yield Inline(Kind.WORD, next(t for t in tokens if t.nesting < 0).meta["source"])
        elif token.tag == "a":
            yield Inline(kind, token.meta.get("tail", "["), "link")
        elif token.nesting:
            yield Inline(kind, token.markup, token.tag)
        elif token.type == "image":
            yield Inline(Kind.STANDALONE, token.meta["source"], (token.content, token.meta["tail"]))
        else:
            yield Inline(
                Kind.STANDALONE if token.type == "note" else Kind.WORD, token.meta["source"]
            )


def _with_code_as_words(found: Iterator[Part]) -> Iterator[Part]:
    """<kbd>, <code> and translate="no" take all up to their end tag with them."""
    parts, done = list(found), 0
    for start, part in enumerate(parts):
        if start < done:
            continue
        kind, raw, name, _ = word(part) if isinstance(part, str) else part
        if kind is Kind.OPEN and raw[0] == "<" and (name in CODE or _NOT_TRANSLATED.search(raw)):
            ends = (i for i in range(start, len(parts)) if parts[i][::2] == (Kind.CLOSE, name))
            done = next(ends, len(parts) - 1) + 1
            inside = (escaped(p) if isinstance(p, str) else p.raw for p in parts[start:done])
            part = Inline(Kind.WORD, "".join(inside))
        yield part


def escaped(text: str) -> str:
    # An underscore inside a word is no emphasis.
    return re.sub(r"[\\`*\[\]~${]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)", r"\\\g<0>", text).replace(
        "<", "&lt;"
    )
