"""Target tokens a second of the `finetune` recipe, and of transformers on the same pairs."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from mtrans import load_config, train
from mtrans.data.readers import read_pairs
from mtrans.store.saved import SavedModel
from scripts.measure import report, tokens_per_second
from scripts.peers.hugging_face import Original

WARM_UP_STEPS = 2


def rate(steps: Iterator[int], count: int) -> int:
    for _ in range(WARM_UP_STEPS):
        next(steps)
    started = perf_counter()
    return round(sum(next(steps) for _ in range(count)) / (perf_counter() - started))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="an imported one")
    parser.add_argument("data")
    parser.add_argument("--steps", type=int, default=10, help="that are timed in transformers")
    arguments = parser.parse_args()
    saved = SavedModel.load(arguments.model)
    with TemporaryDirectory() as scratch:
        (val := Path(scratch, "val.tsv")).write_text("Validation is not timed.\tDas stimmt.\n")
        settings = {"data.train": arguments.data, "data.val": str(val), "training.steps": 30}
        # With dropout from the first step, as transformers has it.
        settings |= {"training.dropout_epochs": 0, "training.device": "cpu"}
        config = load_config("finetune", settings)
        ours = round(tokens_per_second(train(config, Path(scratch, "m"), init=saved.path), 10))
    pairs = [(pair.source, pair.target) for pair in read_pairs(config.data.train[0], config.data)]
    pairs = [pair for pair in dict.fromkeys(pairs) if all(pair) and max(map(len, pair)) < 400]
    theirs = {
        name: rate(
            Original(saved).steps(pairs, config.training.batch_tokens, bf16), arguments.steps
        )
        for name, bf16 in (("fp32", False), ("bf16", True))
    }
    report(mtrans=ours, transformers=theirs, ratio=round(ours / max(theirs.values()), 2))


if __name__ == "__main__":
    main()
