"""Which pairs are not worth training on, and a record of each one that is dropped."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TextIO

from mtrans.config.schema import DataConfig
from mtrans.data.arrays import IdPair
from mtrans.data.readers import Pair

_RATIO_SLACK = 6  # tokens; a short phrase may well have a long translation


class Dropped:
    def __init__(self, listing: TextIO) -> None:
        self.reasons: Counter[str] = Counter()
        self._listing = listing

    def add(self, pair: Pair, reason: str) -> None:
        self.reasons[reason] += 1
        self._listing.write(f"{pair.file}:{pair.line}: {reason}\t{pair.source}\t{pair.target}\n")


def fingerprint(text: str) -> int:
    """Eight bytes to stand for a text, so that millions can be compared in little memory."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def without_empty_or_repeated(pairs: Iterable[Pair], dropped: Dropped) -> Iterator[Pair]:
    seen: set[int] = set()
    for pair in pairs:
        if not pair.source or not pair.target:
            dropped.add(pair, "empty")
        elif (key := fingerprint(f"{pair.source}\t{pair.target}")) in seen:
            dropped.add(pair, "duplicate")
        else:
            seen.add(key)
            yield pair


def length_fault(ids: IdPair, data: DataConfig) -> str | None:
    shorter, longer = sorted(map(len, ids))
    if longer > data.max_length:
        return "too long"
    if longer > data.max_ratio * shorter + _RATIO_SLACK:
        return "length ratio"
    return None
