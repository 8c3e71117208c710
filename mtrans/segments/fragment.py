"""Text with inlines: the one type that goes from a file to the model and back.

An inline is whatever must come through translation unchanged, such as a tag, a variable or a
number. In the text it is one private-use character, its id. So a fragment is cut and joined like
any string, and its translation is a string with the same ids in other places.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

ID = re.compile("[\U000f0000-\U0010ffff]")
_AROUND_IDS = re.compile(f"({ID.pattern})")
_IDS = range(0x10FFFD, 0xEFFFF, -1)  # from the top, as icon fonts use the bottom
_NUMBERING = re.compile(r"\d{1,3}(?:\.\d{1,3}){0,5}")


class Kind(Enum):
    """Each value is its character in a shadow. A lone X would be taken for an initial."""

    WORD = "Ẋ"  # it stands for words, like a name in code
    POSITIONAL = "Ẏ"  # a word that may not pass another such, as in "%s of %s"
    SYMBOL = "\ufdd0"  # from here on, they stand between words
    STANDALONE = "\ufdd1"  # a tag with no partner, like a picture
    BREAK = "\ufdd2"
    OPEN = "\ufdd3"
    CLOSE = "\ufdd4"

    def __init__(self, _: str) -> None:
        self.is_word = self.name in ("WORD", "POSITIONAL")
        self.keeps_order = self.name not in ("WORD", "SYMBOL")


TAG = "[\ufdd0-\ufdd4]"  # in a shadow, any inline that is no word
_LABELS = {Kind.OPEN: "<g{}>", Kind.CLOSE: "</g{}>", Kind.BREAK: "<br{}/>"}


class Inline(NamedTuple):
    kind: Kind
    raw: Any = None  # what it stands for: a text, or whatever its format needs to write it
    name: Any = None  # an OPEN pairs with a CLOSE of the same name
    partner: str = ""  # the id of the other half of its pair


_OWN = Inline(Kind.SYMBOL)  # a private-use character of the text's own, which is its own id
word = partial(Inline, Kind.WORD)
Part = str | Inline
Found = tuple[int, int, Inline]  # with where it starts and ends in a text


def split(
    text: str, pattern: Any, inline: Callable[[str], Inline], plain: Callable[[str], str] = str
) -> Iterator[Part]:
    """An inline for each match, and the texts between them."""
    done = 0
    for found in pattern.finditer(text):
        yield from (plain(text[done : found.start()]), inline(found[0]))
        done = found.end()
    yield plain(text[done:])


@dataclass(slots=True, unsafe_hash=True)
class Fragment:
    """Never changed, though not frozen: that would make each of its many cuts slower."""

    text: str
    inlines: Mapping[str, Inline] = field(default_factory=dict, hash=False)

    @staticmethod
    def of(parts: Iterable[Part]) -> "Fragment":
        texts, found, length = [], [], 0
        for part in parts:
            found += [] if isinstance(part, str) else [(length, length + 1, part)]
            texts.append(part if isinstance(part, str) else " ")
            length += len(texts[-1])
        own = dict.fromkeys(ID.findall(text := "".join(texts)), _OWN)
        return Fragment(text, own).with_inlines(found)

    def with_inlines(self, found: Iterable[Found]) -> "Fragment":
        """They come in order, and one that overlaps the last is passed over.

        Here, and nowhere else, tags find their partners.
        """
        if not (found := list(found)):
            return self
        inlines, texts, unclosed, done = dict(self.inlines), [], list[str](), 0
        unused = (id for id in map(chr, _IDS) if id not in inlines)
        for start, end, inline in found:
            if start < done:
                continue
            texts += [self.text[done:start], id := next(unused)]
            inlines[id], done = inline, end
            if inline.kind is Kind.CLOSE and unclosed and inlines[unclosed[-1]].name == inline.name:
                opener = unclosed.pop()
                inlines[opener] = inlines[opener]._replace(kind=Kind.OPEN, partner=id)
                inlines[id] = inline._replace(partner=opener)
            elif inline.kind in (Kind.OPEN, Kind.CLOSE):
                inlines[id] = inline._replace(kind=Kind.STANDALONE)
                unclosed += [id] * (inline.kind is Kind.OPEN)
        return Fragment("".join([*texts, self.text[done:]]), inlines)

    def with_text(self, text: str) -> "Fragment":
        return Fragment(text, self.inlines)

    def __getitem__(self, part: slice) -> "Fragment":
        return self.with_text(self.text[part])

    def places(self) -> dict[int, Inline]:
        return {found.start(): self.inlines[found[0]] for found in ID.finditer(self.text)}

    def parts(self) -> list[Part]:
        texts = filter(None, _AROUND_IDS.split(self.text))
        return [text if self._raw(text) is None else self.inlines[text] for text in texts]

    def restored(self, but_pairs: bool = False) -> str:
        """With its own text in the place of each inline that has one."""

        def text_of(found: re.Match[str]) -> str:
            raw = self._raw(found[0])
            stays = not isinstance(raw, str) or (but_pairs and self.inlines[found[0]].partner)
            return found[0] if stays else ID.sub(text_of, raw)

        return ID.sub(text_of, self.text) if self.inlines else self.text

    def shadow(self, tags_as: str | None = None) -> str:
        """The text at its own length, with each inline's kind, for patterns of layout to read.

        A small number shows as a digit, as it may number a list or belong to a date.
        """

        def shade(found: re.Match[str]) -> str:
            kind, raw, *_ = self.inlines.get(found[0], _OWN)
            if kind.is_word:
                return "1" if isinstance(raw, str) and _NUMBERING.fullmatch(raw) else kind.value
            return tags_as or kind.value

        return ID.sub(shade, self.text) if self.inlines else self.text

    def nesting(self) -> dict[str, str]:
        """For each tag, the pair that it is in."""
        inside, parents = [""], {}
        for id in self._ids(Kind.STANDALONE, Kind.BREAK, Kind.OPEN, Kind.CLOSE):
            parents[id] = inside[-1]
            if self.inlines[id].kind is Kind.OPEN:
                inside.append(id)
            elif inside[1:] and self.inlines[id].partner == inside[-1]:
                inside.pop()
        return parents

    def accepts(self, translation: str) -> bool:
        """If it has each inline once. Pairs may change places, but not leave the pair around."""

        def outline(each: Fragment) -> object:
            return each.nesting(), list(each._ids(Kind.STANDALONE, Kind.BREAK))

        has_all = sorted(ID.findall(translation)) == sorted(ID.findall(self.text))
        return has_all and outline(self.with_text(translation)) == outline(self)

    def labels(self) -> dict[str, str]:
        """For people to read: `A <g1>brown dog</g1> meets {w2}.`"""
        counted = (id for id, inline in self.inlines.items() if inline.kind is not Kind.CLOSE)
        numbers = {id: number for number, id in enumerate(counted, 1)}
        return {
            id: _LABELS.get(kind, "{{w{}}}" if kind.is_word else "<x{}/>").format(
                numbers.get(id) or numbers.get(partner, "")
            )
            for id, (kind, _, _, partner) in self.inlines.items()
            if kind is not Kind.SYMBOL
        }

    def __str__(self) -> str:
        return self.restored().translate(str.maketrans(self.labels()))

    def _raw(self, id: str) -> Any:
        return self.inlines[id].raw if id in self.inlines else None

    def _ids(self, *kinds: Kind) -> Iterator[str]:
        return (id for id in ID.findall(self.text) if self.inlines[id].kind in kinds)
