"""The titles of links and of blocks of code. They stay, and are counted."""

import re
from collections.abc import Iterator

from mtrans.formats.template_texts import arguments_in
from mtrans.segments.segment import Segment, out_of_reach

_LINK_TITLE = re.compile(r"""\A(?:!\[.*)?\]\([^\s()]+ +["'](.+)["']\)""", re.DOTALL)


def texts_left(holder: Segment) -> Iterator[Segment]:
    for inline in holder.source.inlines.values():
        if title := _LINK_TITLE.match(inline.raw or ""):
            yield out_of_reach(title[1], holder.place, "a link's title")


def title_left(fence: str, place: str) -> Iterator[Segment]:
    """Given what follows the backticks that open a block of code."""
    return (out_of_reach(title, place, "code's title") for title in arguments_in(fence))
