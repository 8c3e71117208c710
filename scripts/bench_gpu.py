"""Training speed on CUDA against a plain nn.Transformer loop, and the BLEU of a 60-second run.

Both sides train the same shape on the same ids, with Adam, under autocast, in turn.
"""

import argparse
import json
import math
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans import load_config, prepare
from mtrans.config.schema import Config, ModelConfig
from mtrans.data import prepared
from mtrans.data.arrays import Corpus
from mtrans.data.batching import Planner, make_batch, target_tokens
from mtrans.devices import pick_device
from mtrans.model.positions import Sinusoidal
from mtrans.model.transformer import Transformer
from mtrans.text.tokenizer import PAD
from mtrans.training.precision import choose_precision
from mtrans.training.runtime import Runtime
from mtrans.training.step import Stepper
from scripts.measure import MTRANS, note, report

SIZES = {"tiny": Path(__file__).with_name("bench_train.yaml"), "base": "base"}
Step = Callable[[int], int]  # takes a step, and returns its number of target tokens


class Baseline(nn.Module):
    def __init__(self, shape: ModelConfig, vocab_sizes: list[int]) -> None:
        super().__init__()
        self.source, self.target = (nn.Embedding(size, shape.width) for size in vocab_sizes)
        self.positions = Sinusoidal(shape.width, shape.heads)
        self.output = nn.Linear(shape.width, vocab_sizes[1], bias=False)
        self.transformer = nn.Transformer(
            *(shape.width, shape.heads, shape.encoder_layers, shape.decoder_layers),
            *(shape.feed_forward, shape.dropout),
            batch_first=True,
            norm_first=shape.norm == "pre",
        )

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        future = torch.ones(target.size(1), target.size(1), dtype=torch.bool, device=target.device)
        states = self.transformer(
            self.source(source) + self.positions.table[: source.size(1)],
            self.target(target) + self.positions.table[: target.size(1)],
            tgt_mask=future.triu(1),
            tgt_is_causal=True,
            src_key_padding_mask=source == PAD,
            memory_key_padding_mask=source == PAD,
        )
        return self.output(states)


def baseline(config: Config, corpus: Corpus, sizes: list[int], device: torch.device) -> Step:
    model = Baseline(config.model, sizes).to(device)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, betas=(0.9, 0.98), eps=1e-9)
    planner = Planner(corpus, load_config(config, {"training.batching": "padded"}).training)

    def step(_: int) -> int:
        plan = planner.next()
        source, target, labels = (torch.from_numpy(a).to(device) for a in make_batch(corpus, plan))
        with torch.autocast(device.type, torch.bfloat16):
            logits = model(source[0], target[0]).flatten(0, 1)
            loss = F.cross_entropy(logits, labels.flatten(), ignore_index=PAD, label_smoothing=0.1)
        optimizer.zero_grad()
        loss.backward()
        if config.training.clip_norm:
            nn.utils.clip_grad_norm_(model.parameters(), config.training.clip_norm)
        optimizer.step()
        return target_tokens(corpus, plan)

    return step


def ours(config: Config, corpus: Corpus, sizes: list[int], device: torch.device) -> Step:
    model, precision = Transformer(config.model, *sizes), choose_precision("auto", device)
    stepper = Stepper(model, corpus, config, Runtime(device), precision)
    return lambda number: stepper.step(number, rate_factor=0.1)


def rate(step: Step, steps: int, device: torch.device) -> float:
    def timed(count: int) -> float:
        started = time.perf_counter()
        tokens = sum(map(step, range(count)))
        torch.get_device_module(device).synchronize()
        return tokens / (time.perf_counter() - started)

    timed(math.ceil(steps / 4))
    return timed(steps)


def compare(name: str, steps: int, device: torch.device) -> dict[str, float]:
    config = load_config(SIZES[name], {"training.batching": "packed"})
    data = prepare(config)
    common = Corpus.load(data.folder / prepared.TRAIN), [s.vocabulary for s in data.sides], device
    rates = {
        "baseline": rate(baseline(config, *common), steps, device),
        "eager": rate(ours(config, *common), steps, device),
        "graph": rate(
            ours(load_config(config, {"training.cuda_graph": True}), *common), steps, device
        ),
    }
    note(f"{name}: {rates}")
    return rates | {"ratio": round(max(rates["eager"], rates["graph"]) / rates["baseline"], 2)}


def bleu_in_a_minute(graph: bool) -> float:
    with tempfile.TemporaryDirectory() as model:
        options = ["--minutes=1", "--device=cuda", f"--set=training.cuda_graph={graph}"]
        subprocess.run([*MTRANS, "train", "tiny", *options, "--out", model], check=True)
        printed = subprocess.check_output([*MTRANS, "evaluate", model, "--json"])
    return json.loads(printed)["val"]["bleu_lc_tok"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200, help="timed, for each contender")
    parser.add_argument("--device", default="cuda", help="cpu only tries the script out")
    arguments = parser.parse_args()
    device = pick_device(arguments.device)
    figures = {name: compare(name, arguments.steps, device) for name in SIZES}
    if device.type != "cuda":
        return report(**figures)
    bleu = bleu_in_a_minute(graph=figures["tiny"]["graph"] > figures["tiny"]["eager"])
    report(gpu=torch.cuda.get_device_name(device), val_bleu_lc_tok_in_a_minute=bleu, **figures)


if __name__ == "__main__":
    main()
