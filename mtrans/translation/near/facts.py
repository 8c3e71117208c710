"""What must not carry over from a near match, whatever the model thinks of it."""

from collections import Counter

import regex

from mtrans.languages import Direction
from mtrans.segments.negation import negations
from mtrans.tokenizers.tokenizer import PLACEHOLDERS
from mtrans.translation import extent
from mtrans.translation.near.examples import Example
from mtrans.translation.near.index import WORD

_LEAST_LENGTH = 0.8  # of what the example suggests
_SMALL_WORD = 3  # letters; one such as "in" or "the" says little, and may be in both languages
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

    noes = [negations(each, direction.target) for each in (text, plain, example.target)]
    own, its, their_source = map(extent.letters, (source, example.target, example.source))
    return (
        _placeholders(text) == _placeholders(source)
        and values(text) in (values(plain), values(source))
        and noes[0] in noes[1:]
        and _is_edited(text, source, example)
        and extent.letters(text) >= _LEAST_LENGTH * (its + own - their_source)
    )


def _is_edited(text: str, source: str, example: Example) -> bool:
    """A word that has left the source must take one with it, and a new one must bring one."""
    new, old, new_target, old_target = (
        Counter(WORD.findall(each.casefold()))
        for each in (source, example.source, text, example.target)
    )
    changes = (old - new, old_target - new_target), (new - old, new_target - old_target)
    return all(
        its or max(map(extent.letters, own), default=0) <= _SMALL_WORD for own, its in changes
    )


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
