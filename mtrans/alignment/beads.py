"""Aligning texts: by lengths and like spellings, then by what those beads teach (Moore 2002)."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from mtrans.alignment.anchors import band_along, find_anchors
from mtrans.alignment.lattice import SHAPES, Band, Bead, likely_beads
from mtrans.alignment.lengths import Lengths
from mtrans.alignment.structure import Structure
from mtrans.alignment.words import Words

BLOCK = "block"  # of no known kind
_ROUNDS = 5
# Lengths alone hardly tell a free translation from none. So until there are words to judge by,
# which is in the last round, each unit outside a gap gets these log odds on trust.
_TRUST = 0.3
_SETTLED = 0.02  # the share of beads that are new in a round
_SURE = 0.8  # of a bead to learn from
_USUAL = np.array([72, 7, 7, 1, 1.5, 1.5, 0.2, 0.2, 0.3, 0.3, 0.1, 0.1, 3, 3])  # SHAPES, skips
_DOUBT = 30  # imagined beads of those shapes
_GAP = 5  # units
_LUCK = 1.5
_COPY = 8.0  # the least log odds of a unit and its copy


class Piece(NamedTuple):
    """What is aligned: a sentence, a line or a paragraph."""

    text: str
    kind: str = ""  # of the block that it ends, such as a heading


Text = Sequence[Piece]


def align_texts(pairs: Sequence[tuple[Text, Text]]) -> list[list[Bead]]:
    """The beads of each pair of texts, in order. What one pair teaches serves all."""
    if not any(source and target for source, target in pairs):
        return [[] for _ in pairs]
    sides = [[piece for pair in pairs for piece in pair[side]] for side in (0, 1)]
    bounds = [pairwise(accumulate([len(p[side]) for p in pairs], initial=0)) for side in (0, 1)]
    parts = [(range(*rows), range(*columns)) for rows, columns in zip(*bounds, strict=True)]
    aligner = _Aligner(sides[0], sides[1], parts)
    found = aligner.first_round()
    for _ in range(_ROUNDS):
        known = {bead[:2] for beads in found for bead in beads}
        found = aligner.next_round(found, _TRUST)
        if sum(bead[:2] not in known for beads in found for bead in beads) <= _SETTLED * len(known):
            break
    found = aligner.next_round(found, 0)
    return [
        [
            bead._replace(source=_from(rows, bead.source), target=_from(columns, bead.target))
            for bead in _beyond_luck(beads, rows, columns)
        ]
        for (rows, columns), beads in zip(parts, found, strict=True)
    ]


class _Aligner:
    def __init__(self, source: Text, target: Text, parts: list[tuple[range, range]]) -> None:
        texts = [[piece.text for piece in side] for side in (source, target)]
        self._parts, self._lengths, self._words = parts, Lengths(*texts), Words(*texts)
        self._structure = Structure(*([piece.kind for piece in side] for side in (source, target)))
        ids: dict[str, int] = {}
        self._ids = [np.array([-1, *(ids.setdefault(t, len(ids)) for t in side)]) for side in texts]
        self._priors = np.log(_USUAL / _USUAL.sum())

    def first_round(self) -> list[list[Bead]]:
        tries = []
        for ratio in self._lengths.likely_ratios():
            self._lengths.ratio = ratio
            tries.append(self._round([[] for _ in self._parts], _TRUST))
        return max(tries, key=lambda found: found[1])[0]

    def next_round(self, found: list[list[Bead]], trust: float) -> list[list[Bead]]:
        beads = [bead for its_beads in found for bead in its_beads]
        ends, shapes = _ends(beads), _shapes(beads)
        is_taught = np.array([bead.score > _SURE for bead in beads], bool)
        is_taught &= self._ids[0][ends[:, 0]] != self._ids[1][ends[:, 1]]
        if is_taught.any():
            for model in (self._lengths, self._structure, self._words):
                model.learn(ends[is_taught], shapes[is_taught])
        between = ends[1:] - shapes[1:] - ends[:-1]
        skips = between[(between.min(axis=1) == 0) & (between.max(axis=1) <= 3)].sum(axis=0)
        counts = np.append((shapes[:, None] == SHAPES).all(axis=2).sum(axis=0), skips)
        counts = counts + _DOUBT * _USUAL / _USUAL.sum()
        self._priors = np.log(counts / counts.sum())
        return self._round(found, trust)[0]

    def _round(self, known: list[list[Bead]], trust: float) -> tuple[list[list[Bead]], float]:
        source, target = self._words.in_common()
        found: list[tuple[list[Bead], float]] = []
        for (rows, columns), beads in zip(self._parts, known, strict=True):
            if not rows or not columns:
                found.append(([], 0.0))
                continue
            anchors = find_anchors(
                source.between(rows.start, rows.stop), target.between(columns.start, columns.stop)
            )
            anchors += rows.start, columns.start
            sure = _ends([bead for bead in beads if bead.score > _SURE])
            band = band_along(np.vstack([anchors, sure]), rows, columns)
            scores = self._scores(band)
            scores += trust * SHAPES.sum(axis=1, keepdims=True)
            found.append(likely_beads(band, scores, self._priors[-2:] + trust))
        return [beads for beads, _ in found], sum(odds for _, odds in found)

    def _scores(self, band: Band) -> np.ndarray:
        scores = self._lengths.evidence(band)
        scores += self._structure.evidence(band)
        scores += np.hstack([self._words.evidence(b).reshape(len(SHAPES), -1) for b in band.blocks])
        is_copy = self._ids[0][band.rows] == self._ids[1][band.columns]
        scores[0, is_copy] = scores[0, is_copy].clip(_COPY)
        scores += self._priors[: len(SHAPES), None]
        return scores


def _beyond_luck(beads: list[Bead], rows: range, columns: range) -> list[Bead]:
    """A run of beads between gaps needs more evidence, the more places it might have been in."""
    ends, shapes = _ends(beads), _shapes(beads)
    between = ends[1:] - shapes[1:] - ends[:-1]
    starts = np.flatnonzero((between.max(axis=1) > _GAP) | (between.min(axis=1) > _GAP / 2)) + 1
    left = np.array([len(rows), len(columns)]) - shapes.sum(axis=0)
    needed = _LUCK * np.log1p(left).sum()
    runs = (beads[start:end] for start, end in pairwise([0, *starts, len(beads)]))
    return [bead for run in runs if sum(bead.evidence for bead in run) > needed for bead in run]


def _ends(beads: list[Bead]) -> np.ndarray:
    return np.array([(bead.source.stop, bead.target.stop) for bead in beads], int).reshape(-1, 2)


def _shapes(beads: list[Bead]) -> np.ndarray:
    return np.array([(len(bead.source), len(bead.target)) for bead in beads], int).reshape(-1, 2)


def _from(part: range, units: range) -> range:
    return range(units.start - part.start, units.stop - part.start)
