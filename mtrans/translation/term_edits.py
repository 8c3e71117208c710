"""Ways to write a term into a translation. Many are wrong, and the model chooses among them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.segments.terms import Use
from mtrans.segments.word_forms import WordForms
from mtrans.tokenizers.spacing import mark_after
from mtrans.tokenizers.tokenizer import APART, PLACEHOLDERS, TOUCHING

_WORD = regex.compile(rf"(?V1)[{SPACED_LETTER}--\d]+|[[{UNSPACED}]&&\p{{L}}]")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_ENDING = regex.compile(rf"(?V1){SPACED_LETTER}{{0,4}}+(?!{SPACED_LETTER})")
_SHORTEST_PART = 4  # of a compound; less is an ending


def filled(text: str, stand_in: str, use: Use) -> str:
    """With the term in the place of what the model was shown for it."""
    term = use.translations[0]

    def spaced(found: regex.Match) -> str:
        if not (before := text[: found.start()]):
            return term
        if stand_in not in PLACEHOLDERS:
            return found[2] * (not _UNSPACED.match(term)) + term
        touches = found[1] == TOUCHING if found[1] else mark_after(f"{before[-2:]} ") == APART
        return " " * (not touches) + term

    return regex.sub(rf"(?: ?([{TOUCHING}{APART}]))?( ?)(?<!\d){stand_in}(?!\d)", spaced, text)


def spliced(text: str, cuts: Sequence[int], at: int, use: Use, forms: WordForms) -> Iterator[str]:
    """With the term for the word that has the place `at`, for a part of it, or for more words.

    `cuts` are the places between the text's subwords.
    """
    term, at = use.translations[0], at + text.startswith(" ", at)
    words = [word for word in _WORD.finditer(text) if word.end() > at]
    if not words or words[0].start() > at:
        return
    start, end = words[0].span()
    is_verb = forms.has_capital_nouns and term.islower() and not use.is_verbatim
    is_inside = (
        forms.has_compounds and not is_verb and at - start >= 3 and end - at >= _SHORTEST_PART
    )
    inside = f"-{term}" if use.is_verbatim else term[0].lower() + term[1:]
    most = len(use.term.split()) * (4 if _UNSPACED.match(text, at) else 1)
    for head in (text[:start] + term, *[text[:at] + inside] * is_inside):
        for last in words[:most]:
            if (
                text[end : last.end()].replace(" ", "").replace("-", "").isalpha()
                or last is words[0]
            ):
                yield head + text[last.end() :]
        for cut in cuts if forms.has_compounds and not is_verb else ():
            if at + 3 <= cut <= end - _SHORTEST_PART:
                yield from (head + text[cut:], f"{head}-{text[cut].upper()}{text[cut + 1 :]}")


def inserted(text: str, at: int, use: Use) -> str:
    """For a term whose word the model has left out."""
    gap = "" if _UNSPACED.match(term := use.translations[0]) else " "
    return f"{text[:at].rstrip()}{gap}{term}{gap * text.endswith(' ', 0, at)}{text[at:]}".strip()


def ending_of(rest: str) -> str:
    """Of what follows a term. More of a compound is no ending."""
    return found[0] if (found := _ENDING.match(rest)) else ""


class Placed(NamedTuple):
    """A translation, cut around a term."""

    before: str
    term: str
    after: str

    @staticmethod
    def of(text: str, use: Use, forms: WordForms) -> "Placed | None":
        """The term gets the case that it has in the glossary, or a sentence's capital."""
        term = use.translations[0]
        if not (
            found := regex.search(f"{'' if use.is_verbatim else '(?i)'}{regex.escape(term)}", text)
        ):
            return None
        before, own = text[: found.start()], found[0]
        if term[0].isupper() and not before[-1:].isalpha():
            own = term
        return Placed(before, own, text[found.end() :])

    def inflected(self, form: str) -> "Placed":
        """With that for the term and any ending. The start of a compound stays as it is."""
        old = _ENDING.match(self.after)
        return Placed(self.before, form, self.after[old.end() :]) if old else self
