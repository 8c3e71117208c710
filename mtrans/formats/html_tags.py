"""HTML as a list of tags and texts with their positions, and what kinds of element there are."""

import re
from collections.abc import Sequence
from html.parser import HTMLParser
from itertools import accumulate
from typing import NamedTuple

import regex

from mtrans.formats.document import Text
from mtrans.segments.fragment import Kind
from mtrans.segments.grammar import VOID_TAGS
from mtrans.segments.template_code import kind_of, masked


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


BLOCKS = _names(
    "address article aside audio base blockquote body button canvas caption center col colgroup "
    "datalist dd details dialog dir div dl dt fieldset figcaption figure footer form frame "
    "frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html iframe label legend li link main menu "
    "meta nav noframes noscript object ol optgroup option p pre rt script search section select "
    "style summary table tbody td template textarea tfoot th thead title tr ul video xmp"
)
CODE = _names("code kbd math pre samp script style svg textarea tt var xmp")
ENDED_BY = {  # elements whose end tag may be left out
    "p": BLOCKS - _names("audio button canvas iframe label object script select textarea video"),
    **{name: _names(f"{name} optgroup") for name in ("li", "option", "optgroup")},
    **dict.fromkeys(("rt", "rp"), _names("rt rp")),
    **dict.fromkeys(("dt", "dd"), _names("dt dd")),
    "head": _names("body"),
}
# The parts of a table, by how far out they are. One ends all that is open up to a part further out.
TABLE_LEVELS = {
    **dict.fromkeys(("td", "th"), 1),
    "tr": 2,
    **dict.fromkeys(("caption", "colgroup", "tbody", "tfoot", "thead"), 3),
    "table": 4,
}
_LAST_IN_NAME = re.compile(r"</?[a-zA-Z][\w-]*\Z")


class Tag(NamedTuple):
    start: int
    end: int
    name: str  # nothing for text, and "!" for a comment or the like
    kind: Kind | None = None
    attributes: dict[str, str | None] | None = None


def without_code(html: str, codes: Sequence[regex.Match]) -> str:
    """A value is letters, as it may be a tag's name or an attribute's value. The rest is spaces."""

    def mask(code: regex.Match) -> str:
        ends_name = _LAST_IN_NAME.search(html, max(0, code.start() - 20), code.start())
        return ("x" if kind_of(code[0]) is Kind.WORD and not ends_name else " ") * len(code[0])

    return masked(html, codes, mask)


class TagReader(HTMLParser):
    """The standard library's parser, asked only what starts where."""

    CDATA_CONTENT_ELEMENTS = ("script", "style", "textarea", "xmp")  # type: ignore[misc]

    def __init__(self, text: Text, offset: int, html: str) -> None:
        super().__init__()
        self._text = text
        self._block = offset  # where the last one started or ended
        self._length = self._apart = 0  # of its words; open elements whose words are not its own
        lengths = (len(line) + 1 for line in html.split("\n"))
        self._line_starts = list(accumulate(lengths, initial=offset))
        self.tags: list[Tag] = []
        self.feed(html)
        self.unfinished = None
        if self.cdata_elem:
            self.unfinished = next(tag.start for tag in reversed(self.tags) if tag.name)
        elif len(self.rawdata) > 1 and self.rawdata.startswith("<"):
            self.unfinished = self._position()
        if self.unfinished is None:
            self.handle_data(self.rawdata)
        else:
            self.handle_comment(self.rawdata)
        self.tags[-1] = self.tags[-1]._replace(end=offset + len(html))

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def _add(self, name: str, kind: Kind | None = None, attributes: dict | None = None) -> None:
        start = self._position()
        if name in BLOCKS:
            self._block, self._length = start, 0
        if name in CODE or name == "a":
            self._apart = max(0, self._apart + (kind is Kind.OPEN) - (kind is Kind.CLOSE))
        if self.tags and not name and not self.tags[-1].name:
            return
        if self.tags:
            self.tags[-1] = self.tags[-1]._replace(end=start)
        self.tags.append(Tag(start, start, name, kind, attributes))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add(tag, Kind.STANDALONE if tag in VOID_TAGS else Kind.OPEN, dict(attrs))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add(tag, Kind.STANDALONE, dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        self._add(tag, Kind.CLOSE)

    def handle_data(self, data: str) -> None:
        self._length += 0 if self._apart else len(data.strip())
        self._text.check_length(self._length, self._block)
        self._add("")

    def handle_comment(self, data: str) -> None:
        self._add("!", Kind.STANDALONE)

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        return self.parse_bogus_comment(i)  # as browsers read <![…]>; the library would raise
