"""A paragraph, message, cell or cue: words with a format's markup between them.

The translator sees a stand-in for each piece of markup: `A <g1>brown dog</g1> meets {w2}.` Only
the stand-ins turn back into markup, so whatever else it writes stays text.
"""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any, NamedTuple

import regex

from mtrans.errors import UserError
from mtrans.lines import MAX_LINE_CHARACTERS
from mtrans.segments import grammar, layout
from mtrans.segments.inlines import Span
from mtrans.segments.layout import Layout


class Kind(Enum):
    """The kinds of markup, with their stand-ins."""

    WORD = "{w#}"  # it stands for words, like a code span or a variable
    MARK = "<x#/>"  # it stands between words, like a picture
    OPEN = "<g#>"
    CLOSE = "</g#>"
    BREAK = "<br#/>"


class Code(NamedTuple):
    kind: Kind
    markup: Any  # whatever the format needs to write it again
    name: Any = None  # an OPEN and its CLOSE have the same


Part = str | Code
Line = tuple[str, tuple[Span, ...]]  # what the translator gets: a text, and its stand-ins

UNTRANSLATED = "left untranslated"
ANY_WORD = regex.compile(r"\p{L}\p{Ll}|\p{Lo}")  # "OK" and "y/N" may well stay as they are
STAND_IN = re.compile(r"\{w\d+\}|</?g\d+>|<(?:x|br)\d+/>")
_AROUND_STAND_INS = re.compile(f"({STAND_IN.pattern})")
_SPACE_INSIDE_TAGS = re.compile(r"((?:<g\d+>){1,9}) | ((?:</g\d+>){1,9})")
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_SPACES = re.compile(r"[ \t\n\r\f\v]+")
_LETTER = re.compile(r"[^\W\d_]")
_OPTIONS = re.compile(r"(?:-\w(?: [\[<]?[A-Z_]+[\]>]?)?, )+--\w\S*(?: --\S+)*")
_ONE_TOKEN = re.compile(r"\S{1,2000}")


class Segment:
    verbatim = STAND_IN  # what no cut or line break may fall in
    has_markup = True

    def __init__(self, parts: Iterable[Part], place: str, shape: Layout = Layout.FLOWING) -> None:
        self.place, self._layout = place, shape
        self.text, self._codes = _with_stand_ins(parts)
        check_length(len(self.text), place)
        shadow = self._shadow(self.text)
        cuts = (cut for cut in layout.cuts(shadow, shape) if self._has_words(*cut))
        lines = {(start, end): self._line(self.text[start:end]) for start, end in cuts}
        self._cuts = [cut for cut, (text, _) in lines.items() if not _is_code(text)]
        self.lines = [lines[cut] for cut in self._cuts]
        self.translation: str | None = None
        self.faults: tuple[str, ...] = ()

    @property
    def is_changed(self) -> bool:
        return self.translation not in (None, self.text)

    def parts(self) -> list[Part]:
        """Those of the translation; or, where there is none, of the source."""
        pieces = _AROUND_STAND_INS.split(self.translation or self.text)
        return [self._codes.get(piece, piece) for piece in pieces if piece]

    def put(self, translations: Sequence[str]) -> None:
        """Takes a translation for each of `lines`, and lays them out as the source was."""
        pieces, done = [], 0
        for (start, end), line, new in zip(self._cuts, self.lines, translations, strict=True):
            original = self.text[start:end]
            pieces += [self.text[done:start], self._laid_out(new, line[0], original)]
            done = end
        self.translation = "".join([*pieces, self.text[done:]])
        if fault := self._fault(self.translation):
            self.refuse(fault)

    def take(self, whole: str) -> bool:
        """Takes a translation of all of the text, with lines and columns of its own, if it fits."""
        core = self.text.strip()
        start = self.text.index(core)
        whole = _UNWRITABLE.sub(lambda m: m[0] if m[0] in "\t\n" else " ", whole).strip()
        fits = self._layout is Layout.FIXED and self._has_the_codes(whole, self.text)
        if not fits or self._fault(whole):
            return False
        self.translation = self.text[:start] + whole + self.text[start + len(core) :]
        return True

    @property
    def is_left_untranslated(self) -> bool:
        """All of it, or a sentence."""
        return bool(self.lines) and any(fault.startswith(UNTRANSLATED) for fault in self.faults)

    def refuse(self, reason: str) -> None:
        self.translation = None
        self.faults += (f"{UNTRANSLATED}: {reason}",)

    def shown(self, text: str) -> str:
        """For a person: with the format's own markup, where that is text."""

        def markup(found: re.Match[str]) -> str:
            code = self._codes.get(found[0], found[0])
            written = code if isinstance(code, str) else code.markup
            return written if isinstance(written, str) else found[0]

        return STAND_IN.sub(markup, text)

    def _fault(self, translation: str) -> str | None:
        """What a kind of segment has against a translation."""
        return None

    def _shadow(self, text: str) -> str:
        if self.verbatim is STAND_IN:
            return text
        return self.verbatim.sub(lambda found: found[0].replace(" ", "_"), text)

    def _has_words(self, start: int, end: int) -> bool:
        return bool(_LETTER.search(self.verbatim.sub("", self.text[start:end])))

    def _line(self, original: str) -> Line:
        text = _spaced_outside_tags(original)
        found = STAND_IN.finditer(text) if self._codes else ()
        return text, tuple(Span(*m.span(), m[0], m[0][0] == "<", m[0][0] == "<") for m in found)

    def _laid_out(self, new: str, line: str, original: str) -> str:
        if new == line:
            return original
        new = _writable(new)
        if not STAND_IN.sub("", new).strip():
            self.faults += (f"{UNTRANSLATED}: the translation was empty",)
            return original
        if self._codes and not self._has_the_codes(new, line):
            self.faults += ("markup mended",)
            new = self._with_the_codes(new, line)
        return self._wrapped(_spaced_outside_tags(new), original)

    def _wrapped(self, new: str, original: str) -> str:
        if "\n" not in original and "\r" not in original:
            return new
        return layout.wrapped(new, original, self._layout, self._shadow(new))

    def _stand_ins(self, text: str) -> list[str]:
        return [found for found in STAND_IN.findall(text) if found in self._codes]

    def _has_the_codes(self, new: str, source: str) -> bool:
        """Each once. Pairs may change places, but each stays inside the pair that it was in."""
        found, wanted = self._stand_ins(new), self._stand_ins(source)
        return found == wanted or (
            sorted(found) == sorted(wanted) and _nesting(found) == _nesting(wanted)
        )

    def _with_the_codes(self, new: str, source: str) -> str:
        """The source's tags, in the source's order, go where the translation has tags."""
        wanted = self._stand_ins(source)
        words = dict.fromkeys(code for code in wanted if code[0] == "{")
        tags = (code for code in wanted if code[0] == "<")

        def mended(found: re.Match[str]) -> str:
            if found[0] in words:
                del words[found[0]]
                return found[0]
            return next(tags, "") if found[0][0] == "<" else ""

        return " ".join([STAND_IN.sub(mended, new) + "".join(tags), *words])


def out_of_reach(text: str, place: str, what: str) -> Segment:
    """A text that its format cannot translate where it stands. It is counted all the same."""
    segment = Segment([text[:MAX_LINE_CHARACTERS]], place)
    segment.refuse(f"it is in {what}")
    return segment


def all_or_none(forms: Sequence[Segment]) -> bool:
    """Whether all forms of a message have a translation. If not, none is used."""
    done = [form for form in forms if form.translation is not None]
    for form in done if len(done) < len(forms) else []:
        form.refuse("so was another form of its message")
    return len(done) == len(forms)


def check_length(length: int, place: str) -> None:
    """A format asks as soon as it can, since markup takes long to read."""
    if length > MAX_LINE_CHARACTERS:
        raise UserError(f"{place}: a text is longer than {MAX_LINE_CHARACTERS:,} characters.")


def _with_stand_ins(parts: Iterable[Part]) -> tuple[str, dict[str, Part]]:
    """An OPEN or CLOSE that has no partner is only a MARK."""
    pieces: list[str] = []
    codes: dict[int, Part] = {}  # by their place in `pieces`
    unclosed: list[tuple[int, Code, int]] = []
    number = 0
    for part in _apart(parts):
        if isinstance(part, str) and not STAND_IN.fullmatch(part):
            pieces.append(part)
            continue
        codes[len(pieces)] = part
        code = Code(Kind.WORD, part) if isinstance(part, str) else part  # a stand-in's look-alike
        if code.kind is Kind.CLOSE and unclosed and unclosed[-1][1].name == code.name:
            place, _, shared = unclosed.pop()
            pieces[place] = f"<g{shared}>"
            pieces.append(f"</g{shared}>")
            continue
        number += 1
        if code.kind is Kind.OPEN:
            unclosed.append((len(pieces), code, number))
        kind = Kind.MARK if code.kind in (Kind.OPEN, Kind.CLOSE) else code.kind
        pieces.append(kind.value.replace("#", str(number)))
    return "".join(pieces), {pieces[place]: part for place, part in codes.items()}


def _apart(parts: Iterable[Part]) -> Iterable[Part]:
    """Texts that touch are joined, and then cut around whatever looks like a stand-in."""
    texts: list[str] = []
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        else:
            yield from _AROUND_STAND_INS.split("".join(texts))
            yield part
            texts = []
    yield from _AROUND_STAND_INS.split("".join(texts))


def _nesting(stand_ins: list[str]) -> tuple[dict[str, str], list[str]]:
    """Which pair each tag is in, and the order of the tags that are not one of a pair."""
    inside, parents, single = [""], {}, []
    for tag in (code for code in stand_ins if code[0] == "<"):
        parents[tag] = inside[-1]
        if tag.replace("/", "") == inside[-1]:
            inside.pop()
        elif "/" in tag:
            single.append(tag)
        else:
            inside.append(tag)
    return parents, single + inside


def _spaced_outside_tags(text: str) -> str:
    if ">" in text:
        text = _SPACE_INSIDE_TAGS.sub(lambda m: f" {m[1]}" if m[1] else f"{m[2]} ", _one_line(text))
    return _one_line(text)


def _one_line(text: str) -> str:
    return _SPACES.sub(" ", text).strip(" ")


def _writable(text: str) -> str:
    return _one_line(_UNWRITABLE.sub(" ", text))


def _is_code(value: str) -> bool:
    """Whether all of a text is a help's list of options, or one path, identifier or the like."""
    is_token = _ONE_TOKEN.fullmatch(value)
    return bool(_OPTIONS.fullmatch(value) or (is_token and grammar.FIXED.fullmatch(value)))
