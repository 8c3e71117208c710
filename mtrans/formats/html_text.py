"""The text of an element or attribute as parts, with its entities read and its code kept."""

import re
from collections.abc import Iterable, Iterator
from html import escape, unescape
from html.entities import html5

import regex

from mtrans.segments.fragment import Inline, Kind, Part, split, word
from mtrans.segments.template_code import inlines_of, kind_of

# A template engine reads these as they are written, so they stay as they are written.
_SIGN = re.compile(r"[{}]|&(?:#0*(?:12[35]|64|36)|#x0*7[bd]|[lr](?:brace|cub)|commat);", re.I)
_QUERY = re.compile(r"(?<!\S)[^\s&]{0,500}&(?:amp;)?\w{1,50}=\S*")
_ENTITY = re.compile(r"&(#?\w+;?)(=?)")


def parts_of(
    html: str, start: int, end: int, codes: Iterable[regex.Match], in_attribute: bool
) -> Iterator[Part]:
    """Of `html[start:end]`, in which the codes are."""
    for code in codes:
        yield from _prose(html[start : code.start()], in_attribute)
        yield from inlines_of(code[0], kind_of(code[0]))
        start = code.end()
    yield from _prose(html[start:end], in_attribute)


def _prose(html: str, in_attribute: bool) -> Iterator[Part]:
    plain = _attribute_text if in_attribute else unescape
    for part in split(html, _QUERY, word) if "=" in html else [html]:
        yield from split(part, _SIGN, _sign, plain) if isinstance(part, str) else [part]


def _sign(markup: str) -> Inline:
    return Inline(Kind.STANDALONE, markup)


def _attribute_text(value: str) -> str:
    """Here a browser reads only whole names, and one without its `;` only if no `=` follows."""

    def read(found: re.Match[str]) -> str:
        name = found[1]
        is_entity = name[0] == "#" or (name in html5 and (name[-1] == ";" or not found[2]))
        return unescape(found[0]) if is_entity else found[0]

    return _ENTITY.sub(read, value)


def escaped(text: str, in_attribute: bool) -> str:
    """A template engine would run what starts with a brace."""
    return escape(text, in_attribute).replace("{", "&#123;")
