"""Train one model in mtrans, Eole and Sockeye, turn about, and compare their speed and memory.

Run `python -m scripts.bench.train` from the repository's root, on an otherwise idle machine.
The last line printed is JSON.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from scripts.measure import MTRANS, CommandError, note, processor_name, run_measured, training_lines
from scripts.peers import corpus, environment, eole, sockeye, task
from scripts.peers.tuning import Train, describe, fastest_options, run_in_scratch

CONFIG = Path(__file__).with_suffix(".yaml")
PEERS = {"eole": eole, "sockeye": sockeye}
MTRANS_LOGS_EVERY = 10
NO_BF16, INTEGERS = "no bf16", ["--set=training.precision=int16"]  # mtrans, as on older processors

AVX2_ALONE = {  # for PyTorch, its two libraries of products, and Numba
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma",
}


@dataclass
class Contender:
    name: str
    train: Train
    options: list[str] = field(default_factory=list)
    runs: list[task.Run] = field(default_factory=list)

    def summary(self, warm_up_steps: int) -> dict[str, Any]:
        speeds = [task.speed_after(warm_up_steps, run.progress) for run in self.runs]
        rates = [round(speed.tokens_per_second) for speed in speeds]
        return {
            "tokens_per_second": max(rates),  # other load can only slow a round down
            "rounds": rates,
            "tokens_per_step": round(statistics.mean(speed.tokens_per_step for speed in speeds)),
            "peak_megabytes": round(max(run.peak_megabytes for run in self.runs)),
            "options": self.options,
        }


def train_mtrans(
    folder: Path, steps: int, options: Collection[str], timeout: float | None
) -> task.Run:
    model = folder / "model"
    command = [*MTRANS, "train", str(CONFIG), "--steps", str(steps), *options]
    usage = run_measured(
        [*command, "--out", model, "--overwrite"], folder / "train.log", timeout=timeout
    )
    progress = [
        task.Progress(record["step"], record["seconds"], record["target_tokens"])
        for record in training_lines(model)
    ]
    return task.Run(progress, *usage)


def measure_ceiling(folder: Path) -> dict[str, float]:
    # In a process of its own: torch in this one would raise every child's peak memory.
    log = folder / "ceiling.log"
    run_measured([sys.executable, "-m", "scripts.peers.ceiling"], log)
    rates = json.loads(log.read_text(encoding="utf-8").splitlines()[-1])
    return {precision: round(rate, 1) for precision, rate in rates.items()}


def compare(arguments: argparse.Namespace, folder: Path) -> dict[str, Any]:
    python = environment.install(arguments.peers_folder)
    text = corpus.prepare(folder)
    contenders = [Contender("mtrans", train_mtrans), Contender(NO_BF16, train_mtrans, INTEGERS)]
    failures = {}
    for name in arguments.peers:
        train = partial(PEERS[name].train, python, text)
        try:
            options = fastest_options(name, train, PEERS[name].OPTIONS)
            contenders.append(Contender(name, train, options))
        except CommandError as error:
            failures[name] = str(error)
    if len(failures) == len(arguments.peers):
        raise CommandError("\n".join(f"{name}: {why}" for name, why in failures.items()))

    steps = arguments.warm_up + arguments.steps
    ceilings = []
    for round_number in range(1, arguments.rounds + 1):
        ceilings.append(measure_ceiling(folder))
        for contender in contenders:
            note(f"Round {round_number}: {contender.name}")
            contender.runs.append(run_in_scratch(contender.train, steps, contender.options))

    toolkits = {contender.name: contender.summary(arguments.warm_up) for contender in contenders}
    peer_rates = {name: toolkit["tokens_per_second"] for name, toolkit in toolkits.items()}
    our_rate, without_bf16 = peer_rates.pop("mtrans"), peer_rates.pop(NO_BF16)
    fastest = max(peer_rates, key=peer_rates.__getitem__)
    ceiling = max(ceilings, key=lambda rates: max(rates.values()))
    flops = task.flops_per_target_token(text.training_lengths())
    return {
        "processor": processor_name(),
        "ratio_to_fastest_peer": round(our_rate / peer_rates[fastest], 2),
        "share_of_ceiling": round(our_rate * flops / 1e9 / max(ceiling.values()), 3),
        "share_without_bf16": round(without_bf16 * flops / 1e9 / ceiling["fp32"], 3),
        "fastest_peer": fastest,
        "ceiling_gigaflops": ceiling,
        "flops_per_target_token": round(flops),
        "toolkits": toolkits,
        "failures": failures,
    }


def print_report(report: dict[str, Any]) -> None:
    print(report["processor"])
    print(f"{'':8} {'target tokens/s':>15} {'tokens/step':>12} {'peak MB':>8}  setting")
    for name, toolkit in report["toolkits"].items():
        setting = describe(toolkit["options"]) if name in PEERS else " ".join(toolkit["options"])
        print(
            f"{name:8} {toolkit['tokens_per_second']:15,} {toolkit['tokens_per_step']:12,} "
            f"{toolkit['peak_megabytes']:8,}  {setting}"
        )
    for name, why in report["failures"].items():
        print(f"{name} did not run: {why}")
    rates = ", ".join(f"{name} {rate:.0f}" for name, rate in report["ceiling_gigaflops"].items())
    print(
        f"mtrans runs at {report['ratio_to_fastest_peer']} times {report['fastest_peer']}'s speed, "
        f"and at {report['share_of_ceiling']:.0%} of the best product rate ({rates} GFLOP/s)."
    )
    print(f"Without bf16, it runs at {report['share_without_bf16']:.0%} of the fp32 rate.")
    print(json.dumps(report))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=2, help="runs of each; the best counts")
    parser.add_argument("--warm-up", type=int, default=20, help="steps left out of the timing")
    parser.add_argument("--steps", type=int, default=60, help="timed steps")
    parser.add_argument(
        "--peers", nargs="+", choices=PEERS, default=list(PEERS), help="toolkits to compare with"
    )
    parser.add_argument("--avx2", action="store_true", help="hold every toolkit to AVX2")
    environment.add_folder_argument(parser)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if any(n < 1 or n % MTRANS_LOGS_EVERY for n in (arguments.warm_up, arguments.steps)):
        parser.error(
            f"--warm-up and --steps must be positive multiples of {MTRANS_LOGS_EVERY}, "
            "which is how often mtrans logs"
        )
    return arguments


def main() -> None:
    arguments = parse_arguments()
    os.environ.update(AVX2_ALONE if arguments.avx2 else {})
    try:
        with tempfile.TemporaryDirectory() as folder:
            print_report(compare(arguments, Path(folder)))
    except CommandError as error:
        sys.exit(f"The benchmark failed: {error}")


if __name__ == "__main__":
    main()
