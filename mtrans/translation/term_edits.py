"""Ways to write a term into a translation. Many are wrong, and the model chooses among them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from mtrans.languages import SPACED_LETTER, UNSPACED
from mtrans.segments.fragment import Fragment
from mtrans.segments.terms import TERM, Use
from mtrans.segments.word_forms import WordForms, is_minor
from mtrans.tokenizers.spacing import mark_after
from mtrans.tokenizers.tokenizer import APART, PLACEHOLDERS, TOUCHING

_WORD = regex.compile(rf"(?V1)[{SPACED_LETTER}--\d]+|[[{UNSPACED}]&&\p{{L}}]")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_WORD_BEFORE = regex.compile(r"(?r)(\p{L}++)[ -]")
_WORD_AFTER = regex.compile(r"[ -](\p{L}++)")
_IN_A_SENTENCE = regex.compile(r"(?r)[\p{L},][ -]")
_POLITE = regex.compile("Sie|Ihnen|Ihr(?:e[mnrs]?)?")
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
    is_inside = forms.has_compounds and at - start >= 3 and end - at >= _SHORTEST_PART
    inside = f"-{term}" if use.is_verbatim else term[0].lower() + term[1:]
    most = len(use.term.split()) * (4 if _UNSPACED.match(text, at) else 1)
    for head in (text[:start] + term, *[text[:at] + inside] * is_inside):
        for last in words[:most]:
            if (
                text[end : last.end()].replace(" ", "").replace("-", "").isalpha()
                or last is words[0]
            ):
                yield head + text[last.end() :]
        for cut in cuts if forms.has_compounds else ():
            if at + 3 <= cut <= end - _SHORTEST_PART:
                yield from (head + text[cut:], f"{head}-{text[cut].upper()}{text[cut + 1 :]}")


def inserted(text: str, at: int, use: Use) -> str:
    """For a term whose word the model has left out."""
    gap = "" if _UNSPACED.match(term := use.translations[0]) else " "
    return f"{text[:at].rstrip()}{gap}{term}{gap * text.endswith(' ', 0, at)}{text[at:]}".strip()


def ending_of(rest: str) -> str:
    """Of what follows a term. More of a compound is no ending."""
    return found[0] if (found := _ENDING.match(rest)) else ""


def hyphenated(text: str, source: Fragment, forms: WordForms) -> str:
    """A term that went in as an inline may be half of a compound too."""
    for place, inline in source.places().items() if forms.has_capital_nouns else ():
        if inline.name == TERM and inline.raw in text:
            use = Use(place, place + 1, inline.raw, (inline.raw,), is_plural=False)
            text = "".join(Placed(*text.partition(inline.raw)).joined(use, source.text)[0])
    return text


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

    def joined(self, use: Use, source: str) -> list["Placed"]:
        """German writes a noun and the noun that it describes as one word, or with a hyphen."""
        ways = [self]
        if self.term[0].islower():
            return ways

        def links(first: str, second: str) -> Iterator[tuple[str, str]]:
            yield "-", second
            for link in () if use.is_verbatim else _links(first):
                yield link, second[0].lower() + second[1:]

        noun, its = _WORD_BEFORE.match(self.before), _WORD_BEFORE.match(source, 0, use.start)
        if _is_noun(noun) and _is_major(its):
            head = self.before[:-1]
            is_first = not _IN_A_SENTENCE.match(head, 0, noun.start())
            ways = ways * (is_first or its[1].endswith(("ing", "ed")))  # it may be no noun
            ways += [Placed(head + link, term, self.after) for link, term in links(head, self.term)]
        if _is_noun(_WORD_AFTER.match(self.after)) and _is_major(
            _WORD_AFTER.match(source, use.end)
        ):
            rests = [link + rest for link, rest in links(self.term, self.after[1:])]
            ways = [way._replace(after=rest) for way in ways for rest in rests]
        return ways

    def as_text(self, has_capital: bool) -> str:
        text = "".join(self)
        return text[0].upper() + text[1:] if has_capital and not self.before else text


def _links(first: str) -> tuple[str, ...]:
    if first.endswith(("ung", "ion", "heit", "keit", "schaft", "tät")):
        return ("s",)
    return "", "n" if first[-1] == "e" else "s"


def _is_noun(word: regex.Match | None) -> bool:
    return bool(word and word[1][0].isupper() and not _POLITE.fullmatch(word[1]))


def _is_major(word: regex.Match | None) -> bool:
    return bool(word and not is_minor(word[1]))
