"""Validation and test sets: taking them from a corpus, and keeping them as text."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mtrans.data.cleaning import fingerprint
from mtrans.errors import UserError
from mtrans.lines import read_lines

Split = tuple[list[str], list[str]]  # sources and references
_MOST_PAIRS = 1000
_SHARE = 0.05
_NOT_WORDS = re.compile(r"\W+")


def source_key(source: str) -> int:
    """The same for sentences that differ only in case, spaces or punctuation."""
    return fingerprint(_NOT_WORDS.sub("", source.casefold()) or source)


def set_size(pairs: int) -> int:
    return min(_MOST_PAIRS, int(pairs * _SHARE))


def hold_out(keys: np.ndarray, names: Sequence[str], seed: int) -> dict[int, str]:
    """The set that each chosen source goes to. All pairs with that source go with it."""
    distinct, counts = np.unique(keys, return_counts=True)
    if len(distinct) < 2:
        raise UserError("The corpus needs two different sentences: one to train, one to validate.")
    size = set_size(len(keys))
    order = np.random.default_rng(seed).permutation(len(distinct))
    # One source with very many translations must not fill a set.
    candidates = iter(order[np.argsort(counts[order] > max(size // 4, 1), kind="stable")][:-1])
    chosen: dict[int, str] = {}
    for name in names:
        wanted = max(size, 1) if name == "val" else size
        while wanted > 0 and (index := next(candidates, None)) is not None:
            chosen[int(distinct[index])] = name
            wanted -= counts[index]
    return chosen


def split_paths(folder: Path, name: str) -> tuple[Path, Path]:
    return folder / f"{name}.source", folder / f"{name}.target"


def contents(splits: Mapping[str, Split]) -> dict[str, bytes]:
    return {
        path.name: "".join(f"{text}\n" for text in texts).encode()
        for name, split in splits.items()
        for path, texts in zip(split_paths(Path(), name), split, strict=True)
    }


def read_splits(folder: Path) -> dict[str, Split]:
    paths = {path.stem: split_paths(folder, path.stem) for path in sorted(folder.glob("*.source"))}
    return {
        name: ([*read_lines(one)], [*read_lines(other)]) for name, (one, other) in paths.items()
    }
