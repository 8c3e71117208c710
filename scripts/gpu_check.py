"""All that waits for a GPU, in about ten minutes: every workflow, base, tiny and the benchmark.

It prints the rows for docs/results.md. What needs a package that is not installed, or Multi30k
where that cannot be had, is skipped and named. `--device cpu --steps 2` tries the script out.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.measure import MTRANS, device_name, note, training_lines

BUDGETS = {"tiny": ["--minutes=1"], "base": []}
_MISSING = re.compile(r"No module named '?(\w+)")


class Skipped(Exception):
    pass


def run(*command: str | Path, **variables: str) -> str:
    """Returns its standard output, and passes its messages on."""
    with tempfile.TemporaryFile("w+") as output:
        options = {"stdout": output, "stderr": subprocess.PIPE, "env": os.environ | variables}
        with subprocess.Popen(command, text=True, **options) as process:
            last = ""
            for last in process.stderr:
                note(last.rstrip())
        output.seek(0)
        printed = output.read()
    if process.returncode and (missing := _MISSING.search(last)):
        raise Skipped(f"{missing[1]} is not installed")
    if process.returncode and "MTRANS_MULTI30K" in last:
        raise Skipped("Multi30k is not here; set MTRANS_MULTI30K to a folder of its files")
    if process.returncode:
        note(printed)
        raise subprocess.CalledProcessError(process.returncode, command)
    return printed


def tests(device: str) -> str:
    """Its last lines name the tests that it skipped."""
    pytest = sys.executable, "-m", "pytest", "-q", "-rs", "tests/on_a_device.py"
    device = "pretend" if device == "cpu" else device
    return run(*pytest, MTRANS_TEST_DEVICE=device, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


def row(recipe: str, device: str, trial: list[str]) -> str:
    # A trial says nothing about the recipe, so it keeps off the test set.
    split, beam = ("val", 1) if trial else ("test_2016_flickr", 5)
    with tempfile.TemporaryDirectory() as scratch:
        model, on_device = Path(scratch, recipe), f"--device={device}"
        run(*MTRANS, "train", recipe, *(trial or BUDGETS[recipe]), on_device, "--out", model)
        precision = json.loads((model / "manifest.json").read_bytes())["precision"]
        last = training_lines(model)[-1]
        options = f"--split={split}", f"--beam={beam}", "--json", on_device
        scores = json.loads(run(*MTRANS, "evaluate", model, *options))[split]
    cells = f"`{recipe}`", precision, f"{last['step']:,}", f"{last['seconds'] / 60:.1f}", split
    return f"| {' | '.join(cells)} | {scores['bleu_lc_tok']:.2f} | {scores['bleu']:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--steps", type=int, help="for each run, in place of its own budget")
    parser.add_argument("--only", nargs="+", choices=["tests", *BUDGETS, "speed"], help="parts")
    arguments = parser.parse_args()
    from mtrans import UserError
    from mtrans.devices import pick_device

    try:
        chosen = pick_device(arguments.device, suits_any_gpu=True)
    except UserError as error:
        sys.exit(str(error))
    if (arguments.device, chosen.type) == ("auto", "cpu"):
        sys.exit(f"The PyTorch of {sys.executable} finds no GPU that works.")
    device, trial = str(chosen), [f"--steps={arguments.steps}"] if arguments.steps else []
    bench = sys.executable, "-m", "scripts.bench.gpu", f"--device={device}", *trial
    parts = {
        "tests": lambda: tests(device),
        **{recipe: lambda recipe=recipe: row(recipe, device, trial) for recipe in BUDGETS},
        "speed": lambda: run(*bench),
    }

    results, skipped, failed = {}, [], []
    for name in arguments.only or parts:
        try:
            results[name] = parts[name]()
            note(results[name])
        except Skipped as reason:
            skipped.append(f"Skipped {name}: {reason}.")
        except subprocess.CalledProcessError:  # the rest is still worth the GPU's time
            failed.append(name)

    print(f"\n{device_name(chosen)}\n", results.get("tests", ""), sep="\n")
    print("| Recipe | Precision | Steps | Minutes | Set | BLEU as in papers | sacreBLEU |")
    print("|---|---|--:|--:|---|--:|--:|", *filter(None, map(results.get, BUDGETS)), sep="\n")
    print("", results.get("speed", ""), *skipped, sep="\n")
    if failed or not results:
        sys.exit(f"Failed: {', '.join(failed)}." if failed else "Nothing could be checked.")


if __name__ == "__main__":
    main()
