"""Train with Eole, through its command line."""

import re
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml

from scripts.measure import run_measured
from scripts.peers import task
from scripts.peers.corpus import SOURCE, TARGET, Corpus
from scripts.peers.environment import KEEP_FREED_MEMORY

# Settings whose worth depends on the machine. Eole has one attention backend on a CPU.
OPTIONS = ("bf16",)

# Eole's batch size counts padding, BOS and EOS, on the longer side of each pair.
BATCH_SIZE = round(task.TARGET_TOKENS_PER_STEP * 1.12)

# The log's own "sec" is whole seconds, so time comes from the stamp, which has milliseconds.
# "bsz" is source tokens/target tokens/sentences, without padding; the target's include EOS.
STEP_LINE = re.compile(r"^\[(.+?) INFO\] Step +(\d+).* bsz: +\d+/ *(\d+)/", re.MULTILINE)


def train(
    python: Path,
    corpus: Corpus,
    folder: Path,
    steps: int,
    options: Collection[str],
    timeout: float | None = None,
) -> task.Run:
    """Train into `folder`/model."""
    vocabulary = folder / "vocabulary.txt"
    vocabulary.write_text("".join(f"{piece}\t1\n" for piece in corpus.pieces()), encoding="utf-8")
    files = {
        "path_src": str(corpus.path("train", SOURCE)),
        "path_tgt": str(corpus.path("train", TARGET)),
    }
    config = {
        "seed": 1,
        "report_every": 1,
        "data": {"multi30k": files},
        "src_vocab": str(vocabulary),
        "share_vocab": True,
        "model": model_section(),
        "training": {
            **training_section(len(corpus.training_lengths())),
            "model_path": str(folder / "model"),
            "train_steps": steps,
            "compute_dtype": "bf16" if "bf16" in options else "fp32",
        },
    }
    config_path, log = folder / "config.yaml", folder / "train.log"
    config_path.write_text(yaml.safe_dump(config), encoding="utf-8")
    command = [python, "-P", "-m", "eole.bin.main", "train", "-config", config_path]
    usage = run_measured(command, log, KEEP_FREED_MEMORY, timeout)
    return task.Run(read_progress(log), *usage)


def model_section() -> dict[str, Any]:
    return {
        "architecture": "transformer",  # pre-norm
        "layers": task.LAYERS,
        "hidden_size": task.WIDTH,
        "transformer_ff": task.FEED_FORWARD,
        "heads": task.HEADS,
        "share_embeddings": True,
        "share_decoder_embeddings": True,
        "embeddings": {
            "word_vec_size": task.WIDTH,
            "position_encoding_type": "SinusoidalInterleaved",
        },
    }


def training_section(pairs: int) -> dict[str, Any]:
    return {
        "batch_type": "tokens",
        "batch_size": BATCH_SIZE,
        "normalization": "tokens",
        "bucket_size": pairs,  # sorting the whole corpus leaves the least padding
        "num_workers": 0,  # a loader process would take a core from the products
        "optim": "adam",
        "adam_beta2": 0.98,
        "learning_rate": 0.001,
        "param_init_method": "xavier_uniform",
        "dropout": [task.DROPOUT],
        "attention_dropout": [0.0],  # any other value rules out torch's fused attention
        "label_smoothing": task.LABEL_SMOOTHING,
        "max_grad_norm": 0,
        "log_attention_entropy": False,
        "self_attn_backend": "pytorch",
        "keep_checkpoint": 0,
    }


def read_progress(log: Path) -> list[task.Progress]:
    progress = []
    total = 0
    for stamp, step, tokens in STEP_LINE.findall(log.read_text(encoding="utf-8")):
        total += int(tokens)
        progress.append(task.Progress(int(step), datetime.fromisoformat(stamp).timestamp(), total))
    return progress
