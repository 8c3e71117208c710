"""The evidence of words: those spelt alike, and those that the beads so far show to translate.

A word that has a usual translation speaks for a bead with it, the more the rarer that is, and
against a bead without. A table would explain any bead that it learnt from, so each block is judged
by what was learnt elsewhere.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from mtrans.alignment.lattice import LONGEST, SHAPES, Block
from mtrans.data.arrays import Corpus, Sentences, count_up
from mtrans.data.lexical_table import learn_links, sample_pairs
from mtrans.data.stems import stems_of

_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])\p{Mn}+")
_MARKS = {"?؟": "qqa", "!": "qqb", ":": "qqc", "(": "qqd", '"“”„«»「」『』': "qqe", ";؛": "qqf"}
_SPELLING = str.maketrans(
    {mark: f" {word} " for marks, word in _MARKS.items() for mark in marks}
    | dict(zip("kzyw\n", "cciv ", strict=True))
    | dict(zip("абвгдеэзиіыјклмнопрстуфхц", "abvgdeeciiijclmnoprstufhc", strict=True))
    | dict(zip("αβγδεζηικλμνξοπρσςτυφω", "abgdeceiclmnxoprsstifo", strict=True))
    | {"ж": "j", "ч": "ch", "ш": "sh", "ю": "iu", "я": "ia", "ь": "", "θ": "th", "χ": "ch"}
)
_DIGIT = regex.compile(r"[\d--0-9]", regex.V1)
_NUMBER = regex.compile(r"\d+")
_MOST_LINKS = 3_000_000
_LONGEST_PAIR = 10_000  # links
_DOUBT = 1.5  # imagined examples of a word, in which only its spelling counts
_ALIKE = 0.8  # the chance that a word which both texts have as often stays as it is
_NUMBER_STAYS = 0.6  # the same for a number, even if the other text lacks it
_MOST_RELIABLE = 0.95
_NEARBY, _TOPICAL = 10, 0.2  # units, and their share in how likely a word is by chance
_MARK = 0.02  # more for a mark, which any two texts have in common
_WEIGHT = 0.5  # a word and its translation give the same evidence twice


class _Side(NamedTuple):
    units: Sentences
    bounds: np.ndarray  # (units + 1,), in tokens
    rarity: np.ndarray  # (tokens,), one over the chance of meeting its word there

    @classmethod
    def of(cls, units: Sentences, is_mark: np.ndarray) -> "_Side":
        bounds, owners = np.append(units.starts, len(units.ids)), units.owners()
        keys = units.ids.astype(np.int64) << 32 | owners
        known = np.sort(keys)
        nearby = known.searchsorted(keys + _NEARBY, "right") - known.searchsorted(keys - _NEARBY)
        first, last = (bounds.take(owners + by, mode="clip") for by in (-_NEARBY, _NEARBY + 1))
        overall = np.bincount(units.ids)[units.ids] / (len(units.ids) + 200)
        chance = _TOPICAL * nearby / (last - first).clip(200) + (1 - _TOPICAL) * overall
        chance[is_mark[units.ids]] += _MARK
        return cls(units, bounds, (1 / chance).astype(np.float32))

    def spans(self, ends: np.ndarray, sizes: np.ndarray) -> Sentences:
        starts = self.bounds[ends - sizes]
        lengths = self.bounds[ends] - starts
        return Sentences(self.units.ids[starts.repeat(lengths) + count_up(lengths)], lengths)

    def window(self, ends: range) -> "_Window":
        bounds = self.bounds.take(np.arange(ends.start - LONGEST, ends.stop), mode="clip")
        tokens = slice(bounds[0], bounds[-1])
        words, places = np.unique(self.units.ids[tokens], return_inverse=True)
        return _Window(words, places, bounds - bounds[0], self.rarity[tokens])


class _Window(NamedTuple):
    """The units of one side that the beads of a block can hold."""

    words: np.ndarray
    places: np.ndarray  # (tokens,), in `words`
    bounds: np.ndarray
    rarity: np.ndarray


class Words:
    def __init__(self, source: Sequence[str], target: Sequence[str]) -> None:
        texts = [_spelt_alike(text) for text in (*source, *target)]
        stems = stems_of(texts, bits=31)
        known, ids = np.unique(stems.ids, return_inverse=True)
        both, self._size = Sentences(ids, stems.lengths), len(known)
        parts = both.between(0, len(source)), both.between(len(source), len(both))
        is_mark = np.isin(known, stems_of(list(_MARKS.values()), bits=31).ids)
        self._sides = [_Side.of(part, is_mark) for part in parts]
        counts = np.array([np.bincount(part.ids, minlength=self._size) for part in parts])
        self._alike = _ALIKE * counts.min(axis=0) / counts.max(axis=0)
        is_number = np.isin(known, stems_of(_NUMBER.findall(" ".join(texts)), bits=31).ids)
        self._alike[is_number] = self._alike[is_number].clip(_NUMBER_STAYS)
        self.learn(np.zeros((0, 2), int), np.zeros((0, 2), int))

    def learn(self, ends: np.ndarray, shapes: np.ndarray) -> None:
        """From beads in their order: (beads, 2) each."""
        corpus = Corpus(
            *(side.spans(ends[:, n], shapes[:, n]) for n, side in enumerate(self._sides))
        )
        short = np.flatnonzero(corpus.source.lengths * corpus.target.lengths <= _LONGEST_PAIR)
        chosen = short[np.sort(sample_pairs(corpus.select(short), _MOST_LINKS))]
        self._corpus, self._ends = corpus.select(chosen), ends[chosen, 0]
        pairs, entries, beliefs, table = learn_links(self._corpus)
        taught, each = np.unique(pairs << 32 | entries, return_inverse=True)
        self._pairs, self._entries = taught >> 32, taught & 0xFFFFFFFF
        self._beliefs, self._counts = np.bincount(each, beliefs), table.counts
        self._beads = np.bincount(self._entries)
        self._table = table._replace(counts=_discounted(table.counts, self._beads))
        self._seen = [np.bincount(side.ids, minlength=self._size) for side in self._corpus]
        self._linked = [np.bincount(ids, self._table.counts, self._size) for ids in self._table[:2]]
        self._firsts = np.searchsorted(self._table.sources, np.arange(self._size + 1))

    def in_common(self) -> tuple[Sentences, Sentences]:
        """Both texts, with each word of the target as its sure translation, or else as -1."""
        sources, targets, counts = self._table
        seen = np.maximum(self._seen[0][sources], self._seen[1][targets])
        is_sure = (counts > 0.75) & (counts > 0.25 * seen)
        meaning = np.where(self._alike > _ALIKE / 3, np.arange(self._size), -1)
        meaning[targets[is_sure]] = sources[is_sure]
        source, target = (side.units for side in self._sides)
        return source, Sentences(meaning[target.ids], target.lengths)

    def evidence(self, block: Block) -> np.ndarray:
        """(SHAPES, rows, columns)"""
        windows = [side.window(ends) for side, ends in zip(self._sides, block, strict=True)]
        near = np.searchsorted(self._ends, [block.rows.start - LONGEST, block.rows.stop + LONGEST])
        entries, owed = self._owed(slice(*np.searchsorted(self._pairs, near)))
        links = self._links(windows[0].words, windows[1].words, entries, owed)
        found = []
        for side, counts in enumerate([links.T, links]):
            words, learnt = windows[side].words, self._corpus[side]
            tokens = learnt.between(*near).ids if near[0] < near[1] else learnt.ids[:0]
            seen = self._seen[side][words] - _sums(words, tokens) + _DOUBT
            linked = self._linked[side][words] + _DOUBT * self._alike[words]
            linked -= _sums(words, self._table[side][entries], owed)
            reliability = (linked / seen).clip(0, _MOST_RELIABLE)
            found.append(_explained(windows[side], windows[1 - side], counts / seen, reliability))
        return _WEIGHT * np.array(
            [
                _last(found[0][right - 1], down).T + _last(found[1][down - 1], right)
                for down, right in SHAPES
            ]
        )

    def _owed(self, links: slice) -> tuple[np.ndarray, np.ndarray]:
        """Their entries in the table, and what each would lose without them."""
        entries, each, beads = np.unique(self._entries[links], False, True, True)
        counts = self._counts[entries] - np.bincount(each, self._beliefs[links])
        rest = _discounted(counts, self._beads[entries] - beads)
        return entries, self._table.counts[entries] - rest

    def _links(
        self, sources: np.ndarray, targets: np.ndarray, entries: np.ndarray, owed: np.ndarray
    ) -> np.ndarray:
        """(sources, targets): how often they were linked, but for what is owed to the block."""
        sizes = self._firsts[sources + 1] - self._firsts[sources]
        listed = self._firsts[sources].repeat(sizes) + count_up(sizes)
        counts = self._table.counts[listed] - _sums(listed, entries, owed)
        links = np.zeros((len(sources), len(targets) + 1), np.float32)
        rows = np.arange(len(sources))
        links[rows.repeat(sizes), _places(targets, self._table.targets[listed])] = counts.clip(0)
        links[rows, _places(targets, sources)] += _DOUBT * self._alike[sources]
        return links[:, :-1]


def _discounted(counts: np.ndarray, beads: np.ndarray) -> np.ndarray:
    """Without one bead's share, since any two words of a bead may be linked once."""
    return counts * (1 - 1 / beads.clip(1))


def _explained(
    own: _Window, other: _Window, chances: np.ndarray, reliability: np.ndarray
) -> np.ndarray:
    """(LONGEST, other's ends, own bounds): the running sum of the log odds of the own words, given
    the last 1, 2, ... units of the other side. `chances` is (other's words, own words).
    """
    has = np.zeros((len(other.bounds), len(other.words)), np.float32)
    units = np.arange(1, len(other.bounds)).repeat(np.diff(other.bounds))
    np.add.at(has, (units, other.places), other.rarity)
    support = has @ chances.astype(np.float32)  # (other's bounds, own words)
    tokens = np.flatnonzero(reliability[own.places] > 0.01)
    bounds, unexplained = np.searchsorted(tokens, own.bounds), (1 - reliability).astype(np.float32)
    sums = np.zeros((len(has) - LONGEST, len(tokens) + 1), np.float32)
    found, within = [], np.zeros_like(support[LONGEST:])
    for size in range(1, LONGEST + 1):
        within += support[LONGEST - size + 1 :][: len(within)]
        lengths = _last(other.bounds, size).clip(1).astype(np.float32)
        odds = np.log(unexplained + within / lengths[:, None])
        np.cumsum(odds[:, own.places[tokens]], axis=1, out=sums[:, 1:])
        found.append(sums[:, bounds])
    return np.array(found)


def _last(running: np.ndarray, size: int) -> np.ndarray:
    """From running sums over a window, those of the last units before each end."""
    return running[..., LONGEST:] - running[..., LONGEST - size : -size]


def _places(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """In a sorted array, or else just after it."""
    places = np.searchsorted(known, wanted)
    return np.where(np.append(known, -1)[places] == wanted, places, len(known))


def _sums(known: np.ndarray, keys: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(_places(known, keys), values, len(known) + 1)[:-1]


def _spelt_alike(text: str) -> str:
    """So that Канада meets Canada, and ٣ meets 3. Marks such as ? become words."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        text = _DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], 0)), text)
    return _NUMBER.sub(r" \g<0> ", text.lower().translate(_SPELLING))
