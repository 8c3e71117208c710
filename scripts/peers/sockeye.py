"""Train with Sockeye, through its command line."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from scripts.measure import run_measured
from scripts.peers import task
from scripts.peers.corpus import SOURCE, TARGET, Corpus
from scripts.peers.environment import KEEP_FREED_MEMORY

# Settings whose worth depends on the machine. Sockeye's mixed precision is for CUDA alone.
OPTIONS = ("no tracing",)

LAUNCHER = Path(__file__).with_name("timed_sockeye.py")
STEP_LINE = re.compile(r"^timed step (\d+) (\S+) (\d+)$", re.MULTILINE)


def train(
    python: Path,
    corpus: Corpus,
    folder: Path,
    steps: int,
    options: Collection[str],
    timeout: float | None = None,
) -> task.Run:
    vocabulary = folder / "vocabulary.json"
    symbols = ["<pad>", "<unk>", "<s>", "</s>", *corpus.pieces()]
    ids = {symbol: index for index, symbol in enumerate(symbols)}
    vocabulary.write_text(json.dumps(ids), encoding="utf-8")
    arguments = {
        "source": corpus.path("train", SOURCE),
        "target": corpus.path("train", TARGET),
        "validation-source": corpus.path("val", SOURCE),
        "validation-target": corpus.path("val", TARGET),
        "source-vocab": vocabulary,
        "target-vocab": vocabulary,
        "output": folder / "model",
        "num-layers": task.LAYERS,  # pre-norm and tied embeddings are the defaults
        "transformer-model-size": task.WIDTH,
        "transformer-feed-forward-num-hidden": task.FEED_FORWARD,
        "transformer-attention-heads": task.HEADS,
        "transformer-dropout-prepost": task.DROPOUT,
        "transformer-dropout-attention": 0,
        "transformer-dropout-act": 0,
        "label-smoothing": task.LABEL_SMOOTHING,
        "batch-type": "word",
        "batch-size": task.TARGET_TOKENS_PER_STEP,
        "batch-sentences-multiple-of": 1,
        "bucket-width": 2,  # the default, 8, pads these short sentences heavily
        "max-updates": steps,
        "decode-and-evaluate": 0,
    }
    flags = [f"--{name}={value}" for name, value in arguments.items()]
    variables = dict(KEEP_FREED_MEMORY)
    if "no tracing" in options:
        variables["PYTORCH_JIT"] = "0"
    log = folder / "train.log"
    # -P keeps the launcher's folder off the path, where this file would hide the real Sockeye.
    command = [python, "-P", LAUNCHER, "--use-cpu", "--shared-vocab", *flags]
    usage = run_measured(command, log, variables, timeout)
    progress = [
        task.Progress(int(step), float(seconds), int(tokens))
        for step, seconds, tokens in STEP_LINE.findall(log.read_text(encoding="utf-8"))
    ]
    return task.Run(progress, *usage)
