"""How much of each kind of noise `prepare` drops from Multi30k, and how much of clean corpora.

With --steps, it also trains `tiny` on the mixture and on its clean part, and compares their BLEU.
"""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import mtrans
from mtrans.config.schema import Config, Files
from mtrans.data import multi30k
from mtrans.data.readers import Reading, read_pairs
from mtrans.lines import read_lines, tidy
from scripts.measure import note, report

SHARES = {"misaligned": 0.1, "copy": 0.05, "foreign": 0.05}
NOISE = ("misaligned", "copy", "wrong language", "length ratio")  # the reasons that count
Row = tuple[str, str, str]  # a source, a target and their kind


def mixed(pairs: list[tuple[str, str]], french: list[str], seed: int) -> list[Row]:
    """Noise takes the place of some targets."""
    random = Random(seed)
    kinds = [kind for kind, share in SHARES.items() for _ in range(round(share * len(pairs)))]
    kinds += ["clean"] * (len(pairs) - len(kinds))
    random.shuffle(kinds)
    rows = []
    for number, ((source, target), kind) in enumerate(zip(pairs, kinds, strict=True)):
        other = pairs[number - random.randrange(1, len(pairs))][1]
        noise = {"misaligned": other, "copy": source, "foreign": french[number % len(french)]}
        rows.append((source, noise.get(kind, target), kind))
    return rows


def config_for(rows: list[Row], path: Path, settings: dict[str, Any]) -> Config:
    files = {side: str(path.with_suffix(f".{side}")) for side in ("source", "target")}
    for column, name in enumerate(files.values()):
        Path(name).write_text("".join(f"{row[column]}\n" for row in rows), "utf-8")
    return mtrans.load_config("tiny", {"data.train": files} | settings)


def dropped(rows: list[Row], config: Config) -> dict[str, str]:
    listing = read_lines(mtrans.prepare(config).folder / "dropped.txt")
    places = (line.partition("\t")[0].split(":")[1:] for line in listing)
    gone = Counter(rows[int(line) - 1][2] for line, why in places if why.strip().startswith(NOISE))
    sizes = sorted(Counter(row[2] for row in rows).items())
    return {kind: f"{gone[kind]} of {size} ({gone[kind] / size:.2%})" for kind, size in sizes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", action="append", help="another corpus: a table, or two files")
    parser.add_argument("--from", dest="source", default="en")
    parser.add_argument("--to", dest="target", default="de")
    parser.add_argument("--seed", type=int, default=2, help="the thresholds were set on others")
    parser.add_argument("--steps", type=int)
    options = parser.parse_args()
    languages = options.source, options.target
    settings: dict[str, Any] = {"data.source": options.source, "data.target": options.target}
    files = multi30k.files("train", *languages) if not options.data else None
    if not files:
        keys = ("source", "target") if options.data[1:] else ("table",)
        files = Files.model_validate(dict(zip(keys, options.data, strict=True)))
    pairs = [(pair.source, pair.target) for pair in read_pairs(files, Reading(*languages))]
    pairs = list(dict.fromkeys(pair for pair in pairs if all(pair)))
    french = list(map(tidy, read_lines(multi30k.file_path("train", "fr"))))
    rows = mixed(pairs, french, options.seed)
    corpora = {"whole": [(*pair, "clean") for pair in pairs], "mixture": rows}
    figures: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as scratch:
        val = None if options.data else multi30k.files("val", *languages).model_dump()
        os.environ["MTRANS_CACHE"] = scratch
        for name, its in corpora.items():
            figures[name] = dropped(its, config_for(its, Path(scratch, name), settings))
            note(f"{name}: {figures[name]}")
        if options.steps:
            if not val:
                parser.error("--steps goes with Multi30k, which has a validation set")
            settings |= {"data.val": val, "training.steps": options.steps, "training.minutes": None}
            for name, its in {
                "mixture": rows,
                "clean": [r for r in rows if r[2] == "clean"],
            }.items():
                model = Path(scratch, f"{name}-model")
                mtrans.train(config_for(its, Path(scratch, name), settings), model)
                figures[f"{name}_bleu"] = round(mtrans.evaluate(model)["val"].bleu.value, 2)
                note(f"{name}: {figures[f'{name}_bleu']}")
    report(**figures)


if __name__ == "__main__":
    main()
