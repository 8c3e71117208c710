"""HTML pages and fragments. A segment is the text between two tags of blocks, or an attribute."""

import re
from bisect import bisect_left
from collections import Counter
from html import escape, unescape
from operator import itemgetter
from typing import NamedTuple

import regex

from mtrans.formats.document import Document, Edit, File, Spans, Text, spliced
from mtrans.formats.front_matter import FRONT_MATTER, fields_of
from mtrans.formats.html_tags import (
    BLOCKS,
    CODE,
    ENDED_BY,
    TABLE_LEVELS,
    Tag,
    TagReader,
    without_code,
)
from mtrans.formats.html_text import escaped, parts_of
from mtrans.formats.template_texts import texts_in
from mtrans.languages import is_right_to_left, is_same
from mtrans.segments.fragment import Inline, Kind, Part
from mtrans.segments.page_text import PageText
from mtrans.segments.segment import LETTER_OR_QUANTITY, Segment, out_of_reach
from mtrans.segments.template_code import FLAGS, IN_HTML

_TEXT_ATTRIBUTES = {"alt", "aria-description", "aria-label", "label", "placeholder", "title"}
_TEXT_PROPERTIES = {"caption", "description", "subtitle", "summary"}  # of components
TEXT_ATTRIBUTE = re.compile(rf"\s(?:{'|'.join(sorted(_TEXT_ATTRIBUTES | _TEXT_PROPERTIES))})=")
_DESCRIPTIONS = re.compile(r"(og:|twitter:)?(description|title)|keywords", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([^\s"'/<=>]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")
# An element, or an attribute of one, that is a template's branch: <c:when>, <span v-else>.
_BRANCH = re.compile(r"(?:\w+:|[vx]-|\*?ng-?)(?:if|else(?:-if)?|unless|when|otherwise|show|for\w*)")
TEMPLATE = regex.compile(IN_HTML, FLAGS)
_SHOWN_CODE = ("pre", "code", "kbd", "samp")
_HOLDERS = {  # they are no part of a sentence, but hold words
    "svg": "a drawing, and may have been placed word by word",
    "textarea": "a form's field, and is submitted with it",
}
_LABELS = ("desc", "text", "title")  # of a drawing
_SPACES = re.compile(r"[ \t\n\r\f]+")
_HEADING = re.compile("h[1-6]")
_NOT_SHOWN = ("base", "head", "link", "meta", "script", "style", "title")
_CHARSET = re.compile(rb"<meta\s[^<>]*charset\s*=\s*[\"']?(?!utf-16)([\w-]+)", re.IGNORECASE)


def read(file: File) -> Document:
    declared = _CHARSET.search(file.content[:2048])
    text = Text(file, declared and declared[1].decode())
    front = FRONT_MATTER.match(text.content)
    fields = fields_of(text, front) if front else []
    page = Page(text, file, front.end() if front else 0, len(text.content), TEMPLATE)
    if page.unfinished is not None:
        text.refuse(page.unfinished, "a tag, comment or script that starts here never ends")

    def edits() -> list[Edit]:
        return [field.edit() for field in fields if field.segment.is_changed] + page.edits()

    def write() -> bytes:
        return text.edited(edits(), "xmlcharrefreplace")

    others = [*(field.segment for field in fields), *texts_in(page.codes, text, page.start)]
    segments = [segment for segment in others if segment.lines]
    spans = Spans(text, [field[:3] for field in fields] + page.spans, edits)
    return Document(segments + page.segments, write, skipped=page.skipped, spans=spans)


class _Element(NamedTuple):
    name: str
    is_translated: bool
    is_branch: bool = False
    inside: str = ""  # one of `_HOLDERS`, unless that is not to be translated
    opened: Tag | None = None


class Page:
    """The segments of `text.content[start:end]`, and the edits that put their translations in."""

    def __init__(
        self, text: Text, file: File, start: int, end: int, code: regex.Pattern, turns: bool = True
    ) -> None:
        """With `turns`, it is set to run the way of the target's script."""
        self.segments: list[Segment] = []
        self.skipped = 0
        self.headings: list[tuple[int, int, str]] = []  # the contents of those with no id
        self._text, self._file, self.start = text, file, start
        self._runs: list[tuple[int, int, Segment]] = []
        self._attributes: list[tuple[int, int, Segment]] = []
        self._labels: list[tuple[int, int, Segment]] = []
        self._values_sent: list[tuple[int, Segment]] = []  # by options that have only their text
        self._languages: list[Edit] = []  # and directions
        self._open = [_Element("", True)]
        self._open_names: Counter[str] = Counter()
        self._html = text.content[start:end]
        self.codes = list(code.finditer(self._html))
        self._masked = without_code(self._html, self.codes)
        sides = ["rtl" if is_right_to_left(language) else "ltr" for language in file.direction[:2]]
        self._turns = sides if turns and sides[0] != sides[1] else None
        self._is_document = False
        reader = TagReader(text, start, self._masked)
        self.unfinished = reader.unfinished
        run: list[Tag] = []
        for tag in reader.tags:
            outer = self._open[-1]
            _, is_translated, is_branch, inside, opened = self._enter(tag)
            if inside and opened and self._is_words(tag):
                self._add_label(tag, opened, inside)
            if is_branch or (
                tag.name in BLOCKS and (is_translated or not self._in_inline_word(run))
            ):
                self._add_run(run, outer.opened)
                run = []
            elif is_translated:
                run.append(tag)
            elif run and run[-1].kind is Kind.WORD:
                run[-1] = run[-1]._replace(end=tag.end)
            else:
                run.append(tag._replace(kind=Kind.WORD))
        self._add_run(run, self._open[-1].opened)
        self.spans = self._runs + self._attributes + self._labels

    def _in_inline_word(self, run: list[Tag]) -> bool:
        """As the <title> of an <svg> is, which does not end the sentence around that."""
        return bool(run) and run[-1].name == "svg" and self._open_names["svg"] > 0

    def _enter(self, tag: Tag) -> _Element:
        """Keeps track of the open elements, and gives the one that the tag or text belongs to."""
        element = self._open[-1]._replace(is_branch=False)
        if tag.kind is Kind.CLOSE:
            while self._open_names[tag.name] and (element := self._close()).name != tag.name:
                pass
            opened = element.opened if element.name == tag.name else None
            if opened and _HEADING.fullmatch(tag.name) and "id" not in (opened.attributes or ()):
                self.headings.append((opened.end, tag.start, tag.name))
        if tag.attributes is None:
            return element
        while self._is_ended_by(tag.name):
            self._close()
        wish = self._wish(tag.name, tag.attributes)
        if is_translated := self._open[-1].is_translated if wish is None else wish:
            self._add_attributes(tag, tag.attributes)
        inside = self._open[-1].inside if wish is None and tag.name not in CODE else ""
        inside = tag.name if is_translated and tag.name in _HOLDERS else inside
        is_translated = is_translated and tag.name not in CODE
        if self._turns:
            self._set_direction(tag, is_translated, *self._turns)
        is_branch = any(map(_BRANCH.fullmatch, [tag.name, *tag.attributes]))
        element = _Element(tag.name, is_translated, is_branch, inside * (not is_translated), tag)
        if tag.kind is Kind.OPEN:
            self._open.append(element)
            self._open_names[tag.name] += 1
        return element

    def _is_ended_by(self, name: str) -> bool:
        inmost, level = self._open[-1].name, TABLE_LEVELS.get(name, 0)
        if level and name != "table" and (inmost in TABLE_LEVELS or self._open_names["table"]):
            return TABLE_LEVELS.get(inmost, 0) <= level
        return name in ENDED_BY.get(inmost, ())

    def _close(self) -> _Element:
        self._open_names[self._open[-1].name] -= 1
        return self._open.pop()

    def _set_direction(self, tag: Tag, is_translated: bool, old: str, new: str) -> None:
        """The outermost elements run the target's way, but code and what stays do not."""
        is_code = tag.name in _SHOWN_CODE
        is_outermost = len(self._open) == 1 and not self._is_document
        self._is_document |= tag.name == "html"
        if stated := [span for name, *span in self._values(tag) if name == "dir"]:
            start, end = stated[0]
            if is_translated and self._text.content[start:end].strip("\"'").lower() == old:
                self._languages.append((start, end, f'"{new}"'))
            return
        if is_translated:
            is_wanted = is_outermost and tag.name not in _NOT_SHOWN and tag.kind is Kind.OPEN
        else:
            is_block = tag.name in BLOCKS and tag.name not in _NOT_SHOWN and not is_outermost
            is_wanted = self._open[-1].is_translated and (new == "rtl" if is_code else is_block)
        place = tag.start + len(f"<{tag.name}")
        if is_wanted and self._text.content[tag.start + 1 : place].lower() == tag.name:
            self._languages.append((place, place, f' dir="{new if is_translated else old}"'))

    def _values(self, tag: Tag) -> list[tuple[str, int, int]]:
        """Each attribute's name, and where its value is, with any quotation marks."""
        found = _ATTRIBUTE.finditer(self._masked, tag.start - self.start, tag.end - self.start)
        return [
            (f[1].lower(), f.start(2) + self.start, f.end(2) + self.start) for f in found if f[2]
        ]

    def _wish(self, name: str, attributes: dict[str, str | None]) -> bool | None:
        """Whether it asks to be translated. With None, it is as the element around it."""
        wish = (attributes.get("translate", "inherit") or "yes").lower()
        language = attributes.get("lang") if name not in ("html", "body") else None
        is_stated = language and language.strip("x ")  # and not the mask of a template's value
        is_foreign = language and is_stated and not is_same(language, self._file.direction.source)
        if wish == "no" or is_foreign or "notranslate" in (attributes.get("class") or "").split():
            self.skipped += 1
            return False
        return wish == "yes" or None

    def _add_attributes(self, tag: Tag, attributes: dict[str, str | None]) -> None:
        wanted = _TEXT_ATTRIBUTES | {"lang", "xml:lang"}
        if self._text.content[tag.start + 1].isupper() and tag.name not in BLOCKS:
            wanted |= _TEXT_PROPERTIES
        if tag.name == "meta":
            about = attributes.get("name") or attributes.get("property") or ""
            wanted |= {"content"} if _DESCRIPTIONS.fullmatch(about) else set()
        elif attributes.get("type") in ("button", "reset", "submit") and "name" not in attributes:
            wanted |= {"value"}  # with a name, a program receives it
        if wanted.isdisjoint(attributes):
            return
        for name, start, end in self._values(tag):
            if name not in wanted:
                continue
            if not name.endswith("lang"):
                quotes = self._text.content[start] in "\"'"
                parts = self._words(start + quotes, end - quotes, in_attribute=True)
                self._add(self._attributes, start, end, parts)
            elif not self._codes_in(start, end):
                self._languages.append((start, end, f'"{escape(self._file.direction.target)}"'))

    def _add_label(self, words: Tag, opened: Tag, holder: str) -> None:
        """Only one that is all of its element is sure to be a whole text."""
        is_whole = opened.end == words.start and self._text.content.startswith("</", words.end)
        parts = self._words(words.start, words.end)
        if is_whole and opened.name in _LABELS:
            self._add(self._labels, words.start, words.end, parts)
            return
        text = "".join(part for part in parts if isinstance(part, str))
        left = out_of_reach(text, self._text.place(words.start), _HOLDERS[holder])
        self.segments += [left] * bool(left.lines)

    def _keep_value(self, option: Tag, segment: Segment) -> None:
        """An option with no value submits its text, so that becomes its value."""
        if any("value" in name for name in option.attributes or ()):  # also :value and [ngValue]
            return
        if segment.source.inlines:
            segment.refuse("its option has no value, and so submits its text")
        self._values_sent.append((option.end - 1, segment))

    def _add_run(self, run: list[Tag], opened: Tag | None) -> None:
        if not any(map(self._is_words, run)):
            return
        for tags in self._links(run):
            parts: list[Part] = []
            for tag in tags:
                if tag.kind is None:
                    parts += self._words(tag.start, tag.end)
                else:
                    kind = Kind.BREAK if tag.name == "br" else tag.kind
                    parts.append(Inline(kind, tag[:2], tag.name))
            segment = self._add(self._runs, tags[0].start, tags[-1].end, parts)
            segment.block = opened.name if opened else ""
            if opened and opened.name == "option":
                self._keep_value(opened, segment)

    def _links(self, run: list[Tag]) -> list[list[Tag]]:
        """Links with no words between them are a menu, not a sentence."""
        groups: list[list[Tag]] = [[]]
        in_link = False
        for tag in run:
            if tag.name == "a":
                in_link = tag.kind is Kind.OPEN
                groups += [[]] if in_link and groups[-1] else []
            elif not in_link and self._is_words(tag):
                return [run]
            groups[-1].append(tag)
        return groups

    def _is_words(self, tag: Tag) -> bool:
        start, end = tag.start - self.start, tag.end - self.start
        return tag.kind is None and bool(
            LETTER_OR_QUANTITY.search(unescape(self._masked[start:end]))
        )

    def _codes_in(self, start: int, end: int) -> list[regex.Match]:
        first, last = (
            bisect_left(self.codes, place - self.start, key=regex.Match.start)
            for place in (start, end)
        )
        return self.codes[first:last]

    def _words(self, start: int, end: int, in_attribute: bool = False) -> list[Part]:
        span = start - self.start, end - self.start
        return list(parts_of(self._html, *span, self._codes_in(start, end), in_attribute))

    def _add(self, found: list, start: int, end: int, parts: list[Part]) -> Segment:
        if (segment := PageText(parts, self._text.place(start))).lines:
            found.append((start, end, segment))
            self.segments.append(segment)
        return segment

    def versions(self, start: int, end: int) -> tuple[str, str]:
        """A part of the page, before and after its texts are translated."""
        first, last = (bisect_left(self._runs, at, key=itemgetter(0)) for at in (start, end))
        edits = [
            (a, b, self._written(run, [], quote=False)) for a, b, run in self._runs[first:last]
        ]
        return self._text.content[start:end], spliced(self._text.content, edits, start, end)

    def edits(self) -> list[Edit]:
        in_tags = [
            (start, end, self._written(segment, [], quote=False))
            for start, end, segment in self._labels
            if segment.is_changed
        ]
        for place, segment in self._values_sent:
            if segment.is_changed:
                value = _SPACES.sub(" ", segment.source.text).strip(" ")
                in_tags.append((place, place, f' value="{escaped(value, in_attribute=True)}"'))
        for start, end, segment in self._attributes:
            if segment.is_changed:
                quote = "'" if self._text.content[start] == "'" else '"'
                in_tags.append((start, end, quote + self._written(segment, [], quote=True) + quote))
        if any(segment.is_changed for segment in self.segments):
            in_tags = sorted(in_tags + self._languages)
        return in_tags + [
            (start, end, self._written(segment, in_tags, quote=False))
            for start, end, segment in self._runs
            if segment.is_changed
        ]

    def _written(self, segment: Segment, in_tags: list[Edit], quote: bool) -> str:
        def written(part: Part) -> str:
            if isinstance(part, str):
                return escaped(part, quote)
            if isinstance(part.raw, str):
                return part.raw
            start, end = part.raw
            inside = in_tags[bisect_left(in_tags, (start,)) : bisect_left(in_tags, (end,))]
            return spliced(self._text.content, inside, start, end)

        return "".join(map(written, segment.parts()))
