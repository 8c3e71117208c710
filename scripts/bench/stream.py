"""Memory of `mtrans translate` on ten thousand lines and on a million, and how soon it refuses
a gigabyte with no line break. The lines are the model's own validation sources, repeated.
"""

import argparse
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from mtrans.lines import read_lines
from scripts.measure import MTRANS, note, report, run_measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a small one, such as runs/demo")
    model = parser.parse_args().model
    sentences = list(read_lines(model / "splits" / "val.source"))
    with tempfile.TemporaryDirectory() as scratch:
        text, out, log = (Path(scratch, name) for name in ("text", "out", "log"))
        command = [*MTRANS, "translate", model, text, "-o", out, "--beam=1", "--batch-size=512"]
        megabytes = {}
        for count in (10_000, 1_000_000):
            with text.open("w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in islice(cycle(sentences), count))
            megabytes[count] = round(run_measured(command, log).peak_megabytes)
            note(f"{count:,} lines in, {sum(1 for _ in read_lines(out)):,} out")

        with text.open("wb") as file:
            file.writelines(b"a dog " * 2**18 for _ in range(10**9 // (6 * 2**18) + 1))
        started = time.perf_counter()
        status = subprocess.run(command).returncode
        refusal = {"status": status, "seconds": round(time.perf_counter() - started, 2)}
    report(peak_megabytes=megabytes, gigabyte_line=refusal)


if __name__ == "__main__":
    main()
