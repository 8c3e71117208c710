"""A paragraph, message, cell or cue: the lines that are translated, and how they are put back."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import regex

from mtrans.errors import UserError
from mtrans.lines import MAX_LINE_CHARACTERS
from mtrans.segments import grammar, layout
from mtrans.segments.fragment import ID, Fragment, Inline, Kind, Part
from mtrans.segments.layout import Layout
from mtrans.segments.split_words import WholeWords

UNTRANSLATED = "left untranslated"
ANY_WORD = regex.compile(r"\p{L}\p{Ll}|\p{Lo}")  # "OK" and "y/N" may well stay as they are
_SPACE_INSIDE_TAGS = re.compile(f"({Kind.OPEN.value}{{1,9}}) | {Kind.CLOSE.value}{{1,9}}")
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_SPACES = re.compile(r"[ \t\n\r\f\v]+")
_LETTER = re.compile(r"[^\W\d_]")
LETTER_OR_QUANTITY = re.compile(rf"{_LETTER.pattern}|\d[.,]\d")
_OPTIONS = re.compile(r"(?:-\w(?: [\[<]?[A-Z_]+[\]>]?)?, )+--\w\S*(?: --\S+)*")
_ONE_TOKEN = re.compile(r"\S{1,2000}")


class Label(NamedTuple):
    """What tells a message from others of the same text."""

    key: str = ""  # such as menu.open. Every message has another, whatever it means
    context: str = ""  # gettext's msgctxt, which is given to set a meaning apart


class Segment:
    variables = grammar.VARIABLE  # in which no cut or line break may fall
    is_kept = False  # an earlier translation stands for it, which its format does not write
    label = Label()
    block = ""  # the kind that it is of, such as h2, if its format tells

    def __init__(self, parts: Iterable[Part], place: str, shape: Layout = Layout.FLOWING) -> None:
        parts = list(parts)
        check_length(sum(len(part) if isinstance(part, str) else 1 for part in parts), place)
        self.source, self.place, self._layout = Fragment.of(parts), place, shape
        self.translation: str | None = None
        self.faults: tuple[str, ...] = ()
        self._whole_words: dict[str, WholeWords] = {}  # by the text of a line with inlines
        self._lines = self._find_lines()
        self.lines = list(self._lines.values())

    @property
    def is_changed(self) -> bool:
        return self.is_kept or self.translation not in (None, self.source.text)

    @property
    def is_left_untranslated(self) -> bool:
        """All of it, or a sentence."""
        return bool(self.lines) and any(fault.startswith(UNTRANSLATED) for fault in self.faults)

    @property
    def is_translated_in_part(self) -> bool:
        own, its = map(letters_of, (self.source.text, self.translation or self.source.text))
        return self.is_left_untranslated and own != its

    def parts(self) -> list[Part]:
        """Those of the translation; or, where there is none, of the source."""
        return self.source.with_text(self.translation or self.source.text).parts()

    def written(self, escape: Callable[[str], str] = str) -> str:
        """The same, for a format whose markup is text."""
        return "".join(escape(part) if isinstance(part, str) else part.raw for part in self.parts())

    def put(self, translations: Sequence[str]) -> None:
        """Takes a translation for each of `lines`, and lays them out as the source was."""
        text, texts, done = self.source.text, [], 0
        for ((start, end), line), new in zip(self._lines.items(), translations, strict=True):
            texts += [text[done:start], self._laid_out(new, line, text[start:end])]
            done = end
        self.translation = "".join([*texts, text[done:]])
        if fault := self._fault(self.translation):
            self.refuse(fault)

    def take(self, whole: str) -> bool:
        """Takes a translation of all of the text, with lines and columns of its own, if it fits."""
        whole = _UNWRITABLE.sub(lambda m: m[0] if m[0] in "\t\n" else " ", whole).strip()
        if fits := self._layout is Layout.FIXED and not self._fault(whole):
            self.translation = self.source.text.replace(self.source.text.strip(), whole, 1)
        return fits

    def adopt(self, translation: str) -> bool:
        """Takes an earlier translation as it is laid out, unless it would break something."""
        if fits := not self._fault(translation):
            self.translation = translation
        return fits

    def markup_of(self, inline: Inline, content: str) -> str:
        """What tells it from others of its kind. A page's tag is a span of the page's `content`."""
        if isinstance(inline.raw, tuple) and isinstance(inline.raw[0], int):
            return content[slice(*inline.raw)]
        return inline.raw if isinstance(inline.raw, str) else ""

    def refuse(self, reason: str) -> None:
        self.translation = None
        self.faults += (f"{UNTRANSLATED}: {reason}",)

    def _fault(self, translation: str) -> str | None:
        """What a kind of segment has against a translation."""
        return None

    def _find_lines(self) -> dict[tuple[int, int], Fragment]:
        """By where they start and end. Each has words, or is a number in a page's table."""
        text, cuts = self.source.text, layout.cuts(self._shadow(self.source.text), self._layout)
        wanted = LETTER_OR_QUANTITY if self._layout is not Layout.FIXED else _LETTER
        cuts = [cut for cut in cuts if wanted.search(self.variables.sub("", text[slice(*cut)]))]
        lines = {cut: self._line(text[slice(*cut)]) for cut in cuts}
        return {cut: line for cut, line in lines.items() if not _is_code(line.text)}

    def _line(self, original: str) -> Fragment:
        """Its markup stays here, so that like lines of different files are equal."""
        own = {id: self.source.inlines[id] for id in ID.findall(original)}
        bare = {id: Inline(inline.kind, partner=inline.partner) for id, inline in own.items()}
        line = Fragment(self._spaced_outside_tags(original), bare)
        if not own:
            return line
        words = self._whole_words[original] = WholeWords(line, own)
        return words.line

    def _laid_out(self, new: str, line: Fragment, original: str) -> str:
        if new == line.restored():
            return original
        new = _UNWRITABLE.sub(" ", new)
        if not ID.sub("", new).strip():
            self.faults += (f"{UNTRANSLATED}: the translation was empty",)
        elif not line.with_text(line.restored()).accepts(new):
            self.faults += (f"{UNTRANSLATED}: the translation had other markup",)
        else:
            new = self._spaced_outside_tags(new)
            new = new if self._layout is Layout.LINE else layout.with_no_breaks(new, original)
            new = words.split_again(new) if (words := self._whole_words.get(original)) else new
            if "\n" in original or "\r" in original:
                return layout.wrapped(new, original, self._layout, self._shadow(new))
            return new
        return original

    def _shadow(self, text: str) -> str:
        shadow = self.source.with_text(text).shadow()
        return self.variables.sub(lambda found: found[0].replace(" ", "_"), shadow)

    def _spaced_outside_tags(self, text: str) -> str:
        characters = list(text := _SPACES.sub(" ", text))
        for found in _SPACE_INSIDE_TAGS.finditer(self.source.with_text(text).shadow()):
            tags = text[slice(*found.span())].strip(" ")
            characters[slice(*found.span())] = f" {tags}" if found[1] else f"{tags} "
        return _SPACES.sub(" ", "".join(characters)).strip(" ")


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


def _is_code(value: str) -> bool:
    """Whether all of a text is a help's list of options, or one path, identifier or the like."""
    is_token = _ONE_TOKEN.fullmatch(value) and not ID.search(value)
    return bool(_OPTIONS.fullmatch(value) or (is_token and grammar.FIXED.fullmatch(value)))


def letters_of(text: str) -> str:
    """What stays the same in a copy with other stops or capitals."""
    return "".join(filter(str.isalpha, text)).lower()
