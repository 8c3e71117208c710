"""Train a recipe on Multi30k English to German, and print its test scores beside published ones."""

import argparse
from pathlib import Path
from statistics import mean

from mtrans import evaluate
from scripts.reproduce.runs import show, tokens_of, trained, with_interval

TEST_SETS = ("test_2016_flickr", "test_2017_flickr", "test_2017_mscoco")
PUBLISHED = {"Transformer-Tiny": "41.02", "Transformer-Base": "38.33"}  # Wu et al. 2021, on GPUs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="tiny")
    parser.add_argument("--seeds", nargs="+", default=["1", "2", "3"])
    parser.add_argument("--steps", help="in place of the recipe's budget")
    arguments = parser.parse_args()
    budget = ["--steps", arguments.steps] if arguments.steps else []
    name = "-".join([Path(arguments.config).stem, *budget[1:]])
    rows, results = [], []
    for seed in arguments.seeds:
        model = trained(f"{name}-{seed}", arguments.config, "--seed", seed, *budget)
        found = evaluate(model, TEST_SETS)
        results.append(
            own := [*(found[s].bleu_lc_tok for s in TEST_SETS), found[TEST_SETS[0]].bleu]
        )
        rows.append([f"{name}, seed {seed}", tokens_of(model), *map(with_interval, own)])
    means = (mean(score.value for score in column) for column in zip(*results, strict=True))
    rows.append([f"{name}, mean", "", *(f"{value:.2f}" for value in means)])
    rows += [[f"Published: {model}", "", bleu] for model, bleu in PUBLISHED.items()]
    show(["BLEU as in papers", "Target tokens", *TEST_SETS, "2016, as sacreBLEU"], rows)


if __name__ == "__main__":
    main()
