"""What a format is given, and what it gives back."""

import codecs
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, NoReturn

import regex
import webencodings

from mtrans.errors import UserError
from mtrans.files import open_bytes
from mtrans.languages import Direction, is_same
from mtrans.lines import MAX_LINE_CHARACTERS, NAME_IT, find_encoding
from mtrans.segments import grammar, skeleton
from mtrans.segments.segment import ANY_WORD, Label, Segment, check_length

MAX_BYTES = 200_000_000
LINE_END = re.compile(r"\r\n?|\n")
Edit = tuple[int, int, str]  # where it starts and ends in the original, and the new text
_PHRASE = regex.compile(r"\p{L},? \p{Ll}{2}|\p{L} \p{L}+ \p{L}|\p{Lo}{4}")
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class File(NamedTuple):
    name: str
    content: bytes
    direction: Direction  # of the translation
    encoding: str = "utf-8"
    columns: Sequence[str] = ()
    existing: "File | None" = None  # a catalogue that the translation is merged into
    path: Path | None = None  # if it was read from one
    output: Path | None = None  # where its translation goes, if that may be merged
    outdated: Container[str] = ()  # the keys whose translation in `existing` gives way to a new one
    is_known: bool = False  # that `existing` is in the target language

    def read(self, path: Path | None) -> "File":
        """Another, with these settings. For None, it is standard input."""
        with open_bytes(path) as file:
            name, content = str(path or "standard input"), file.read(MAX_BYTES + 1)
        return self._replace(name=name, content=content, path=path).checked()

    def checked(self) -> "File":
        if len(self.content) > MAX_BYTES:
            raise UserError(f"{self.name}: a document may be at most {MAX_BYTES // 10**6} MB.")
        return self

    def check_languages(self, source: str | None, target: str | None) -> None:
        """Those that the file states, so that no French catalogue is filled with German."""
        sides = zip((source, target), self.direction[:2], ("from", "into"), strict=True)
        for stated, own, side in sides:
            if stated and not is_same(stated, own):
                raise UserError(
                    f"{self.name}: it is to be translated {side} {stated}, but the model "
                    f"translates {self.direction}."
                )


class Unapproved(NamedTuple):
    """A translation that a catalogue has already, and that may be a model's."""

    place: str
    source: str
    translation: str
    is_marked: bool = True  # for review, which JSON has no way to say

    @property
    def is_copy(self) -> bool:
        return is_copy(self.source, self.translation, self.is_marked)


def is_copy(source: str, translation: str, is_marked: bool) -> bool:
    """Where there is no mark, a name or a word may well be someone's translation of itself."""
    words = ANY_WORD if is_marked else _PHRASE
    if source != translation or skeleton.DATE.fullmatch(source):
        return False
    return bool(words.search(grammar.FIXED.sub("", source)))


class Finished(NamedTuple):
    """A translation that the memory may use."""

    source: str
    target: str
    label: Label = Label()


class Keyed(NamedTuple):
    """A message that has a name. Each form that a plural has in the target language is one."""

    key: str  # such as menu.open, and the same in every language
    place: str
    source: str  # as its program reads it, without the file's escapes
    existing: str | None  # what `File.existing` has for it, even if that is outdated
    segments: Sequence[Segment] = ()  # none, if the existing translation is kept


class Spans(NamedTuple):
    """Where a text file's segments stand, so that a part of it can be written alone."""

    text: "Text"
    segments: Sequence[tuple[int, int, Segment]]  # one may lie in another, or have several spans
    edits: Callable[[], Iterable[Edit]]
    # An earlier translation, for the span that starts at a position.
    refitted: Callable[[int, str], str] = lambda start, translation: translation


class Document(NamedTuple):
    segments: list[Segment]
    write: Callable[[], bytes]  # the file again, with the translations that the segments have now
    kept: int = 0  # translations that the file had already
    skipped: int = 0  # texts that it says are not to be translated
    unapproved: Sequence[Unapproved] = ()  # among those that are kept
    keyed: Sequence[Keyed] = ()  # all of its messages, if they go by keys
    spans: Spans | None = None
    finished: Sequence[Finished] = ()  # where translations have a state; else see `keyed`
    removed: Sequence[str] = ()  # outdated keys in lists, which the source no longer has


class Text:
    """A text file. Translations are written into it by position, so all else keeps its bytes."""

    def __init__(self, file: File, declared_encoding: str | None = None) -> None:
        self.name = file.name
        self._bom = next((bom for bom in _BOMS if file.content.startswith(bom)), b"")
        encoding = known_encoding(declared_encoding) or find_encoding(file.encoding)
        decoder = webencodings.IncrementalDecoder(encoding, errors="strict")
        try:
            self.content: str = decoder.decode(file.content, final=True)
        except UnicodeDecodeError as error:
            line = error.object[: error.start].count(b"\n") + 1
            fix = "Correct the encoding that it declares." if declared_encoding else NAME_IT
            raise UserError(
                f"{self.name}:{line}: not {decoder.encoding.name} text. {fix}"
            ) from None
        self._codec = decoder.encoding.codec_info
        self.line_end = found[0] if (found := LINE_END.search(self.content)) else "\n"
        self._earlier: Callable[[int], int] | None = None  # the line of a position, if rewritten

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(end.end() for end in LINE_END.finditer(self.content))]

    def line_at(self, position: int) -> int:
        if self._earlier:
            return self._earlier(position)
        return bisect_left(self.line_starts, position + 1)

    def place(self, position: int) -> str:
        return f"{self.name}:{self.line_at(position)}"

    def refuse(self, position: int, problem: str) -> NoReturn:
        raise UserError(f"{self.place(position)}: {problem}.")

    def check_length(self, length: int, position: int) -> None:
        if length > MAX_LINE_CHARACTERS:  # to find a place takes time
            check_length(length, self.place(position))

    def rewritten(self, edits: Iterable[Edit]) -> "Text":
        """With edits that do not overlap. Places are still those in the file."""
        edits, shift = sorted(edits), 0
        starts, spans = [0], [(0, 0, 0)]  # each edit's new start; its old start, end and new end
        for start, end, new in edits:
            starts.append(start + shift)
            shift += len(new) - (end - start)
            spans.append((start, end, end + shift))

        def line_at(position: int) -> int:
            start, end, new_end = spans[bisect_right(starts, position) - 1]
            return self.line_at(start if position < new_end else position - new_end + end)

        text = copy(self)
        text.content, text._earlier = spliced(self.content, edits), line_at
        return text

    def edited(self, edits: Iterable[Edit], errors: str = "strict") -> bytes:
        """In the original's encoding; or, if that lacks a letter, in UTF-8 with a BOM to say so."""
        content = spliced(self.content, edits)
        try:
            return self._bom + self._codec.encode(content, errors)[0]
        except UnicodeEncodeError:
            return content.encode("utf-8-sig")


def known_encoding(declared: str | None) -> webencodings.Encoding | None:
    with suppress(UserError):
        return find_encoding(declared) if declared else None
    return None


def spliced(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with the edits made. One that lies inside another is left out."""
    parts = []
    for begins, ends, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if begins >= start:
            parts += [text[start:begins], new]
            start = ends
    return "".join([*parts, text[start:end]])


def spliced_part(content: str, edits: Sequence[Edit], start: int, end: int) -> str:
    """With those of the sorted edits that start in it."""
    inside = edits[bisect_left(edits, (start,)) : bisect_left(edits, (end,))]
    return spliced(content, inside, start, end)
