"""Train every config in configs/variants for the same time, and print a table of them.

The baseline is trained with several seeds, to show how large a difference luck alone makes. Runs
that are already in runs/ablations are resumed, or only scored if they have finished.
"""

import argparse
import statistics
import subprocess
from pathlib import Path

from mtrans import evaluate, load_config, report
from mtrans.config.loading import BUNDLED
from mtrans.tensor_files import count_parameters
from scripts.measure import MTRANS, processor_name, tokens_per_second, training_lines

FOLDER = Path("runs", "ablations")
SEEDS = ("1", "2", "3")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", default="3")
    minutes = parser.parse_args().minutes
    baseline = load_config("variants/baseline")
    names = sorted(path.stem for path in (BUNDLED / "variants").glob("*.yaml"))
    runs = [("baseline", seed) for seed in SEEDS]
    runs += [(name, SEEDS[0]) for name in names if load_config(f"variants/{name}") != baseline]

    # So that the first run's minutes, like the others', hold no preparing and no compiling.
    warm_up = ["--steps", "1", "--out", FOLDER / "warm-up", "--overwrite"]
    subprocess.run([*MTRANS, "train", "variants/baseline", *warm_up], check=True)
    bleu = {}
    for name, seed in runs:
        model = FOLDER / (f"{name}-{seed}" if name == "baseline" else name)
        options = ["--minutes", minutes, "--seed", seed, "--out", model, "--resume"]
        subprocess.run([*MTRANS, "train", f"variants/{name}", *options], check=True)
        bleu[model] = evaluate(model)["val"].bleu.value

    seeds = list(bleu.values())[: len(SEEDS)]
    print(f"\n{minutes} minutes each on {processor_name()}\n")
    print("| Variant | Parameters | Target tokens/s | Steps | Validation BLEU | Against baseline |")
    print("|---|--:|--:|--:|--:|--:|")
    for model, score in bleu.items():
        print(
            f"| {model.name} | {count_parameters(model / 'model.safetensors'):,} "
            f"| {tokens_per_second(model, 10):,.0f} | {training_lines(model)[-1]['step']:,} "
            f"| {score:.2f} | {score - statistics.mean(seeds):+.2f} |"
        )
    print(f"\nThe baseline's seeds have a standard deviation of {statistics.stdev(seeds):.2f}.")
    print(f"Curves and paired tests: {report(list(bleu), FOLDER / 'report.html')}")


if __name__ == "__main__":
    main()
