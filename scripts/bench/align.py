"""The F1 and time of `mtrans align`, on two files that match line by line until they are damaged.

A pair counts only if both its texts are exactly right. NTREX has the three files that the results
use: https://github.com/MicrosoftTranslator/NTREX
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import mtrans
from mtrans.lines import read_lines, tidy
from scripts.measure import report

Pair = tuple[str, str]


class Damaged(NamedTuple):
    sides: tuple[list[str], list[str]]
    right: list[Pair]


def damaged(pairs: Sequence[Pair], share: float, seed: int) -> Damaged:
    """That share of the lines is dropped, or joined to the next, on one side or the other."""
    random, found, left = Random(seed), Damaged(([], []), []), list(reversed(pairs))
    while left:
        lines = [[text] for text in left.pop()]
        if random.random() < share:
            side = random.randrange(2)
            if left and random.randrange(2):
                lines = [[*own, text] for own, text in zip(lines, left.pop(), strict=True)]
                lines[side] = [" ".join(lines[side])]
            else:
                lines[side] = []
        for own, more in zip(found.sides, lines, strict=True):
            own.extend(more)
        if all(lines):
            found.right.append((" ".join(lines[0]), " ".join(lines[1])))
    return found


def scores(found: Iterable[Pair], right: Iterable[Pair]) -> dict[str, float]:
    own, wanted = (
        Counter(tuple("".join(text.split()) for text in pair) for pair in pairs)
        for pairs in (found, right)
    )
    hits = (own & wanted).total()
    return {
        "precision": round(hits / max(own.total(), 1), 4),
        "recall": round(hits / wanted.total(), 4),
        "f1": round(2 * hits / (own.total() + wanted.total()), 4),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=2, type=Path)
    parser.add_argument("--from", dest="source", default="en")
    parser.add_argument("--to", dest="target", default="de")
    parser.add_argument("--share", type=float, default=0.1, help="of the lines, to damage")
    parser.add_argument("--lines", type=int, help="only the first so many")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    sides = (map(tidy, read_lines(path)) for path in options.files)
    pairs = [pair for pair in zip(*sides, strict=True) if all(pair)][: options.lines]
    texts, right = damaged(pairs, options.share, options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        paths = Path(scratch, "source.txt"), Path(scratch, "target.txt")
        for path, lines in zip(paths, texts, strict=True):
            path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
        started = time.process_time()
        found = mtrans.align(*paths, source=options.source, target=options.target)
        seconds = round(time.process_time() - started, 1)
    figures = scores((pair[:2] for pair in found), right)
    report(lines=len(pairs), **figures, cpu_seconds=seconds)


if __name__ == "__main__":
    main()
