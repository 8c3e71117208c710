"""Which pairs are not worth training on, and a record of each one that is dropped."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from mtrans.config.schema import DataConfig
from mtrans.data.arrays import IdPair
from mtrans.data.readers import Pair

_RATIO_SLACK, _MOST_SLACK = 6, 30  # tokens; a short phrase may well have a long translation
_USUAL_RATIO = 3
_FEW = 5  # pairs, which make no habit


class Dropped:
    def __init__(self, listing: TextIO) -> None:
        self.reasons: Counter[str] = Counter()
        self._listing = listing

    def add(self, pair: Pair, reason: str, detail: str = "") -> None:
        self.reasons[reason] += 1
        why = f"{reason} ({detail})" if detail else reason
        self._listing.write(f"{pair.file}:{pair.line}: {why}\t{pair.source}\t{pair.target}\n")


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


def ratio_slack(sample: Sequence[IdPair]) -> int:
    """More where translators add much, as KFTT's explain each term in brackets."""
    excess = sorted(max(map(len, ids)) - _USUAL_RATIO * min(map(len, ids)) for ids in sample)
    usual = max(excess[: -max(_FEW, len(excess) // 1000)], default=0)
    return min(max(usual, _RATIO_SLACK), _MOST_SLACK)


def length_fault(lengths: Iterable[int], data: DataConfig, slack: int = _RATIO_SLACK) -> str | None:
    shorter, longer = sorted(lengths)
    if longer > data.max_length:
        return "too long"
    if longer > data.max_ratio * shorter + slack:
        return "length ratio"
    return None
