"""One model for German and French against a model for each, on Multi30k's validation set."""

import argparse
from itertools import islice
from pathlib import Path
from typing import Any

from mtrans import evaluate, load_config, train
from mtrans.data import multi30k
from mtrans.lines import read_lines
from scripts.measure import report

FEW = 3000  # French pairs
MOST_LOSS, LEAST_GAIN = 0.5, 4.0  # BLEU


def corpus(split: str, target: str) -> dict[str, Any]:
    return multi30k.files(split, "en", target).model_dump(include={"source", "target"})


def few_french(folder: Path) -> dict[str, str]:
    paths = {"source": folder / "few.en", "target": folder / "few.fr"}
    for path, whole in zip(paths.values(), corpus("train", "fr").values(), strict=True):
        lines = islice(read_lines(Path(whole)), FEW)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return {side: str(path) for side, path in paths.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="finished runs in it are kept")
    parser.add_argument("--steps", type=int, default=600, help="for each direction")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)

    def bleus(name: str, *targets: str, **data: Any) -> dict[str, float]:
        settings = {"data": {"target": ",".join(targets), **data}, "training.curve_share": 0.0}
        config = load_config("tiny", settings | {"training.steps": arguments.steps * len(targets)})
        model = train(config, arguments.out / name, resume=True)
        chosen: list[dict[str, Any]] = [{"target": to} for to in targets] if targets[1:] else [{}]
        scores = (evaluate(model, **direction)["val"].bleu.value for direction in chosen)
        return {to: round(bleu, 2) for to, bleu in zip(targets, scores, strict=True)}

    french, vals = few_french(arguments.out), [corpus("val", to) for to in ("de", "fr")]
    apart = bleus("de", "de") | bleus("fr", "fr")
    few_alone = bleus("few", "fr", train=french, val=vals[1])
    together = bleus("de-fr", "de", "fr")
    few_beside = bleus("de-few", "de", "fr", train=[corpus("train", "de"), french], val=vals)
    loss = max(apart[to] - together[to] for to in apart)
    gain = few_beside["fr"] - few_alone["fr"]
    report(apart=apart, together=together, loss=round(loss, 2), is_met=loss <= MOST_LOSS)
    report(alone=few_alone, beside=few_beside, gain=round(gain, 2), is_met=gain >= LEAST_GAIN)


if __name__ == "__main__":
    main()
