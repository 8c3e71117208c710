"""What is known of one output: digests of its source and of its translation, as lines of text.

    file "guide/a.md" from=en to=de source=… output=… model=… tried=… kept=2 left=0
      MARKUP>MARKUP/2 …=WHOLE/2,TEXT>TEXT:31:ENDS:SKETCH  the blocks up to one with a text
      key "menu.open" TEXT*TEXT                    a message of a catalogue
      pair TEXT TEXT                               a message of one that is its own source
      doubt TEXT "a number is missing"             why a text is in the review
      aside TEXT TEXT "Der Hund pennt."            a correction, its source and that of its place

Before `>` stands the source and after it what the machine wrote. With `*`, a person wrote it;
with `?`, perhaps for another source.
"""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mtrans.translation.review import OUTDATED

_STRING = r'"(?:[^"\\]|\\.)*"'
_SUM = "[a-z2-7]{8}"
_FILE = re.compile(
    rf"file ({_STRING}) from=(\S+) to=(\S+) source=(\w*) output=(\w*) model=(\w*) tried=(\w*) "
    r"kept=(\d{1,9}) left=(\d{1,9})( edited)?(?: replaced=(\w+))?"
)
_BLOCK = re.compile(rf"({_SUM})?(?:([>*])({_SUM})?)?(?:=({_SUM})?)?/(\d{{1,9}})")
_TEXT = re.compile(
    rf"({_SUM})(?:~({_SUM}))?([>*!?])({_SUM})?(?::(\d{{1,9}}):(\w{{6}})(?::(\w+))?)?"
)
_KEY = re.compile(rf"key ({_STRING}) (\S+)")
_PAIR = re.compile(rf"pair ({_SUM}) ({_SUM})")
_DOUBT = re.compile(rf"doubt ({_SUM}) ({_STRING})")
_ASIDE = re.compile(rf"aside ({_SUM}) ({_SUM}|-) ({_STRING})")
_UNSEEN = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def digest(*parts: object) -> str:
    """40 bits. Line ends do not count, since git may change them."""
    data = b"\1".join(
        part if isinstance(part, bytes) else str(part).encode(errors="surrogatepass")
        for part in parts
    )
    found = hashlib.blake2b(data.replace(b"\r\n", b"\n"), digest_size=5)
    return base64.b32encode(found.digest()).decode().lower()


BARE = digest("", "")  # the markup of a block that is all one text


class Trace(NamedTuple):
    """Of one text."""

    source: str
    output: str  # as it was last seen
    is_human: bool = False
    words: str = ""  # of the source, whatever its links and code
    length: int = 0  # of the source, by which it can be aligned when it is gone
    ends: str = ""  # short digests of its start and its end, of which a change leaves one
    is_outdated: bool = False  # a message whose translation was made for `source`, and stays
    sketch: str = ""  # of the output, by which it is known when it has been edited
    is_unsure: bool = False  # only its place among other corrections says that it is for `source`

    def __str__(self) -> str:
        words = f"~{self.words}" * (self.words not in ("", self.source))
        mark = "!" if self.is_outdated else "?" if self.is_unsure else ">*"[self.is_human]
        signs = f":{self.length}:{self.ends}:{self.sketch}".rstrip(":") * bool(self.ends)
        return f"{self.source}{words}{mark}{self.output}{signs}"


class Entry(NamedTuple):
    """Of one block."""

    markup: str  # of the source
    its_markup: str  # of the output
    has_human_markup: bool
    output: str  # all of it. Nothing, if it was split or joined
    line_ends: int  # after it in the source
    texts: tuple[Trace, ...]

    @property
    def source(self) -> str:
        return digest(self.markup, *(text.source for text in self.texts))

    @property
    def is_human(self) -> bool:
        return self.has_human_markup or any(text.is_human for text in self.texts)

    @property
    def is_unsure(self) -> bool:
        return any(text.is_unsure for text in self.texts)

    def doubted(self, is_unsure: bool) -> "Entry":
        texts = (text._replace(is_unsure=text.is_human) for text in self.texts)
        return self._replace(texts=tuple(texts)) if is_unsure else self

    def __str__(self) -> str:
        head = self.markup * (self.markup != BARE)
        if self.has_human_markup or self.its_markup != self.markup:
            head += ">*"[self.has_human_markup] + self.its_markup
        whole = f"={self.output}" * (self.output != _implied(self.its_markup, self.texts))
        return ",".join([f"{head}{whole}/{self.line_ends}", *map(str, self.texts)])


class Aside(NamedTuple):
    """A correction that has left its file. It returns if its source does."""

    source: str
    beside: str  # the source of the text that took its place, if there is one
    text: str


@dataclass
class Record:
    languages: tuple[str, str]
    source: str = ""
    output: str = ""
    model: str = ""  # with its glossary. That of the oldest text
    tried: str = ""  # all that was given when texts were last left untranslated
    kept: int = 0
    left: int = 0
    is_edited: bool = False  # since it was written, perhaps in ways that no block shows
    entries: list[Entry] = field(default_factory=list)
    messages: dict[str, Trace] = field(default_factory=dict)
    pairs: set[tuple[str, str]] = field(default_factory=set)
    doubts: dict[str, str] = field(default_factory=dict)
    asides: list[Aside] = field(default_factory=list)
    is_united: bool = False  # from both sides of a conflict, so that it may have entries too many
    # While its file is being replaced: the record of the old file, which has that file's digest.
    previous: "Record | None" = None
    replaced: str = ""

    @property
    def texts(self) -> list[Trace]:
        return [*(text for entry in self.entries for text in entry.texts), *self.messages.values()]

    @property
    def outdated(self) -> int:
        stay = sum(message.is_outdated for message in self.messages.values())
        stay += sum(why.startswith(OUTDATED) for why in self.doubts.values())
        return stay + sum(bool(aside.beside) for aside in self.asides)

    @property
    def is_all_human(self) -> bool:
        """Such a document has nothing for a review."""
        has_rows = self.asides or self.doubts or not all(text.is_human for text in self.texts)
        return bool(self.entries) and not has_rows

    def accepted(self) -> "Record":
        """An outdated message that it no longer knows is adopted, as one for its present source."""
        messages = {key: one for key, one in self.messages.items() if not one.is_outdated}
        source = self.source if messages == self.messages else "accepted"
        doubts = {key: why for key, why in self.doubts.items() if not why.startswith(OUTDATED)}
        return replace(self, source=source, messages=messages, doubts=doubts, asides=[])

    def corrections(self) -> set[tuple[str, str]]:
        """Each as the digests of its source and of itself."""
        wholes = {(entry.source, entry.output) for entry in self.entries if entry.has_human_markup}
        return wholes | {text[:2] for text in self.texts if text.is_human}

    def lines(self, name: str) -> Iterator[str]:
        yield (
            f"file {_quoted(name)} from={self.languages[0]} to={self.languages[1]} "
            f"source={self.source} output={self.output} model={self.model} tried={self.tried} "
            f"kept={self.kept} left={self.left}"
            + " edited" * self.is_edited
            + f" replaced={self.replaced}" * bool(self.replaced)
        )
        line = " "
        for entry in self.entries:
            line += f" {entry}"
            if entry.texts or len(line) > 200:
                yield line
                line = " "
        yield from [line] * (line != " ")
        yield from (f"  key {_quoted(key)} {trace}" for key, trace in sorted(self.messages.items()))
        yield from (f"  pair {source} {output}" for source, output in sorted(self.pairs))
        yield from (f"  doubt {key} {_quoted(why)}" for key, why in sorted(self.doubts.items()))
        for source, beside, text in sorted(self.asides):
            yield f"  aside {source} {beside or '-'} {_quoted(text)}"
        yield from self.previous.lines(name) if self.previous else ()

    def read(self, line: str) -> None:
        """One of those below its first. A ValueError if it is none."""
        if found := _KEY.fullmatch(line):
            self.messages[json.loads(found[1])] = _trace(found[2])
        elif found := _PAIR.fullmatch(line):
            self.pairs.add((found[1], found[2]))
        elif found := _DOUBT.fullmatch(line):
            self.doubts[found[1]] = json.loads(found[2])
        elif found := _ASIDE.fullmatch(line):
            self.asides.append(Aside(found[1], found[2].strip("-"), json.loads(found[3])))
        else:
            self.entries += map(_entry, line.split())


def started(line: str) -> tuple[str, Record]:
    name, source, target, *sums, kept, left, edited, replaced = _groups(_FILE, line)
    record = Record((source, target), kept=int(kept), left=int(left), is_edited=bool(edited))
    record.source, record.output, record.model, record.tried = sums
    record.replaced = replaced
    return json.loads(name), record


def _entry(word: str) -> Entry:
    head, *rest = word.split(",")
    markup, mark, its, output, line_ends = _groups(_BLOCK, head)
    its, texts = its if mark else markup or BARE, tuple(map(_trace, rest))
    output = output if "=" in head else _implied(its, texts)
    return Entry(markup or BARE, its, mark == "*", output, int(line_ends), texts)


def _implied(markup: str, texts: tuple[Trace, ...]) -> str:
    return texts[0].output if texts else markup


def _trace(word: str) -> Trace:
    source, words, mark, output, length, ends, sketch = _groups(_TEXT, word)
    trace = Trace(source, output, mark != ">", words or source, int(length or 0), ends)
    return trace._replace(is_outdated=mark == "!", sketch=sketch, is_unsure=mark == "?")


def _groups(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    if not (found := pattern.fullmatch(text)):
        raise ValueError(text)
    return found.groups("")


def _quoted(text: str) -> str:
    return _UNSEEN.sub(lambda c: json.dumps(c[0])[1:-1], json.dumps(text, ensure_ascii=False))
