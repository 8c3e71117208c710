"""How many of a file's lines and digit strings come through `mtrans translate`."""

import argparse
import re
from collections import Counter
from pathlib import Path

from mtrans import Translator
from mtrans.lines import read_lines
from scripts.measure import report


def digit_strings(line: str) -> Counter[str]:
    return Counter(re.findall(r"\d+", line))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    sources = list(read_lines(arguments.file))
    found = Translator.load(arguments.model).translate(sources)
    given = kept = 0
    for source, text in zip(sources, found, strict=True):
        before, after = digit_strings(source), digit_strings(text)
        given += before.total()
        kept += (before & after).total()
    report(
        lines_in=len(sources),
        lines_out=sum(map(bool, found)),
        digit_strings=given,
        digit_strings_kept=kept,
    )


if __name__ == "__main__":
    main()
