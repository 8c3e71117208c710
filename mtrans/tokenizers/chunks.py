"""What the model is given at once, and how its translation gets the source's shape back."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import regex

from mtrans.languages import UNSPACED, Language
from mtrans.segments.inlines import Span, replaced
from mtrans.tokenizers.masking import Filling, fill
from mtrans.tokenizers.stand_ins import with_slots
from mtrans.tokenizers.tokenizer import MARK_SLOT

_ENDING = regex.compile(rf"(?r)( ?[.,:;!?…。，：；！？、]*+)[ {MARK_SLOT}]*+")
_STOPS = (".", "。")
_WIDE = str.maketrans(",:;!?", "，：；！？")
_MOST_WORDS_IN_A_LABEL = 6
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{MARK_SLOT}]+")
_FIRST_LETTER = regex.compile(rf"^[ {MARK_SLOT}]*+\p{{Ll}}")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_ENDS_BARE = regex.compile(r"[\p{L}\p{P}]")
_SPACE_IN_UNSPACED = regex.compile(rf"(?<=[{UNSPACED}.,!?]) (?=[{UNSPACED}])")
_SPACE_AT_END = regex.compile(rf"(?<=[{UNSPACED}]) $")


class Piece(NamedTuple):
    """A sentence, or a part of one. With no ids it has no words, and comes out as its lead."""

    text: str  # as the model sees it
    ids: list[int]
    fillings: list[Filling]
    lead: str = ""  # layout, tags and symbols at the edges stay there, and need no slot
    tail: str = ""
    unfinished: bool = False  # its sentence goes on in the next piece
    recase: Callable[[str], str] = str  # undoes what was done to the case of the source
    source: str = ""  # as it was written, between the lead and the tail
    spans: Sequence[Span] = ()
    continues: bool = False  # its sentence began in the piece before
    is_unknown: bool = False  # the vocabulary has only scraps of its words
    stand_ins: Mapping[str, str] = {}  # what a pretrained model sees for each slot

    def with_slots(self, written: str) -> str:
        return with_slots(written, self.stand_ins, self.fillings) if self.stand_ins else written

    def finish(self, translation: str) -> str:
        if self.source.endswith("…") and "…" not in self.text:
            return self.framed(translation.rstrip(" .。…") + "…")
        return self.framed(self._with_my_ending(translation))

    def framed(self, translation: str) -> str:
        return self.lead + fill(self.recase(translation), self.fillings) + self.tail

    def is_outgrown_by(self, translation: str) -> bool:
        """Given a fragment, a pretrained model may make up the rest of a sentence."""
        own, its = (len(_WORD.findall(text)) for text in (self.text, translation))
        return its > 2 * own and len(translation.encode()) > 3 * len(self.text.encode())

    def as_it_was(self) -> str:
        return self.lead + replaced(self.source, self.spans) + self.tail

    def _with_my_ending(self, translation: str) -> str:
        """A model that has seen only statements ends whatever it is given with a full stop."""
        mine, found = _ENDING.match(self.text)[1].strip(), _ENDING.match(translation)
        is_label = len(_WORD.findall(self.text)) <= _MOST_WORDS_IN_A_LABEL
        if mine in _STOPS or not (mine or is_label or self.unfinished):
            return translation  # a sentence that lacks its stop may gain one
        if mine and found[1].strip() not in ("", *_STOPS):
            return translation
        before, after = translation[: found.start()], translation[found.end(1) :]
        if _UNSPACED.match(found[1] or before[-1:]):
            mine = mine.translate(_WIDE)
        elif _UNSPACED.match(mine):
            mine = unicodedata.normalize("NFKC", mine).replace("、", ",")
        return before + mine + after


def capitalised(text: str) -> str:
    return _FIRST_LETTER.sub(lambda found: found[0].upper(), text)


def join(translations: Sequence[str], language: str) -> str:
    """With a space between sentences if the target language has one, whatever the source had."""
    if Language.of(language).code in ("zh", "ja"):
        inner = (_SPACE_AT_END.sub("", text) for text in translations[:-1])
        return _SPACE_IN_UNSPACED.sub("", "".join([*inner, *translations[-1:]]))
    parts = [""]
    for text in filter(None, translations):
        needs_space = _ENDS_BARE.match(parts[-1][-1:]) and not text[0].isspace()
        parts.append(" " + text if needs_space else text)
    return "".join(parts)
