"""Time and memory of `mtrans prepare` on Multi30k's pairs, repeated 1, 10 and 100 times."""

import argparse
import tempfile
from pathlib import Path

from mtrans.data import multi30k
from mtrans.lines import read_lines
from scripts.measure import MTRANS, note, report, run_measured

REPEATS = (1, 10, 100)


def write_copies(language: str, repeats: int, path: Path) -> int:
    lines = list(read_lines(multi30k.file_path("train", language)))
    with path.open("w", encoding="utf-8") as file:
        for copy in range(repeats):
            name = "".join(chr(ord("a") + int(digit)) for digit in f"{copy:02}")
            file.writelines(f"{name}: {line}\n" for line in lines)  # so that none is a duplicate
    return repeats * len(lines)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    sizes = []
    for repeats in REPEATS:
        with tempfile.TemporaryDirectory() as scratch:
            source, target, log = (Path(scratch, name) for name in ("en", "de", "log"))
            pairs = write_copies("en", repeats, source)
            write_copies("de", repeats, target)
            command = [*MTRANS, "prepare", "tiny", "--data", source, "--data", target]
            seconds, megabytes = run_measured(command, log, {"MTRANS_CACHE": scratch})
        sizes.append({"pairs": pairs, "seconds": round(seconds, 1), "megabytes": round(megabytes)})
        note(str(sizes[-1]))
    report(sizes=sizes)


if __name__ == "__main__":
    main()
