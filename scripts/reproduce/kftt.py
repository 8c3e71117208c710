"""Train `auto` on KFTT Japanese to English, and print its scores beside the published ones."""

import argparse
import json
from pathlib import Path

from mtrans import evaluate
from scripts.reproduce.runs import show, tokens_of, trained, with_interval

PUBLISHED = ["Published: an LSTM, in SentencePiece's experiments", "", "19.70", "21.79"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="with train, dev and test, each as .ja and .en")
    parser.add_argument("--minutes", default="10")
    arguments = parser.parse_args()

    def sides(split: str) -> list[str]:
        """They may be compressed."""
        found = [sorted(arguments.corpus.glob(f"{split}.{code}*")) for code in ("ja", "en")]
        if not all(found):
            parser.error(f"{arguments.corpus} lacks {split}.ja or {split}.en")
        return [str(paths[0]) for paths in found]

    (japanese, english), dev, test = map(sides, ("train", "dev", "test"))
    model = trained(
        f"kftt-{arguments.minutes}",
        *("auto", "--data", japanese, "--data", english, "--from", "ja", "--to", "en"),
        *("--set", f"data.val={json.dumps({'source': dev[0], 'target': dev[1]})}"),
        *("--minutes", arguments.minutes),
    )
    scores = (own for src, ref in (dev, test) for own in evaluate(model, src=src, ref=ref).values())
    row = [f"auto, {arguments.minutes} minutes", tokens_of(model)]
    row += (with_interval(own.bleu) for own in scores)
    show(["sacreBLEU", "Target tokens", "Dev", "Test"], [row, PUBLISHED])


if __name__ == "__main__":
    main()
