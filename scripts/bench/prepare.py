"""Time and memory of `mtrans prepare`, on a corpus or on Multi30k repeated 1, 10 and 100 times.

A corpus is prepared on all cores and then on one, and the results must be the same.
"""

import argparse
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mtrans.data import multi30k
from mtrans.lines import read_lines
from scripts.measure import MTRANS, core_count, note, report, run_measured

REPEATS = (1, 10, 100)


def write_copies(language: str, repeats: int, path: Path) -> int:
    lines = list(read_lines(multi30k.file_path("train", language)))
    with path.open("w", encoding="utf-8") as file:
        for copy in range(repeats):
            name = "".join(chr(ord("a") + int(digit)) for digit in f"{copy:02}")
            file.writelines(f"{name}: {line}\n" for line in lines)  # so that none is a duplicate
    return repeats * len(lines)


def measured(options: Sequence[str | Path], cores: int) -> dict[str, Any]:
    """The megabytes are those of the largest process."""
    with tempfile.TemporaryDirectory() as cache:
        variables = {"MTRANS_CACHE": cache, "OMP_NUM_THREADS": str(cores)}
        command, before = [*MTRANS, "prepare", "tiny", *options], os.times()
        seconds, megabytes = run_measured(command, Path(cache, "log"), variables)
        after = os.times()
        (checksum,) = Path(cache).glob("prepared/*/sha256")
        cpu = after.children_user + after.children_system
        figures = {
            "cores": cores,
            "seconds": round(seconds, 1),
            "cpu_seconds": round(cpu - before.children_user - before.children_system, 1),
            "megabytes": round(megabytes),
            "result": checksum.read_text()[:8],
        }
    note(str(figures))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Name a corpus with --data, --from and --to, as for prepare."
    )
    if corpus := parser.parse_known_args()[1]:
        runs = [measured(corpus, cores) for cores in (core_count(), 1)]
        report(runs=runs)
        if runs[0]["result"] != runs[1]["result"]:
            raise SystemExit("The result depends on the number of cores.")
        return
    sizes = []
    for repeats in REPEATS:
        with tempfile.TemporaryDirectory() as scratch:
            source, target = Path(scratch, "en"), Path(scratch, "de")
            pairs = write_copies("en", repeats, source)
            write_copies("de", repeats, target)
            options: list[str | Path] = ["--data", source, "--data", target]
            sizes.append({"pairs": pairs} | measured(options, core_count()))
    report(sizes=sizes)


if __name__ == "__main__":
    main()
