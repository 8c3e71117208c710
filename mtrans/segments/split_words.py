"""Tags inside a word, as in `<u>S</u>ave` and `H<sub>2</sub>O`. A model must see words whole."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER
from mtrans.segments.fragment import ID, Found, Fragment, Inline, Kind

SCRIPTS = ("sub", "sup")  # the names of pairs that lower or raise their text
UNSEEN = "wbr"  # the name of a tag that shows nothing, and so parts no words
_OPEN, _CLOSE, _ALONE = Kind.OPEN.value, Kind.CLOSE.value, Kind.STANDALONE.value
_DOWN, _UP = "\ufdd5", "\ufdd6"  # in a shadow, the start and end of one of `SCRIPTS`
_FLAGS = regex.V1 | regex.VERBOSE
_LETTER = rf"[{SPACED_LETTER}--\p{{N}}]"
_SCRIPT = rf"{_DOWN} [^\s\0\ufdd0-\ufdd6]{{1,12}} {_UP}"
_FORMULA = regex.compile(
    rf"""(?<![{SPACED_LETTER}{_UP}]) (?:(?!\p{{Ll}}{{3}}){SPACED_LETTER}){{1,12}}+ {_SCRIPT}
    (?:{_SCRIPT}|(?!\p{{Ll}}{{3}}){SPACED_LETTER}){{0,40}}+ (?!{SPACED_LETTER})
    | (?<=\S) (?P<note>{_DOWN} [\d\p{{P}}\p{{S}}]{{1,12}} {_UP})""",
    _FLAGS,
)
# A capital after the tags starts another word, as in <b>Home</b>News, unless all are capitals.
_SPLIT = regex.compile(
    rf"""(?<!{_LETTER}) {_LETTER}++ (?: (?:[{_OPEN}{_ALONE}]++|[{_CLOSE}{_ALONE}]++)
    (?:(?=\p{{Ll}})|(?<=\p{{Lu}}.)(?!.\p{{Ll}})) {_LETTER}++ ){{1,9}}+""",
    _FLAGS,
)


class _Move(NamedTuple):
    tag: str
    letters: str  # that it went past, towards the start of its word if it opens, else the end


class WholeWords:
    """A line with its tags moved to the edges of words, and how to put them back."""

    def __init__(self, line: Fragment, named: Mapping[str, Inline]) -> None:
        """`named` has the same inlines as the line, with their names."""
        self._inlines, self._moves, self._notes = named, list[_Move](), list[str]()
        self._keys: dict[str, str] = {}  # pairs around one letter, such as a menu's key
        shadow = ID.sub(lambda found: self._shade(found[0]), line.text)
        self.line = self._moved(line, shadow).with_inlines(self._formulas(line.text, shadow))

    def _shade(self, id: str) -> str:
        kind, _, name, _ = self._inlines[id]
        if kind in (Kind.OPEN, Kind.CLOSE):
            return (_DOWN if kind is Kind.OPEN else _UP) if name in SCRIPTS else kind.value
        return _ALONE if name == UNSEEN else "\0"

    def _formulas(self, text: str, shadow: str) -> Iterator[Found]:
        for found in _FORMULA.finditer(shadow):
            raw = text[slice(*found.span())]
            self._notes += raw[:1] if found["note"] else ""
            kind = Kind.STANDALONE if found["note"] else Kind.WORD
            yield found.start(), found.end(), Inline(kind, raw)

    def _moved(self, line: Fragment, shadow: str) -> Fragment:
        characters = list(line.text)
        for found in _SPLIT.finditer(shadow):
            start, end = found.span()
            tags = ID.findall(whole := line.text[start:end])
            order = "".join(self._shade(tag) for tag in tags).replace(_ALONE, "")
            if _CLOSE + _OPEN in order:  # the two would cross
                continue
            openers = [tag for tag in tags if self._inlines[tag].kind is Kind.OPEN]
            others = [tag for tag in tags if tag not in openers]
            characters[start:end] = [*openers, *ID.sub("", whole), *others]
            for tag in [*reversed(openers), *others]:
                before, _, after = whole.partition(tag)
                self._moves.append(_Move(tag, ID.sub("", before if tag in openers else after)))
            for at in range(max(start, 1), min(end, len(shadow) - 1)):
                if shadow[at - 1] + shadow[at + 1] == _OPEN + _CLOSE and shadow[at].isalpha():
                    self._keys[line.text[at - 1]] = shadow[at]
        return line.with_text("".join(characters))

    def split_again(self, translation: str) -> str:
        """A tag goes back past the same letters. A key is the same letter, or else the first."""
        for tag, key in self._keys.items():
            closer = self._inlines[tag].partner
            start, end = translation.find(tag), translation.find(closer)
            words = translation[start + 1 : end]
            letter = regex.search(key, words, regex.I) or regex.search(r"\p{L}\p{M}*", words)
            if 0 <= start < end and letter and not ID.search(words):
                marked = words[: letter.start()] + tag + letter[0] + closer + words[letter.end() :]
                translation = translation[:start] + marked + translation[end + 1 :]
        for tag, letters in self._moves:
            if tag in self._keys or self._inlines[tag].partner in self._keys:
                continue
            if self._inlines[tag].kind is Kind.OPEN:
                translation = regex.sub(rf"(?i)({tag})({letters})(?=\w)", r"\2\1", translation)
            else:
                translation = regex.sub(rf"(?i)(?<=\w)({letters})({tag})", r"\2\1", translation)
        for note in self._notes:
            translation = translation.replace(f" {note}", note)
        return translation
