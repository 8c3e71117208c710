"""How much slower `tiny` trains beside one process that keeps a core busy."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.measure import MTRANS, core_count, report, run_measured, tokens_per_second


def training_rate() -> float:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        options = ["--steps=100", "--device=cpu", "--out", model]
        run_measured([*MTRANS, "train", "tiny", *options], Path(scratch, "log"))
        return tokens_per_second(model, warm_up_steps=10)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    alone = training_rate()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            beside = training_rate()
        finally:
            busy.kill()
    report(
        tokens_per_second={"alone": round(alone), "beside": round(beside)},
        slowdown=round(alone / beside, 2),
        slowdown_if_it_took_one_core=round(core_count() / max(core_count() - 1, 0.5), 2),
    )


if __name__ == "__main__":
    main()
