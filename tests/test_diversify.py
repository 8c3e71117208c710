"""Helpers: short runs in both directions, whose translations the model learns too."""

import pytest

import mtrans
from mtrans import UserError
from mtrans.errors import Interrupted
from mtrans.workflows import diversify, train
from tests.helpers import FROZEN, metrics_of, toy_config, toy_config_file


@pytest.fixture
def helped(tmp_path):
    def config(**overrides):
        helpers = {
            "training__helpers": 1,
            "training__helper_share": 0.4,
            "training__helper_recipe": str(toy_config_file(tmp_path)),
        }
        budget = {} if "training__minutes" in overrides else {"training__steps": 30}
        return toy_config(**helpers | budget | overrides)

    return config


def pairs_in(data):
    sides = ([tuple(s[i]) for i in range(len(s))] for s in data.corpus)
    return list(zip(*sides, strict=True))


@pytest.fixture
def fitted(monkeypatch):
    """The config, pairs and validation set of each model that is trained."""
    seen, real = [], train.fit

    def fit(task, *others):
        seen.append((task.config, pairs_in(task.data), task.data.splits["val"]))
        real(task, *others)

    for module in (train, diversify):
        monkeypatch.setattr(module, "fit", fit)
    return seen


def stop_at_the_second_helper(monkeypatch, config, folder, **options):
    real = diversify.fit

    def fit(own, *others):
        if own.config.data.source == "de":
            raise Interrupted(2)
        real(own, *others)

    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(diversify, "fit", fit)
        mtrans.train(config, folder, **options)


def test_the_model_learns_the_real_pairs_and_one_side_of_each_helper(helped, fitted, tmp_path):
    config = helped(data__val=None, data__tests={}, data__max_ratio=100.0)
    folder = mtrans.train(config, tmp_path / "model")
    (forth, real, val), (back, turned, turned_val), (_, mixed, own_val) = fitted
    assert (str(forth.data.direction), str(back.data.direction)) == ("en to de", "de to en")
    assert forth.training.steps == back.training.steps == 12
    assert len({each.training.seed for each, *_ in fitted}) == 3
    assert turned == [pair[::-1] for pair in real]
    assert val == own_val == turned_val[::-1]

    assert mixed[: len(real)] == real
    sources, targets = map(set, zip(*real, strict=True))
    kinds = [(source in sources, target in targets) for source, target in mixed[len(real) :]]
    assert (True, False) in kinds and (False, True) in kinds and (False, False) not in kinds
    assert len(kinds) <= 2 * 12 * 20
    assert not (folder / "helper-runs").exists()


def test_a_run_that_stopped_among_its_helpers_goes_on_to_the_same_model(
    helped, fitted, tmp_path, monkeypatch
):
    whole = mtrans.train(helped(), tmp_path / "whole")
    stop_at_the_second_helper(monkeypatch, helped(), folder := tmp_path / "stopped")
    with pytest.raises(UserError, match="already holds a run"):
        mtrans.train(helped(), folder)
    with pytest.raises(UserError, match="vocab_size was 200, now 210"):
        mtrans.train(helped(tokenizer__vocab_size=210), folder, resume=True)
    fitted.clear()
    mtrans.train(helped(), folder, resume=True)
    assert [config.data.source for config, *_ in fitted] == ["de", "en"]
    assert len({(path / "model.safetensors").read_bytes() for path in (whole, folder)}) == 1


def test_an_old_model_outlives_the_helpers_of_its_replacement(helped, tmp_path, monkeypatch):
    folder = mtrans.train(toy_config(), tmp_path / "model")
    old = (folder / "model.safetensors").read_bytes()
    stop_at_the_second_helper(monkeypatch, helped(), folder, overwrite=True)
    assert (folder / "model.safetensors").read_bytes() == old
    mtrans.train(helped(), folder, resume=True)
    assert metrics_of(folder)[-1]["step"] == 30
    assert not list(folder.rglob("helper-runs"))


def test_the_clock_counts_the_helpers_of_an_earlier_command(helped, tmp_path, monkeypatch):
    stop_at_the_second_helper(monkeypatch, helped(), folder := tmp_path / "model")
    with (folder / "helper-runs/1/metrics.jsonl").open("a") as log:
        log.write('{"step": 12, "seconds": 1000}\n')
    mtrans.train(helped(), folder, resume=True)
    assert metrics_of(folder)[0]["seconds"] > 1000


def test_a_run_from_a_parent_has_no_helpers(helped, fitted, tmp_path):
    mtrans.train(helped(), tmp_path / "model", init=FROZEN)
    assert len(fitted) == 1


def test_helpers_must_leave_the_model_some_time(helped):
    with pytest.raises(UserError, match="would leave no time"):
        helped(training__helpers=2)
