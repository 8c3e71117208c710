"""What must not carry over from a near match, whatever the model thinks of it."""

from collections import Counter

import regex

from mtrans.languages import Direction
from mtrans.segments.negation import negations
from mtrans.segments.width import narrowed
from mtrans.tokenizers.tokenizer import PLACEHOLDERS
from mtrans.translation import extent
from mtrans.translation.near.examples import Example
from mtrans.translation.near.index import WORD
from mtrans.translation.near.quotes import MARK

_LEAST_LENGTH = 0.8  # of what the example suggests
_LEAST_EDIT = 0.6  # of the letters in which the sources differ
_SMALL_WORD = 3  # letters; one such as "in" or "the" says little, and may be in both languages
_STEM = 6  # letters
_SIGN = regex.compile(rf"[\p{{S}}\p{{Ps}}\p{{Pe}}*]|(?<!\p{{L}})[{MARK}]|[{MARK}](?!\p{{L}})")
_DIGITS = regex.compile(r"\d+")


def is_negated_alike(source: str, example: Example, language: str) -> bool:
    return negations(source, language) == negations(example.source, language)


def are_kept(text: str, source: str, plain: str, example: Example, direction: Direction) -> bool:
    """Whether a text has the source's placeholders, numbers, names and negations, and its length.

    `plain` is the model's own translation. All are masked.
    """
    names = _names(source, plain, example)

    def values(each: str) -> list[str]:
        words = (word for word in WORD.findall(_DIGITS.sub(r" \g<0> ", each).casefold()))
        return [word for word in words if word in names or word.isdigit()]

    own, its, their_source = map(extent.letters, (source, example.target, example.source))
    return (
        _placeholders(text) == _placeholders(source)
        and values(text) in (values(plain), values(source))
        and negations(text, direction.target) in _negations_due(source, plain, example, direction)
        and _has_its_signs(text, source, example)
        and not _says_twice(text, plain, example)
        and _is_edited(text, source, example)
        and extent.letters(text) >= _LEAST_LENGTH * (its + own - their_source)
    )


def _negations_due(source: str, plain: str, example: Example, direction: Direction) -> set[int]:
    """One that the source only implies, as "unsupported" does, is for the model to say."""
    stated = negations(source, direction.source)
    own, theirs = (negations(each, direction.target) for each in (plain, example.target))
    most = max(own, min(theirs, stated))  # the model often drops one
    return {most, own or most}


def _is_edited(text: str, source: str, example: Example) -> bool:
    """A word that has left the source must take one with it, and a new one must bring one."""
    new, old, new_target, old_target = (
        Counter(WORD.findall(each.casefold()))
        for each in (source, example.source, text, example.target)
    )
    changes = (old - new, old_target - new_target), (new - old, new_target - old_target)
    return all(_letters(its) >= _LEAST_EDIT * _letters(own, _SMALL_WORD) for own, its in changes)


def _letters(words: Counter[str], above: int = 0) -> float:
    return sum(n for n in map(extent.letters, words.elements()) if n > above)


def _has_its_signs(text: str, source: str, example: Example) -> bool:
    """Brackets, quotation marks and symbols: the source's, with or without people's changes."""
    its, own, theirs, their_source = map(_signs, (text, source, example.target, example.source))
    return its in (own, own + theirs - their_source)


def _signs(text: str) -> Counter[str]:
    return Counter('"' if sign in MARK else sign for sign in _SIGN.findall(narrowed(text)))


def _says_twice(text: str, plain: str, example: Example) -> bool:
    """Whether it has taken a word from each translation, in whatever form."""
    its, own, theirs = (
        Counter(word[:_STEM] for word in WORD.findall(each.casefold()) if word[_SMALL_WORD:])
        for each in (text, plain, example.target)
    )
    return any(count > max(1, own[stem], theirs[stem]) for stem, count in its.items())


def _names(source: str, plain: str, example: Example) -> set[str]:
    """Words that a translation has copied, and that may be names which tell the sources apart."""
    words, theirs = WORD.findall(source), WORD.findall(example.source)
    own, its = ([word.casefold() for word in each] for each in (words, theirs))
    copied = set(WORD.findall(f"{plain} {example.target}".casefold()))
    # Those that both sources have may have changed places.
    names = set(own) ^ set(its)
    shared = [[word for word in each if word not in names] for each in (own, its)]
    names |= {one for one, other in zip(*shared, strict=False) if one != other}
    capitals = {word.casefold() for word in (*words, *theirs) if not word.islower()}
    return {name for name in names & copied if len(name) > _SMALL_WORD or name in capitals}


def _placeholders(text: str) -> Counter[str]:
    return Counter(character for character in text if character in PLACEHOLDERS)
