"""How fast a recipe trains with this code, as a ratio to an earlier commit.

A shared host's speed drifts by a fifth within a minute, so the two runs take turns every half
second, and each is timed over the same steps by a clock that runs only in its own turns.
"""

import argparse
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from scripts.measure import MTRANS, report, training_lines

ROOT = Path(__file__).parents[2]
WARM_UP_STEPS = 20
TURN_SECONDS = 0.5


class Run:
    def __init__(self, code: Path, config: str, steps: int, model: Path) -> None:
        command = [*MTRANS, "train", config, f"--steps={2 * steps}", "--out", model]
        self.process = subprocess.Popen(command, cwd=code)  # -m looks there first
        self.process.send_signal(signal.SIGSTOP)
        self.model, self.seconds = model, 0.0
        self.reached: dict[int, tuple[float, int]] = {}  # by step: seconds and target tokens

    def take_turn(self) -> None:
        self.process.send_signal(signal.SIGCONT)
        began = time.perf_counter()
        while (spent := time.perf_counter() - began) < TURN_SECONDS:
            if (self.model / "metrics.jsonl").exists():
                for line in training_lines(self.model)[-1:]:
                    now = self.seconds + spent, line["target_tokens"]
                    self.reached.setdefault(line["step"], now)
            time.sleep(0.05)
        self.process.send_signal(signal.SIGSTOP)
        self.seconds += spent
        if self.process.poll() is not None:
            raise SystemExit("A run ended early.")

    def rate(self, steps: int) -> float:
        (began, before), (ended, after) = self.reached[WARM_UP_STEPS], self.reached[steps]
        return (after - before) / (ended - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--config", default="tiny")
    parser.add_argument("--steps", type=int, default=400, help="a multiple of 10")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        archive = subprocess.check_output(["git", "archive", arguments.commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        runs = [
            Run(code, arguments.config, arguments.steps, Path(scratch, name))
            for name, code in (("then", Path(scratch)), ("now", ROOT))
        ]
        try:
            for goal in (WARM_UP_STEPS - 10, arguments.steps):  # one may start much later
                while waiting := [run for run in runs if goal not in run.reached]:
                    for run in waiting:
                        run.take_turn()
        finally:
            for run in runs:
                run.process.kill()
                run.process.wait()
    then, now = (run.rate(arguments.steps) for run in runs)
    report(ratio=round(now / then, 3), target_tokens_per_second=[round(then), round(now)])


if __name__ == "__main__":
    main()
