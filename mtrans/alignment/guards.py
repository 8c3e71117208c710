"""What tells a translation from a left-over, and from a text that only lies beside its source."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import regex

from mtrans.alignment.lattice import Bead
from mtrans.alignment.paths import named_languages
from mtrans.data.held_out import source_key
from mtrans.data.wrong_language import foreign_language, is_prose, language_of_most
from mtrans.errors import UserError
from mtrans.formats.reading import OtherLanguages
from mtrans.languages import Direction, Language, english_name, is_same
from mtrans.segments.variables import arguments

_SAMPLE, _ENOUGH = 40, 5  # sentences
_A_SENTENCE, _BEYOND_DOUBT, _OTHER_NUMBERS = 1.5, 12, 5  # log odds
_A_BEAD = 5, 1  # the same, if hardly any of the shorter text pairs, and if all does
_FEWEST_MESSAGES = 20
_NUMBER = regex.compile(r"[0-9]+")
_WORD = regex.compile(r"[\p{L}\p{M}]+")


def is_left_over(source: str, target: str, direction: Direction) -> bool:
    """A copy, or the source as it once was, or a pair that is in the target language twice."""
    if source_key(source) == source_key(target) or not _WORD.search(target):
        return True
    own, other = (Language.of(language).code for language in direction[:2])
    if own == other:
        return False
    return foreign_language(target, other) == own or foreign_language(source, own) == other


def samples(*sides: Sequence[str]) -> list[list[str]]:
    """Prose from all over each side, without what the other has too."""
    shared = set(sides[0]).intersection(sides[1])
    own = [[text for text in side if text not in shared] for side in sides]
    return [list(filter(is_prose, side[:: 1 + len(side) // _SAMPLE])) for side in own]


def are_swapped(samples: Sequence[Sequence[str]], direction: Direction) -> bool:
    found = [language_of_most(*side) for side in zip(samples, direction[:2], strict=True)]
    return found[::-1] == [Language.of(language).code for language in direction[:2]]


def are_named_the_other_way(paths: Sequence[Path], direction: Direction) -> bool:
    named = named_languages(paths)
    is_turned = all(a and is_same(a, b) for a, b in zip(named[::-1], direction[:2], strict=True))
    return is_turned and not is_same(direction.source, direction.target)


def check_languages(
    samples: Sequence[Sequence[str]], paths: Sequence[Path], direction: Direction
) -> None:
    """A translation may be mostly left-overs, so it is no fault that it has the source's."""
    named = named_languages(paths)
    for sample, path, language, name in zip(samples, paths, direction[:2], named, strict=True):
        found = language_of_most(sample, language)
        is_named_so = found and name and is_same(found, name)
        is_left = path == paths[1] and found == Language.of(direction.source).code
        if found and not is_left and (is_named_so or len(sample) >= _ENOUGH):
            raise OtherLanguages(
                f"{path}: it is in {english_name(found)}, but the languages wanted are "
                f"{direction.source} and {direction.target}."
            )


def have_same_variables(source: str, target: str) -> bool:
    """A plural's form may spell its count out, or show one that the source's does not."""
    own, other = set(arguments(source)), set(arguments(target))
    return len(own ^ other) <= 1


def lengths_are_unrelated(pairs: Sequence[tuple[str, str]]) -> bool:
    lengths = np.log([[len(source), len(target)] for source, target in pairs]).T
    is_telling = len(pairs) >= _FEWEST_MESSAGES and lengths.std(axis=1).min() > 0.3
    return bool(is_telling and np.corrcoef(lengths)[0, 1] < 0.35)


def is_borne_out(beads: Sequence[Bead], texts: Sequence[Sequence[str]], size: int) -> bool:
    """Any two texts agree a little by luck. But of a sentence or two, little can be asked.

    Two pages of one site agree in their frame, and then their numbers give them away.
    """
    sound = [bead for bead, two in zip(beads, texts, strict=True) if not _numbers_differ(two)]
    against = _OTHER_NUMBERS * max(len(beads) - len(sound) - 1, 0)
    paired = max(sum(len(bead.source) for bead in beads), sum(len(bead.target) for bead in beads))
    a_bead = np.interp(paired, [0, size], _A_BEAD)
    needed = min(_A_SENTENCE * (size - 2), max(_BEYOND_DOUBT, float(a_bead) * len(beads)))
    most = max(needed, _BEYOND_DOUBT) / 2  # or one sentence in common would carry the rest
    return bool(beads) and sum(min(bead.evidence, most) for bead in sound) - against > needed


def unrelated(paths: Sequence[Path]) -> UserError:
    return UserError(
        f"{paths[1]} does not look like a translation of {paths[0]}: too little of the two agrees, "
        "in that order."
    )


def _numbers_differ(texts: Sequence[str]) -> bool:
    one, other = ({found.lstrip("0") for found in _NUMBER.findall(text)} for text in texts)
    return bool(one - other and other - one)
