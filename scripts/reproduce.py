"""Train a recipe on Multi30k English to German, and print its test scores beside the published one.

A run that is already in runs/reproduce is resumed, or only scored if it has finished.
"""

import argparse
import statistics
import subprocess
from pathlib import Path

from mtrans import evaluate
from mtrans.metrics import Score
from scripts.measure import MTRANS, processor_name

TEST_SETS = ("test_2016_flickr", "test_2017_flickr", "test_2017_mscoco")
PUBLISHED = "Published: 41.02 on test_2016_flickr, in the papers' form (Wu et al. 2021, on GPUs)."


def with_interval(score: Score) -> str:
    return f"{score.value:.2f} ({score.interval[0]:.1f} to {score.interval[1]:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="tiny")
    parser.add_argument("--seeds", nargs="+", default=["1", "2", "3"])
    arguments = parser.parse_args()
    results = {}
    for seed in arguments.seeds:
        model = Path("runs", "reproduce", f"{Path(arguments.config).stem}-{seed}")
        options = ["--seed", seed, "--out", model, "--resume"]
        subprocess.run([*MTRANS, "train", arguments.config, *options], check=True)
        results[seed] = evaluate(model, TEST_SETS)

    print(f"\n{arguments.config} on {processor_name()}; 95% intervals in brackets")
    print(f"{'set':18}{'seed':6}{'BLEU, as in papers':24}sacreBLEU")
    for name in TEST_SETS:
        rows = {seed: (r[name].bleu_lc_tok, r[name].bleu) for seed, r in results.items()}
        for seed, (papers, sacre) in rows.items():
            print(f"{name:18}{seed:6}{with_interval(papers):24}{with_interval(sacre)}")
        means = [
            statistics.mean(s.value for s in form) for form in zip(*rows.values(), strict=True)
        ]
        print(f"{name:18}{'mean':6}{means[0]:<24.2f}{means[1]:.2f}")
    print(PUBLISHED)


if __name__ == "__main__":
    main()
