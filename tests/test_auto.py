"""`train auto`: its rules, and that what it chooses is an ordinary run."""

import logging
from itertools import pairwise

import pytest

from mtrans import compare, load_config, prepare, train
from mtrans.config import auto as rules
from mtrans.data.prepared import TrainingData
from mtrans.errors import UserError
from mtrans.store.folder import ModelDir
from mtrans.training.runtime import Runtime
from mtrans.workflows import auto
from mtrans.workflows.timing import tokens_per_second
from tests.helpers import FROZEN, INPUTS, ROOT, interrupt

SMALL = {
    "data.train": str(ROOT / "data" / "demo" / "val.tsv"),
    "data.val": str(INPUTS / "corpus" / "pairs.csv"),
    "training.batch_tokens": 128,
    "training.curve_share": 0,
    "training.average_share": 0,
    "training.device": "cpu",
    "training.precision": "fp32",
}
TOY = SMALL | {"model.width": 32, "model.feed_forward": 32, "training.steps": 4}


@pytest.fixture(scope="module")
def data():
    config = load_config("auto", SMALL)
    return TrainingData.load(prepare(config).folder, config.data.directions[0])


def test_a_model_grows_only_with_both_the_corpus_and_the_time():
    def weights(corpus, tokens):
        return rules.shape(corpus, lambda shape: tokens * 1e6 / shape.weights).weights

    assert weights(1e5, 1e10) == weights(1e5, 1e8) < weights(1e7, 1e8)
    assert weights(1e7, 1e5) == rules.SHAPES[0].weights
    assert weights(1e9, 1e12) == rules.SHAPES[-1].weights
    assert all(a.weights < b.weights for a, b in pairwise(rules.SHAPES))


def test_where_tiny_was_tuned_it_is_tiny():
    corpus, tokens = 400_000, 7e6  # ten minutes of Multi30k
    choices = rules.settings(rules.shape(corpus, lambda _: tokens), corpus, tokens)
    chosen = load_config("auto", choices | rules.vocabulary(4_000_000) | {"training.auto": False})
    assert chosen.flat() == load_config("tiny").flat()


@pytest.mark.parametrize("corpus", [1, 10**5, 10**10])
@pytest.mark.parametrize("tokens", [1, 1e6, 1e12])
def test_every_choice_is_a_valid_config(corpus, tokens):
    for shape in rules.SHAPES:
        config = load_config("auto", rules.settings(shape, corpus, tokens))
        assert min(config.training.lr, config.training.muon_lr) > 0


def test_a_faster_device_gets_larger_batches_and_what_is_given_stays(data):
    config = load_config("auto", {"model.dropout": 0.05, "model.decoder_layers": 5})
    slow, fast = (auto.chosen(config, data, lambda _, speed=speed: speed) for speed in (1e3, 1e6))
    assert slow.training.batch_tokens < fast.training.batch_tokens
    assert (fast.model.dropout, fast.model.decoder_layers, fast.training.auto) == (0.05, 5, False)


def test_the_epochs_allow_for_r_drop(data, caplog):
    caplog.set_level(logging.INFO)
    speed = 30 * data.corpus.target.lengths.sum() / 540  # thirty epochs of single passes
    auto.chosen(load_config("auto"), data, lambda _: speed)
    assert "about 19.0 epochs" in caplog.text


def test_the_timing_takes_real_steps(data):
    import torch

    config = auto.chosen(load_config("auto", TOY), data, pytest.fail)  # steps need no timing
    assert tokens_per_second(config, data, Runtime(torch.device("cpu")), "fp32") > 0


def test_the_stored_config_gives_the_same_model_and_so_does_resuming(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    config = load_config("auto", TOY)
    first = ModelDir(train(config, tmp_path / "first"))
    assert "width 32, feed_forward 32, encoder_layers 3" in caplog.text
    assert not first.read_config().training.auto
    assert first.read_manifest().prepared == prepare(config).folder.name
    again = ModelDir(train(first.config_file, tmp_path / "again"))
    interrupt(config, tmp_path / "resumed", at_step=2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(auto, "chosen", pytest.fail)  # another timing might choose otherwise
        resumed = ModelDir(train(config, tmp_path / "resumed", resume=True))
    assert first.weights.read_bytes() == again.weights.read_bytes() == resumed.weights.read_bytes()


def test_a_comparison_keeps_what_was_chosen(tmp_path, cli):
    compare(load_config("auto", TOY), tmp_path / "out", seeds=1)
    (run,) = tmp_path.glob("out/*/seed-1")
    assert ModelDir(run).read_config().model.encoder_layers == 3
    given = [f"--set={key}={value}" for key, value in TOY.items()]
    status, _, said = cli("train", "auto", *given, "--out", run, "--resume")
    assert (status, "already finished" in said, "keeps its own" in said) == (0, True, False)


def test_it_takes_no_parent(tmp_path):
    with pytest.raises(UserError, match="finetune"):
        train("auto", tmp_path / "run", init=FROZEN)
