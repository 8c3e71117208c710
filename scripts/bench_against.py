"""How fast a recipe trains with this code, as a ratio to an earlier commit, turn about."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from scripts.measure import MTRANS, note, report, tokens_per_second

ROOT = Path(__file__).parent.parent
WARM_UP_STEPS = 20


def rate(code: Path, arguments: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        command = [*MTRANS, "train", arguments.config, f"--steps={arguments.steps}", "--out", model]
        subprocess.run(command, cwd=code, check=True, capture_output=True)  # -m looks there first
        return round(tokens_per_second(model, WARM_UP_STEPS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--config", default="tiny")
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--rounds", type=int, default=3, help="runs of each; the best counts")
    arguments = parser.parse_args()
    rates: dict[str, list[int]] = {"then": [], "now": []}
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", arguments.commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        for _ in range(arguments.rounds):
            for name, code in (("then", Path(earlier)), ("now", ROOT)):
                rates[name].append(rate(code, arguments))
            note(str(rates))
    report(ratio=round(max(rates["now"]) / max(rates["then"]), 3), target_tokens_per_second=rates)


if __name__ == "__main__":
    main()
