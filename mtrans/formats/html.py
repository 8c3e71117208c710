"""HTML pages and fragments. A segment is the text between two tags of blocks, or an attribute."""

import re
from bisect import bisect_left
from collections import Counter
from html import escape, unescape

from mtrans.formats.document import Document, Edit, File, Text, spliced
from mtrans.formats.html_tags import BLOCKS, CODE, ENDED_BY, Tag, TagReader
from mtrans.languages import is_same
from mtrans.segments.fragment import Inline, Kind, Part, split, word
from mtrans.segments.grammar import TEMPLATE
from mtrans.segments.segment import Segment

_TEXT_ATTRIBUTES = {"alt", "aria-description", "aria-label", "label", "placeholder", "title"}
_DESCRIPTIONS = re.compile(r"(og:|twitter:)?(description|title)|keywords", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([^\s"'/<=>]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")
_CHARSET = re.compile(rb"<meta\s[^<>]*charset\s*=\s*[\"']?(?!utf-16)([\w-]+)", re.IGNORECASE)


def read(file: File) -> Document:
    declared = _CHARSET.search(file.content[:2048])
    text = Text(file, declared and declared[1].decode())
    page = Page(text, file, 0, len(text.content))
    if page.unfinished is not None:
        text.refuse(page.unfinished, "a tag, comment or script that starts here never ends")
    return Document(
        page.segments, lambda: text.edited(page.edits(), "xmlcharrefreplace"), skipped=page.skipped
    )


class Page:
    """The segments of `text.content[start:end]`, and the edits that put their translations in."""

    def __init__(self, text: Text, file: File, start: int, end: int) -> None:
        self.segments: list[Segment] = []
        self.skipped = 0
        self._text, self._file = text, file
        self._runs: list[tuple[int, int, Segment]] = []
        self._attributes: list[tuple[int, int, Segment]] = []
        self._languages: list[Edit] = []
        self._open: list[tuple[str, bool]] = [("", True)]  # each element, and if it is translated
        self._open_names: Counter[str] = Counter()
        reader = TagReader(text, start, end)
        self.unfinished = reader.unfinished
        run: list[Tag] = []
        for tag in reader.tags:
            is_translated = self._enter(tag)
            if tag.name in BLOCKS and (is_translated or not self._in_inline_word(run)):
                self._add_run(run)
                run = []
            elif is_translated:
                run.append(tag)
            elif run and run[-1].kind is Kind.WORD:
                run[-1] = run[-1]._replace(end=tag.end)
            else:
                run.append(tag._replace(kind=Kind.WORD))
        self._add_run(run)

    def _in_inline_word(self, run: list[Tag]) -> bool:
        """As the <title> of an <svg> is, which does not end the sentence around that."""
        return bool(run) and run[-1].name == "svg" and self._open_names["svg"] > 0

    def _enter(self, tag: Tag) -> bool:
        """Keeps track of the open elements, and says whether the tag or text is translated."""
        if tag.kind is Kind.CLOSE:
            is_translated = self._open[-1][1]
            while self._open_names[tag.name] and (closed := self._close()):
                is_translated = closed[1]
                if closed[0] == tag.name:
                    break
            return is_translated
        if tag.attributes is None:
            return self._open[-1][1]
        while tag.name in ENDED_BY.get(self._open[-1][0], ()):
            self._close()
        is_translated = self._is_translated(tag.name, tag.attributes)
        if is_translated:
            self._add_attributes(tag, tag.attributes)
        is_translated = is_translated and tag.name not in CODE
        if tag.kind is Kind.OPEN:
            self._open.append((tag.name, is_translated))
            self._open_names[tag.name] += 1
        return is_translated

    def _close(self) -> tuple[str, bool]:
        self._open_names[self._open[-1][0]] -= 1
        return self._open.pop()

    def _is_translated(self, name: str, attributes: dict[str, str | None]) -> bool:
        wish = (attributes.get("translate", "inherit") or "yes").lower()
        language = attributes.get("lang") if name not in ("html", "body") else None
        is_foreign = language and not is_same(language, self._file.direction.source)
        if wish == "no" or is_foreign or "notranslate" in (attributes.get("class") or "").split():
            self.skipped += 1
            return False
        return wish == "yes" or self._open[-1][1]

    def _add_attributes(self, tag: Tag, attributes: dict[str, str | None]) -> None:
        wanted = _TEXT_ATTRIBUTES | {"lang", "xml:lang"}
        if tag.name == "meta":
            about = attributes.get("name") or attributes.get("property") or ""
            wanted |= {"content"} if _DESCRIPTIONS.fullmatch(about) else set()
        elif attributes.get("type") in ("button", "reset", "submit") and "name" not in attributes:
            wanted |= {"value"}  # with a name, a program receives it
        if wanted.isdisjoint(attributes):
            return
        for found in _ATTRIBUTE.finditer(self._text.content, tag.start, tag.end):
            name, value = found[1].lower(), found[2] or ""
            if name.endswith("lang") and name in wanted and value:
                self._languages.append((*found.span(2), f'"{escape(self._file.direction.target)}"'))
            elif name in wanted and value:
                start, end = found.span(2)
                quotes = value[0] in "\"'"
                parts = self._words(start + quotes, end - quotes)
                self._add(self._attributes, start, end, parts)

    def _add_run(self, run: list[Tag]) -> None:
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
            self._add(self._runs, tags[0].start, tags[-1].end, parts)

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
        text = self._text.content[tag.start : tag.end] if tag.kind is None else ""
        return any(map(str.isalpha, unescape(text)))

    def _words(self, start: int, end: int) -> list[Part]:
        return list(split(self._text.content[start:end], TEMPLATE, word, unescape))

    def _add(self, found: list, start: int, end: int, parts: list[Part]) -> None:
        if (segment := Segment(parts, self._text.place(start))).lines:
            found.append((start, end, segment))
            self.segments.append(segment)

    def edits(self) -> list[Edit]:
        in_tags = []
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
            if isinstance(part, str):  # a template engine would run {{ and {%
                return re.sub(r"\{(?=[{%])", "&#123;", escape(part, quote))
            if isinstance(part.raw, str):
                return part.raw
            start, end = part.raw
            inside = in_tags[bisect_left(in_tags, (start,)) : bisect_left(in_tags, (end,))]
            return spliced(self._text.content, inside, start, end)

        return "".join(map(written, segment.parts()))
