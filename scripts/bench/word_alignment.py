"""How far the word alignments of `mtrans rescore` agree with eflomal's on Multi30k.

    pip install eflomal
    python -m scripts.bench.word_alignment MODEL...

eflomal learns from the training and test pairs. A link of both of its directions counts as sure,
and one of either as possible (Och and Ney 2003). The models must translate English to German.
"""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from eflomal import Aligner

import mtrans
from mtrans.data import multi30k
from mtrans.lines import read_lines

Links = set[tuple[int, str]]  # a line's number, and one of its links


def links_of(lines: list[str]) -> Links:
    return {(number, link) for number, line in enumerate(lines) for link in line.split()}


def eflomals(test: list[str], train: list[str]) -> tuple[Links, Links]:
    def bare(line: str) -> str:
        return " ".join(re.sub(r"^\W+|\W+$", "", word) or word for word in line.lower().split())

    sides = [[list(read_lines(Path(p))) for p in paths] for paths in zip(test, train, strict=True)]
    with TemporaryDirectory() as folder:
        forward, reverse = Path(folder, "forward"), Path(folder, "reverse")
        texts = ([bare(line) for part in side for line in part] for side in sides)
        Aligner().align(*texts, links_filename_fwd=str(forward), links_filename_rev=str(reverse))
        one, other = (links_of(list(read_lines(p))[: len(sides[0][0])]) for p in (forward, reverse))
    return one & other, one | other


def main() -> None:
    multi30k.download("en", "de")
    test, train = (multi30k.files(name, "en", "de").paths for name in ("test_2016_flickr", "train"))
    sure, possible = eflomals(test, train)
    print("| Model | Precision | Recall | Alignment error rate |\n|---|--:|--:|--:|")
    for model in sys.argv[1:]:
        found = links_of([result.alignment or "" for result in mtrans.rescore(model, test)])
        right, recalled = len(found & possible), len(found & sure)
        error = 1 - (right + recalled) / (len(found) + len(sure))
        print(f"| {model} | {right / len(found):.0%} | {recalled / len(sure):.0%} | {error:.1%} |")


if __name__ == "__main__":
    main()
