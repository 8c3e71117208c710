"""Single steps of a very small model on random ids."""

from contextlib import ExitStack

import numpy as np
import pytest
import torch

from mtrans.config import kinds
from mtrans.data.arrays import Corpus, Sentences
from mtrans.data.planning import Pairs
from mtrans.model.transformer import Transformer
from mtrans.model.variants.encoder_only import EncoderOnly
from mtrans.speed.twins import twin_of
from mtrans.tokenizers import vocabulary
from mtrans.training.loss import Objective
from mtrans.training.runtime import Runtime
from mtrans.training.sampled_softmax import Sampler
from mtrans.training.trainer import Trainer
from tests.helpers import FROZEN, SPECIALS, toy_config

_random = np.random.default_rng(0)
LENGTHS = [(1, 1), (15, 15), (16, 16), (60, 2), (2, 60), *_random.integers(1, 40, (35, 2))]
CORPUS = Corpus.of([[_random.integers(4, 50, n).tolist() for n in pair] for pair in LENGTHS])
TEXT = Sentences.of([_random.integers(13, 50, n).tolist() for n in [2, 3, 63, *range(2, 40)] * 5])
TOKENIZER = vocabulary.load(FROZEN / "tokenizer").target
PLAIN = {"training__kernels": False}


@pytest.fixture
def trainer(monkeypatch):
    """Makes trainers, on three threads. `change` may alter the model first."""

    def make(device="cpu", precision="fp32", change=None, **overrides):
        config = toy_config(**{"model__dropout": 0.0, "training__batch_tokens": 1024} | overrides)
        training, runtime = config.training, Runtime(torch.device(device))
        torch.manual_seed(0)
        model = Transformer(config.model, 50, 50)
        for parameter in model.parameters():  # so that biases and gains are not 0 and 1
            parameter.data += 0.1 * torch.randn_like(parameter)
        if change:
            change(model)
        batches = Pairs(CORPUS, SPECIALS, training)
        if config.data.mono:
            batches = kinds.objective(training.objective)(TEXT, TOKENIZER, training)
            if not batches.trains_decoder:
                model = EncoderOnly(model, config.model, (50, 50))
        samples = training.softmax_samples
        sampler = Sampler(CORPUS.target, 50, samples) if samples else None
        objective = Objective(model, training.label_smoothing, sampler).to(device)
        twin = held.enter_context(twin_of(objective, training, runtime, precision))
        return Trainer(objective, batches, training, runtime, precision, twin)

    threads = torch.get_num_threads()
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    with ExitStack() as held:
        yield make
    torch.set_num_threads(threads)


def gradients(trainer):
    trainer.step(1, rate_factor=0.0)
    found = [(p * 0 if p.grad is None else p.grad).flatten() for p in trainer.model.parameters()]
    return trainer.read_tally()[0], torch.cat(found).detach().cpu()


def assert_agree(fast, plain, tolerance=1e-5):
    (loss, found), (expected_loss, expected) = gradients(fast), gradients(plain)
    assert loss == pytest.approx(expected_loss, rel=tolerance)
    assert (found - expected).norm() < tolerance * expected.norm()


def kernels_run(trainer):
    """The names of the kernels that a step calls."""
    real, names = torch.autograd.Function.apply.__func__, set()

    def apply(kind, *arguments):
        names.add(kind.__name__)
        return real(kind, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.autograd.Function, "apply", classmethod(apply))
        trainer.step(1, rate_factor=0.0)
    return names
