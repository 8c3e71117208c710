"""Texts that a page's reader sees, but that stand where Markdown is not translated."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from mtrans.formats.document import Text
from mtrans.segments.segment import Segment, out_of_reach

_FIELD = re.compile(r"^(?:title|subtitle|description|summary) *[:=][\s>|-]*(.+)", re.M)
_ADMONITION = re.compile(r'^(?:!!!|\?\?\?\+?|===|:::+)[\w -]*(?:["\[](.+)["\]])?', re.M)
_LINK_TITLE = re.compile(r"""`[^`]*`|\]\([^\s()]{1,2000} +["']([^\n]{1,500}?)["']\)""")


def texts_left(text: Text, front: re.Match[str] | None, tokens: list[Token]) -> Iterator[Segment]:
    for found in _FIELD.finditer(front[0] if front else ""):
        yield out_of_reach(found[1], text.place(found.start()), "the front matter")
    for token, after in zip(tokens, [*tokens[2:], None, None], strict=False):
        if token.type != "inline" or not token.map:
            continue
        place = f"{text.name}:{token.map[0] + 1}"
        for pattern, what in ((_LINK_TITLE, "a link's title"), (_ADMONITION, "a box's title")):
            titles = filter(None, pattern.findall(token.content))
            yield from (out_of_reach(title, place, what) for title in titles)
        if after and after.type == "code_block" and _ADMONITION.match(token.content):
            yield out_of_reach(after.content, place, "an indented box")
