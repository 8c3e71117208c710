"""Which items of an old row and of a new one belong together, found in rounds from sure to less."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from difflib import SequenceMatcher
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from mtrans.alignment.anchors import longest_chain

Keys = Sequence[Hashable]  # an item whose key is empty takes no part in a round
_ROUNDS = 6
_SHARE = 4  # one in so many


class Link(NamedTuple):
    olds: list[int]
    news: list[int]
    has_moved: bool = False


def common(old: Keys, new: Keys) -> list[tuple[int, int]]:
    """Equal items, in order."""
    if old == new:
        return [(index, index) for index in range(len(old))]
    runs = SequenceMatcher(None, old, new).get_matching_blocks()
    return [(one + step, other + step) for one, other, size in runs for step in range(size)]


def _sure(old: Keys, new: Keys) -> list[tuple[int, int]]:
    """The longest chain of the items that both rows have equally often, as in a patience diff."""
    places: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, keys in enumerate((old, new)):
        for index, key in enumerate(keys):
            places[key][side].append(index)
    pairs = (zip(*both, strict=True) for both in places.values() if len(both[0]) == len(both[1]))
    return longest_chain(np.array([*chain(*pairs)], int).reshape(-1, 2)).tolist()


def _likely(old: Keys, new: Keys) -> list[tuple[int, int]]:
    """A few repeated items among many others may be any of their copies."""
    found = common(old, new)
    return found if _SHARE * len(found) >= min(len(old), len(new)) else []


class Matching:
    def __init__(self, olds: int, news: int) -> None:
        self._ends = Link([olds], [news])
        self.by_old: dict[int, Link] = {}
        self.by_new: dict[int, Link] = {}

    def link(self, olds: Sequence[int], news: Sequence[int], has_moved: bool = False) -> None:
        link = Link(list(olds), list(news), has_moved)
        self.by_old |= dict.fromkeys(olds, link)
        self.by_new |= dict.fromkeys(news, link)

    def copy(self) -> "Matching":
        other = copy(self)
        other.by_old, other.by_new = dict(self.by_old), dict(self.by_new)
        return other

    def gaps(self) -> Iterator[tuple[list[int], list[int]]]:
        """What is left on both sides between two links that have not moved."""
        firsts = sorted(old for old, link in self.by_old.items() if old == link.olds[0])
        fixed = (self.by_old[old] for old in firsts if not self.by_old[old].has_moved)
        for before, after in pairwise([Link([-1], [-1]), *fixed, self._ends]):
            olds = [i for i in range(before.olds[-1] + 1, after.olds[0]) if i not in self.by_old]
            news = [i for i in range(before.news[-1] + 1, after.news[0]) if i not in self.by_new]
            if olds and news:
                yield olds, news

    def in_order(self, old: Keys, new: Keys) -> None:
        """What is repeated in one gap may no longer be in the smaller ones of the next round."""
        for _ in range(_ROUNDS):
            before = len(self.by_old)
            for olds, news in self.gaps():
                olds, news = [i for i in olds if old[i]], [i for i in news if new[i]]
                keys = [old[i] for i in olds], [new[i] for i in news]
                for one, other in _sure(*keys) or _likely(*keys):
                    self.link([olds[one]], [news[other]])
            if len(self.by_old) == before:
                return

    def anywhere(self, old: Keys, new: Keys) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, key in enumerate(old):
            if key and index not in self.by_old:
                waiting[key].append(index)
        for index, key in enumerate(new):
            if index not in self.by_new and waiting.get(key):
                self.link([waiting[key].popleft()], [index], has_moved=True)

    def beside_moved(self, old: Keys, new: Keys) -> None:
        """Neighbours have moved along, if their keys are equal."""
        for link in [link for link in self.by_old.values() if link.has_moved]:
            for step in (1, -1):
                one, other = link.olds[0] + step, link.news[0] + step
                while self._are_free(one, other) and old[one] == new[other]:
                    self.link([one], [other], has_moved=True)
                    one, other = one + step, other + step

    def _are_free(self, old: int, new: int) -> bool:
        is_inside = 0 <= old < self._ends.olds[0] and 0 <= new < self._ends.news[0]
        return is_inside and old not in self.by_old and new not in self.by_new
