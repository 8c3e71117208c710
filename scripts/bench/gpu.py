"""Training speed on a GPU against a plain nn.Transformer loop.

Both sides train the same shape on the same ids, with Adam, under autocast, in turn.
"""

import argparse
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtrans import load_config, prepare
from mtrans.config.schema import Config, ModelConfig
from mtrans.data import prepared
from mtrans.data.arrays import Corpus
from mtrans.data.batching import IGNORED
from mtrans.data.planning import Pairs
from mtrans.devices import choose_precision, pick_device
from mtrans.model.positions import Sinusoidal
from mtrans.model.transformer import Transformer
from mtrans.speed.twins import twin_of
from mtrans.tokenizers.tokenizer import Learnt
from mtrans.training.loss import Objective
from mtrans.training.runtime import Runtime
from mtrans.training.trainer import Trainer
from scripts.measure import device_name, note, report

SPECIALS = Learnt.specials
SIZES = {"tiny": Path(__file__).with_name("train.yaml"), "base": "base"}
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
            src_key_padding_mask=source == SPECIALS.pad,
            memory_key_padding_mask=source == SPECIALS.pad,
        )
        return self.output(states)


def baseline(config: Config, corpus: Corpus, sizes: list[int], device: torch.device) -> Step:
    model = Baseline(config.model, sizes).to(device)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, betas=(0.9, 0.98), eps=1e-9)
    planner = Pairs(corpus, SPECIALS, load_config(config, {"training.batching": "padded"}).training)

    def step(_: int) -> int:
        plan = planner.next()
        source, target, labels = (torch.from_numpy(a).to(device) for a in plan.batch())
        with torch.autocast(device.type, torch.bfloat16):
            logits = model(source[0], target[0]).flatten(0, 1)
            loss = F.cross_entropy(
                logits, labels.flatten(), ignore_index=IGNORED, label_smoothing=0.1
            )
        optimizer.zero_grad()
        loss.backward()
        if config.training.clip_norm:
            nn.utils.clip_grad_norm_(model.parameters(), config.training.clip_norm)
        optimizer.step()
        return plan.target_tokens

    return step


def ours(
    held: ExitStack, config: Config, corpus: Corpus, sizes: list[int], device: torch.device
) -> Step:
    model, precision = Transformer(config.model, *sizes), choose_precision("auto", device)
    training, runtime = config.training, Runtime(device)
    objective = Objective(model, training.label_smoothing).to(device)
    twin = held.enter_context(twin_of(objective, training, runtime, precision))
    trainer = Trainer(
        objective, Pairs(corpus, SPECIALS, training), training, runtime, precision, twin
    )
    return lambda number: trainer.step(number, rate_factor=0.1)


def rate(step: Step, steps: int, device: torch.device) -> float:
    def timed(count: int) -> float:
        started = time.perf_counter()
        tokens = sum(map(step, range(count)))
        torch.get_device_module(device).synchronize()
        return tokens / (time.perf_counter() - started)

    timed(math.ceil(steps / 4))
    return timed(steps)


def compare(name: str, steps: int, device: torch.device) -> dict[str, float]:
    config = load_config(SIZES[name], {"training.dropout_epochs": 0})
    data = prepare(config)
    common = Corpus.load(data.folder / prepared.TRAIN), [s.vocabulary for s in data.sides], device
    rates = {"baseline": rate(baseline(config, *common), steps, device)}
    for way, graph in (("eager", False), ("graph", True)):
        with ExitStack() as held:
            step = ours(held, load_config(config, {"training.cuda_graph": graph}), *common)
            rates[way] = rate(step, steps, device)
    note(f"{name}: {rates}")
    return rates | {"ratio": round(max(rates["eager"], rates["graph"]) / rates["baseline"], 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200, help="timed, for each contender")
    parser.add_argument("--device", default="cuda", help="cpu only tries the script out")
    arguments = parser.parse_args()
    device = pick_device(arguments.device)
    figures = {name: compare(name, arguments.steps, device) for name in SIZES}
    report(device=device_name(device), **figures)


if __name__ == "__main__":
    main()
