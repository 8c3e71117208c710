import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mtrans import load_config, train
from mtrans.config import strict_yaml
from mtrans.data.batching import Plan
from mtrans.errors import Interrupted
from mtrans.lines import read_lines
from mtrans.tokenizers.tokenizer import Learnt
from mtrans.training.trainer import Trainer

ROOT = Path(__file__).parent.parent
INPUTS = ROOT / "tests" / "inputs"
FROZEN = ROOT / "tests" / "frozen" / "format-1"
CORPORA = ROOT.parent / "shared" / "corpora"
MULTI30K = CORPORA / "multi30k" / "raw"
SPECIALS = Learnt.specials
_SET_HANDLER = signal.signal
MTRANS = [sys.executable, "-m", "mtrans"]

needs_corpora = pytest.mark.skipif(not CORPORA.is_dir(), reason="the real corpora are not here")


def lines_of(name):
    return list(read_lines(INPUTS / "translate" / f"{name}.txt"))


def toy_config(**overrides):
    """A few steps of a very small model on the demo data. Write a key's dot as two underscores."""
    settings = {
        "data.val": {"table": str(INPUTS / "corpus" / "pairs.csv")},
        "tokenizer.vocab_size": 200,
        "model.width": 32,
        "model.heads": 2,
        "model.feed_forward": 32,
        "model.encoder_layers": 1,
        "model.decoder_layers": 1,
        "model.dropout": 0.1,
        "training.dropout_epochs": 0,
        "training.r_drop": 0,
        "training.curve_share": 0,
        "training.average_share": 0,
        "training.head_start": False,
        "training.softmax_samples": None,
        "training.batch_tokens": 256,
        "training.warmup_steps": 5,
        "training.device": "cpu",
        "training.precision": "fp32",
        "decoding.coverage": 0,
    }
    changes = {key.replace("__", "."): value for key, value in overrides.items()}
    budget = {} if "training.minutes" in changes else {"training.steps": 20}
    return load_config("demo", settings | budget | changes)


def toy_config_file(folder, **overrides):
    path = folder / "toy.yaml"
    path.write_text(strict_yaml.dump(toy_config(**overrides).model_dump()), "utf-8")
    return path


def make_batch(corpus, rows, length=None):
    return Plan(corpus, rows, SPECIALS, length).batch()


def run(*arguments, input=b"", **environment):
    command = [*MTRANS, *map(str, arguments)]
    return subprocess.run(command, input=input, capture_output=True, env=os.environ | environment)


def metrics_of(folder, key="loss"):
    lines = (folder / "metrics.jsonl").read_text().splitlines()
    return [record for record in map(json.loads, lines) if key in record]


def wait_until(condition, process, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def interrupt(config, folder, at_step, overwrite=False, **options):
    real = Trainer.step

    def step(self, number, rate_factor):
        if number == at_step:
            signal.raise_signal(signal.SIGINT)
        return real(self, number, rate_factor)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(Trainer, "step", step)
        patch.setattr(signal, "signal", _SET_HANDLER)  # which the cli fixture takes away
        train(config, folder, resume=not overwrite, overwrite=overwrite, **options)
