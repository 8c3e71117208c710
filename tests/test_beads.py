"""The aligner, on made-up languages that share no spelling."""

from collections import defaultdict
from itertools import combinations, pairwise
from random import Random

import numpy as np
import pytest

from mtrans.alignment import anchors, beads, lattice
from mtrans.alignment.beads import Piece, align_texts
from mtrans.alignment.lattice import SHAPES, Band, Block
from mtrans.alignment.words import Words
from scripts.bench.align import damaged, scores

ALPHABETS = "abcdefghilmnoprstu", "აბგდევზთიკლმნოპრსტ"


def made_up(size, seed, freedom=0.1):
    """Each side leaves out that share of the words."""
    random = Random(0)
    words = [
        ["".join(random.choices(letters, k=random.randint(3, 8))) for _ in range(600)]
        for letters in ALPHABETS
    ]
    random, weights = Random(seed), [1 / rank for rank in range(5, 605)]
    meanings = (random.choices(range(600), weights, k=random.randint(4, 24)) for _ in range(size))
    return [
        tuple(
            " ".join(own[at] for at in meaning if at == meaning[0] or random.random() > freedom)
            for own in words
        )
        for meaning in meanings
    ]


def beads_of(sides):
    return align_texts([tuple([Piece(text) for text in side] for side in sides)])[0]


def pairs_of(sides):
    return [
        [" ".join(side[at] for at in units) for side, units in zip(sides, bead, strict=False)]
        for bead in beads_of(sides)
    ]


@pytest.mark.parametrize("seed", range(2))
def test_dropped_and_joined_lines_are_found(seed):
    sides, right = damaged(made_up(120, seed), 0.1, seed)
    assert scores(pairs_of(sides), right)["f1"] > 0.95


def test_a_free_translation_with_a_preface_and_without_a_chapter():
    sides, right = damaged(pairs := made_up(200, 1, freedom=0.25), 0.2, 1)
    extra = [pair for pair in made_up(100, 2) if pair not in pairs]
    sides[0][:0] = (source for source, _ in extra[:60])
    middle = sides[1].index(next(target for _, target in right[90:] if target in sides[1]))
    sides[1][middle:middle] = (target for _, target in extra[60:])
    assert scores(pairs_of(sides), right)["f1"] > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_beads_of_any_texts_are_in_order_and_within_them(seed):
    random = Random(seed)
    odd = ["", " ", "?", "1", "同じ", "a " * 300, "😀"]
    pairs = made_up(random.randrange(25), seed) + [(text, text) for text in random.sample(odd, 3)]
    random.shuffle(pairs)
    sides = damaged(pairs, random.random(), seed).sides
    found = beads_of(sides)
    assert found == beads_of(sides)
    assert all(0.5 < bead.score <= 1 for bead in found)
    for side, texts in enumerate(sides):
        used = [at for bead in found for at in bead[side]]
        assert used == sorted(set(used) & set(range(len(texts))))


def test_the_band_finds_what_the_whole_lattice_does(monkeypatch):
    sides = damaged(made_up(90, 4), 0.1, 4).sides
    in_band = [bead[:2] for bead in beads_of(sides)]

    def everything(_, rows, columns):
        edges = pairwise([*range(0, len(rows) + 1, lattice.ROWS), len(rows) + 1])
        return Band([Block(range(*edge), range(len(columns) + 1)) for edge in edges])

    monkeypatch.setattr(beads, "band_along", everything)
    assert in_band == [bead[:2] for bead in beads_of(sides)]


@pytest.mark.parametrize("apart", [10, 10**9])
def test_the_band_grows_in_proportion_to_the_text(apart):
    def cells(size):
        known = np.arange(1, size, apart).repeat(2).reshape(-1, 2)
        return len(anchors.band_along(known, range(size), range(size)).rows)

    assert cells(8000) < 2.05 * cells(4000)


@pytest.mark.parametrize("seed", range(4))
def test_chances_are_those_of_every_path_taken_in_turn(seed, monkeypatch):
    monkeypatch.setattr(lattice, "_GAP_OPENS", opens := -2.0)
    random, (height, width) = np.random.default_rng(seed), (4, 3)
    odds, skips = random.normal(0, 4, (len(SHAPES), height + 1, width + 1)), (-1.0, -1.5)
    sums = defaultdict(float)

    def walk(i, j, total, path, is_across=False):
        """Within a row, a gap comes after any skips, and is the last step."""
        if (i, j) == (height, width):
            for key in [None, *path]:
                sums[key] += np.exp(total)
        steps = [(*shape, number) for number, shape in enumerate(SHAPES.tolist())]
        for down, right, number in steps:
            if i + down <= height and j + right <= width:
                bead = range(i, i + down), range(j, j + right)
                walk(i + down, j + right, total + odds[number, i + down, j + right], [*path, bead])
        for down, right in (1, 0), (1, 1), (0, 1):
            if is_across and not down:
                continue
            if down != right and i + down <= height and j + right <= width:
                walk(i + down, j + right, total + skips[right], path)
            for size in range(1, height + 1):
                if i + down * size <= height and j + right * size <= width:
                    gap = total + opens + size * lattice._GAP_GOES_ON
                    walk(i + down * size, j + right * size, gap, path, not down)

    walk(0, 0, 0.0, [])
    band = Band([Block(range(height + 1), range(width + 1))])
    found, total = lattice.likely_beads(band, odds.reshape(len(SHAPES), -1), np.array(skips))
    chances = {key: own / sums[None] for key, own in sums.items() if key and own > sums[None] / 2}
    assert total == pytest.approx(np.log(sums[None]))
    assert {bead[:2]: bead.score for bead in found} == pytest.approx(chances, abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_no_chain_of_anchors_is_longer(seed):
    cells = np.unique(np.random.default_rng(seed).integers(0, 8, (9, 2)), axis=0)
    chains = (list(own) for size in range(10) for own in combinations(cells.tolist(), size))
    sound = [own for own in chains if all(a[1] <= b[1] for a, b in pairwise(own))]
    found = anchors.longest_chain(cells).tolist()
    assert found in sound
    assert len(found) == len(sound[-1])


def test_a_bead_is_no_evidence_for_itself():
    words = Words(*zip(*made_up(10, 5), strict=True))
    block = Block(range(11), range(11))
    words.learn(np.arange(1, 11).repeat(2).reshape(-1, 2), np.ones((10, 2), int))
    assert abs(words.evidence(block)).max() < 1e-4
