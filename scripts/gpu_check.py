"""All that waits for a GPU, in under ten minutes: the CUDA tests, base, tiny and the benchmark.

It prints the rows for docs/results.md. `--device cpu --steps 2` tries the script out.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from mtrans import evaluate
from mtrans.devices import pick_device
from scripts.measure import MTRANS, note, processor_name, training_lines

BUDGETS = {"base": [], "tiny": ["--minutes=1"]}


def row(recipe: str, budget: list[str], device: str, is_trial: bool) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, recipe)
        subprocess.run(
            [*MTRANS, "train", recipe, *budget, "--device", device, "--out", model], check=True
        )
        precision = json.loads((model / "manifest.json").read_bytes())["precision"]
        last = training_lines(model)[-1]
        # A trial says nothing about the recipe, so it keeps off the test set.
        split, beam = ("val", 1) if is_trial else ("test_2016_flickr", 5)
        scores = evaluate(model, split, device=device, beam=beam)[split]
    cells = f"`{recipe}`", precision, f"{last['step']:,}", f"{last['seconds'] / 60:.1f}"
    return f"| {' | '.join(cells)} | {scores.bleu_lc_tok.value:.2f} | {scores.bleu.value:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--steps", type=int, help="for each run, in place of its own budget")
    arguments = parser.parse_args()
    device, steps = pick_device(arguments.device), arguments.steps
    trial = [f"--steps={steps}"] if steps else []

    failed, rows = [], []
    tests = [sys.executable, "-m", "pytest", "-q", "-k", "cuda or gpu", "tests/test_twins.py"]
    if subprocess.run(tests).returncode:
        failed.append("the CUDA tests")
    for recipe, budget in BUDGETS.items():
        try:
            rows.append(row(recipe, trial or budget, str(device), bool(steps)))
            note(rows[-1])
        except subprocess.CalledProcessError:  # the rest is still worth the GPU's time
            failed.append(recipe)
    bench = [sys.executable, "-m", "scripts.bench_gpu", f"--device={device}", *trial]
    if (speed := subprocess.run(bench, stdout=subprocess.PIPE, text=True)).returncode:
        failed.append("the benchmark")

    print(
        f"\n{torch.cuda.get_device_name(device) if device.type == 'cuda' else processor_name()}\n"
    )
    split = "Validation" if steps else "test2016"
    print(f"| Recipe | Precision | Steps | Minutes | {split}, as in papers | sacreBLEU |")
    print("|---|---|--:|--:|--:|--:|", *rows, "", speed.stdout, sep="\n")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
