"""Pairing the texts between two known places, where no digest says which is which."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import log

from mtrans.alignment.beads import BLOCK, Piece, align_texts
from mtrans.updates.matching import Link, Matching

Sides = tuple[list[Piece], list[Piece]]
FEW = 3  # texts in a row, which are taken for those that stand in their place
_FARTHEST = 50
_USUAL = 200  # imagined characters on each side, for a ratio of lengths
_BETTER = 0.25  # in the log of that ratio
_EDGE = Piece("0", BLOCK)  # a copy at each end tells the aligner that the sides belong together


def aligned(gaps: Sequence[Sides], examples: Sides) -> Iterator[list[tuple[list[int], list[int]]]]:
    """For each gap, its sources and their translations in groups."""
    sizes = [_USUAL + sum(len(piece.text) for piece in side) for side in examples]
    pairs = [([_EDGE, *old, _EDGE], [_EDGE, *new, _EDGE]) for old, new in gaps]
    for (old, new), beads in zip(gaps, align_texts([*pairs, examples]), strict=False):
        found = Matching(len(old), len(new))
        for bead in beads:
            olds = [at - 1 for at in bead.source if 0 < at <= len(old)]
            news = [at - 1 for at in bead.target if 0 < at <= len(new)]
            if olds and news:
                found.link(olds, news)
        ratio = sizes[1] / sizes[0]
        lengths = [len(p.text) * ratio for p in old], [float(len(p.text)) for p in new]
        for olds, news in found.gaps():
            if min(len(olds), len(news)) <= FEW:
                for one, other in by_length(olds, news, *lengths):
                    found.link([one], [other])
        links = [link for at, link in found.by_old.items() if at == link.olds[0]]
        for link, side, step in product(links, (0, 1), (1, -1)):
            _widen(found, link, side, step, (old, new), lengths)
        yield [link[:2] for link in links]


def _widen(
    found: Matching, link: Link, side: int, step: int, sides: Sides, lengths: Sequence[list[float]]
) -> None:
    """A text beside an edited one is joined to it, if their lengths then fit much better.

    That is the safer guess. Taken for deleted or added, it would stay when its source changes.
    """
    own, other, taken = link[:2][side], link[:2][1 - side], (found.by_old, found.by_new)[side]
    at = own[-1] + 1 if step > 0 else own[0] - 1
    if at in taken or not 0 <= at < len(sides[side]):
        return
    now, aim = sum(lengths[side][i] for i in own), sum(lengths[1 - side][i] for i in other)
    before, after = (abs(log((size + 1) / (aim + 1))) for size in (now, now + lengths[side][at]))
    if sides[side][at].kind == sides[side][own[0]].kind and after < before - _BETTER:
        own[:], taken[at] = sorted([*own, at]), link


def by_length(
    olds: list[int], news: list[int], old: Sequence[float], new: Sequence[float]
) -> list[tuple[int, int]]:
    """Each of the fewer with one of the others, in order."""
    if len(olds) > len(news):
        return [(one, other) for other, one in by_length(news, olds, new, old)]
    pairs, start = [], 0
    for number, one in enumerate(olds):
        choices = range(start, len(news) - len(olds) + number + 1)[:_FARTHEST]
        start = min((abs(new[news[at]] - old[one]), at) for at in choices)[1] + 1
        pairs.append((one, news[start - 1]))
    return pairs
