"""What plain text adds to `tiny` in the same total time, on Multi30k's validation set.

CAPTIONS holds the train.N.LANG.gz files of Multi30k's second task. Time is counted on one thread's
CPU clock, from each run's first step, so that other work on the machine takes no steps away.
Back-translating counts too, so begin with a cache that does not hold its pairs.
"""

import argparse
import time
from pathlib import Path

import torch

import mtrans
from mtrans.config.kinds import OBJECTIVES
from mtrans.data import multi30k
from mtrans.lines import read_lines
from mtrans.training import schedule
from scripts.measure import report, training_lines

WAYS = ("none", *OBJECTIVES, "back-translation", "back-translation-then-pairs")
GENTLE = {"training.muon_lr": 0.005, "training.lr": 0.002}
RUN = {"resume": True, "count_setup": False}


def first_pairs(count: int, source: str, target: str, folder: Path) -> dict:
    paths = {"source": folder / f"train.{source}", "target": folder / f"train.{target}"}
    for given, path in zip(multi30k.files("train", source, target).paths, paths.values()):  # noqa: B905
        path.write_text("\n".join(list(read_lines(Path(given)))[:count]), "utf-8")
    val = multi30k.files("val", source, target).model_dump()
    return {"data": {"source": source, "target": target, "train": paths, "val": val}}


def train(way: str, given: argparse.Namespace, out: Path) -> list[Path]:
    """The runs, of which the last translates."""

    def config(minutes: float, more: dict, languages: tuple[str, str] = ("en", "de")):
        data = first_pairs(given.pairs, *languages, out.parent)
        chosen = {"training.minutes": minutes, "training.seed": given.seed}
        return mtrans.load_config("tiny", data | chosen | more)

    minutes, first = given.minutes, out / "first"
    if way == "none":
        return [mtrans.train(config(minutes, {}), out / "model", **RUN)]
    if way in OBJECTIVES:
        mono = sorted(given.captions.glob("train.?.de.gz" if way == "causal" else "train.?.*.gz"))
        before = config(minutes * given.share, {"training.noise": given.noise})
        mtrans.pretrain(before, first, mono=mono, objective=way, **RUN)
        after = config(minutes * (1 - given.share), {})
        return [first, mtrans.train(after, out / "model", init=first, **RUN)]

    mtrans.train(config(minutes / 4, {"decoding.beam": 1}, ("de", "en")), first, **RUN)
    made = {"data.back_translation": {"model": first, "text": given.captions / "train.1.de.gz"}}
    began = time.process_time()
    mtrans.prepare(config(minutes, made))  # which translates, and so counts
    left = minutes * 3 / 4 - (time.process_time() - began) / 60
    if way == "back-translation":
        return [first, mtrans.train(config(left, made), out / "model", **RUN)]
    second = mtrans.train(config(left - minutes / 10, made), out / "second", **RUN)
    last = mtrans.train(config(minutes / 10, GENTLE), out / "model", init=second, **RUN)
    return [first, second, last]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captions", type=Path)
    parser.add_argument("ways", nargs="*", help=f"of {', '.join(WAYS)}; by default all")
    parser.add_argument("--pairs", type=int, default=3000)
    parser.add_argument("--minutes", type=float, default=4)
    parser.add_argument("--share", type=float, default=0.5, help="of the time, for pre-training")
    parser.add_argument("--noise", type=float, default=0.15)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("runs", "pretrain"))
    given = parser.parse_intermixed_args()
    if unknown := set(given.ways) - set(WAYS):
        parser.error(f"unknown way {unknown.pop()}")
    torch.set_num_threads(1)
    schedule.monotonic = time.process_time
    multi30k.download("en", "de")
    (folder := given.out / str(given.pairs)).mkdir(parents=True, exist_ok=True)
    for way in given.ways or WAYS:
        runs = train(way, given, folder / f"{way}-{given.seed}")
        bleu = mtrans.evaluate(runs[-1])["val"].bleu
        steps = [training_lines(run)[-1]["step"] for run in runs]
        report(way=way, pairs=given.pairs, steps=steps, bleu=bleu.value, interval=bleu.interval)


if __name__ == "__main__":
    main()
