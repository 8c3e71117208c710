"""Texts that a page's reader sees, but that stand in its code. They stay, and are counted."""

import re
from collections.abc import Iterator

from mtrans.segments.segment import Segment, out_of_reach

_LINK_TITLE = re.compile(r"""\A(?:!\[.*)?\]\([^\s()]+ +["'](.+)["']\)""", re.DOTALL)
_TEMPLATE = re.compile(r"\{\{[<%]|\{%")
_ARGUMENT = re.compile(r'\s(?:alt|caption|description|header|label|summary|text|title)="([^"]+)"')


def texts_left(holder: Segment) -> Iterator[Segment]:
    for inline in holder.source.inlines.values():
        markup = inline.raw or ""
        if title := _LINK_TITLE.match(markup):
            yield out_of_reach(title[1], holder.place, "a link's title")
        elif _TEMPLATE.match(markup):
            for value in _ARGUMENT.findall(markup.partition("}")[0]):
                yield out_of_reach(value, holder.place, "a template's argument")


def title_left(fence: str, place: str) -> Iterator[Segment]:
    """Given what follows the backticks that open a block of code."""
    return (out_of_reach(title, place, "code's title") for title in _ARGUMENT.findall(f" {fence}"))
