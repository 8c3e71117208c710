"""Finding the inlines that a format cannot know, in training and in translating alike."""

from collections.abc import Callable, Iterable

import regex

from mtrans.errors import UserError
from mtrans.languages import SPACED_LETTER
from mtrans.segments import grammar
from mtrans.segments.fragment import ID, Found, Fragment, Inline, Kind, word

NUMBER, UNSPELLABLE = "number", "unspellable"  # names of inlines; the vocabulary lacks the latter
_WORD_OR_CHARACTER = regex.compile(rf"{SPACED_LETTER}+|\S\p{{M}}*", regex.V1)
_BETWEEN_IDS = regex.compile(f"[^{ID.pattern[1:]}+")
_JOINS = regex.compile(r"[-/:.,=@+*|_\\]{0,3}")  # as in %s/%s and %H:%M
_UNIT = regex.compile(r"\d\p{Zs}(?:[\p{Sc}\p{So}‰°][CF]?|[µμ]\p{L})")
_DIGIT = regex.compile(r"\d")
_TAG_NAME = regex.compile(r"<(/?)(\w[\w-]*)")


def with_all_inlines(
    fragment: Fragment, terms: Callable[[str], Iterable[Found]] | None = None
) -> Fragment:
    """None touches another."""
    if not grammar.PLAIN.fullmatch(fragment.text):  # most lines need no closer look
        fragment = fragment.with_inlines(map(_fixed, grammar.FIXED.finditer(_rest(fragment, "\0"))))
    if terms:
        fragment = fragment.with_inlines(terms(fragment.text))
    if digit := _DIGIT.search(fragment.text):
        rest, start = _rest(fragment, "\t"), fragment.text.rfind(" ", 0, digit.start()) + 1
        fragment = fragment.with_inlines(map(_number, grammar.NUMBER.finditer(rest, start)))
    return joined(fragment)


def with_unspellable(fragment: Fragment, can_spell: Callable[[str], bool]) -> Fragment:
    """A word that cannot be spelt is an inline too."""
    if can_spell(rest := _rest(fragment, " ")):
        return fragment
    unknown = (found for found in _WORD_OR_CHARACTER.finditer(rest) if not can_spell(found[0]))
    return joined(fragment.with_inlines(map(_unspellable, unknown)))


def _rest(fragment: Fragment, claimed: str) -> str:
    return ID.sub(claimed, fragment.text) if fragment.inlines else fragment.text


def _word(found: regex.Match) -> Found:
    return found.start(), found.end(), word(found[0])


def _number(found: regex.Match) -> Found:
    return found.start(), found.end(), word(found[0], NUMBER)


def _unspellable(found: regex.Match) -> Found:
    kind = Kind.WORD if found[0][0].isalnum() else Kind.SYMBOL
    return found.start(), found.end(), Inline(kind, found[0], UNSPELLABLE)


def _fixed(found: regex.Match) -> Found:
    rule = next(filter(found.group, grammar.KINDS))
    inline = tag_inline(found[0]) if rule == "tag" else Inline(grammar.KINDS[rule], found[0])
    return found.start(), found.end(), inline


def tag_inline(markup: str) -> Inline:
    """For a tag like HTML's, wherever it is met."""
    name = tag[2].lower() if (tag := _TAG_NAME.match(markup)) else None
    if not tag or name in grammar.VOID_TAGS or markup.endswith("/>"):
        return Inline(Kind.BREAK if name == "br" else Kind.STANDALONE, markup)
    return Inline(Kind.CLOSE if tag[1] else Kind.OPEN, markup, name)


def joined(fragment: Fragment, gap: regex.Pattern = _JOINS) -> Fragment:
    """Inlines that touch become one, as do tags a space apart, words a `gap` apart, and `5 €`."""
    if len(fragment.inlines) < 2:
        return fragment
    inlines, runs = fragment.places(), list[list[int]]()

    def joins(run: list[int], place: int) -> bool:
        between = fragment.text[run[-1] + 1 : place]
        raws = [str(inlines[each].raw) for each in (run[-1], place)]
        if _UNIT.fullmatch(raws[0][-1:] + between + raws[1]):
            return True
        if inlines[run[-1]].kind.is_word and inlines[place].kind.is_word:
            return bool(gap.fullmatch(between))
        has_words = any(inlines[each].kind.is_word for each in (*run[-3:], place))
        return not between or (between == " " and not has_words)

    def as_one(run: list[int]) -> Found:
        kinds = [inlines[place].kind for place in run]
        is_word, is_ordered = any(k.is_word for k in kinds), any(k.keeps_order for k in kinds)
        kind = next(k for k in Kind if (k.is_word, k.keeps_order) == (is_word, is_ordered))
        name = next((inlines[at].name for at in run if inlines[at].name == UNSPELLABLE), None)
        return run[0], run[-1] + 1, Inline(kind, fragment.text[run[0] : run[-1] + 1], name)

    for place in inlines:
        if runs and joins(runs[-1], place):
            runs[-1].append(place)
        else:
            runs.append([place])
    return fragment.with_inlines(as_one(run) for run in runs if run[1:])


def compile_patterns(expressions: str | Iterable[str]) -> list[regex.Pattern]:
    compiled = []
    for expression in [expressions] if isinstance(expressions, str) else expressions:
        try:
            compiled.append(regex.compile(expression))
        except regex.error as error:
            raise UserError(f"{expression} is not a regular expression: {error}.") from None
    return compiled


def protected(fragment: Fragment, patterns: Iterable[regex.Pattern]) -> Fragment:
    """With an inline for each match between those that it has."""
    for pattern in patterns:
        stretches = _BETWEEN_IDS.finditer(fragment.text)
        matches = (m for part in stretches for m in pattern.finditer(fragment.text, *part.span()))
        fragment = fragment.with_inlines(_word(found) for found in matches if found[0])
    return fragment
