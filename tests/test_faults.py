"""Runs that are stopped, killed, starved of disk or poisoned."""

import logging
import shutil
import signal
import subprocess

import pytest
import torch

from mtrans import Translator, UserError, load_config, train
from mtrans.store.tensors import load_tensors
from mtrans.training.loss import Objective
from mtrans.training.trainer import Trainer
from tests.helpers import (
    INPUTS,
    MTRANS,
    interrupt,
    metrics_of,
    toy_config,
    toy_config_file,
    wait_until,
)

SETTINGS = {"training__steps": 80, "training__checkpoint_steps": 7, "training__validate_steps": 50}
SETTINGS |= {"training__head_start": True, "training__softmax_samples": 50}


def outcome(folder):
    log = [(line["step"], line["loss"]) for line in metrics_of(folder)]
    return (folder / "model.safetensors").read_bytes(), log


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return outcome(train(toy_config(**SETTINGS), tmp_path_factory.mktemp("unbroken")))


@pytest.fixture
def started(tmp_path):
    """A real process, some checkpoints into its run."""
    command = [*MTRANS, "train", toy_config_file(tmp_path, **SETTINGS), "--out", tmp_path / "m"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: len(list(tmp_path.glob("m/checkpoints/step-*"))) >= 2, process)
        yield process
        process.kill()


def resume(folder):
    return outcome(train(toy_config(**SETTINGS), folder, resume=True))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_says_how_to_go_on(started, number, tmp_path, unbroken):
    started.send_signal(number)
    message = started.communicate()[1]
    assert started.returncode == 128 + number
    assert message.endswith(f"--out {tmp_path / 'm'} --resume\n")
    assert Translator.load(tmp_path / "m").translate(["A dog runs."])[0]
    assert resume(tmp_path / "m") == unbroken


def test_a_second_run_is_refused_and_a_kill_during_a_save_loses_nothing(
    started, tmp_path, unbroken
):
    def is_frozen_in_a_save():
        if not any(tmp_path.glob("m/checkpoints/.*.draft")):
            return False
        started.send_signal(signal.SIGSTOP)
        return True

    while not is_frozen_in_a_save():
        assert started.poll() is None
    for flags in ({}, {"resume": True}, {"overwrite": True}):
        with pytest.raises(UserError, match="Another run"):
            train(toy_config(**SETTINGS), tmp_path / "m", **flags)
    started.kill()
    started.wait()
    assert resume(tmp_path / "m") == unbroken
    assert not any(tmp_path.rglob("*.draft"))


def test_a_full_disk_leaves_the_last_whole_checkpoint(tmp_path, unbroken):
    resource = pytest.importorskip("resource")
    interrupt(toy_config(**SETTINGS), tmp_path, at_step=60)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))  # the system refuses more
    try:
        with pytest.raises(UserError, match=r"Could not save.*--resume"):
            resume(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(list((tmp_path / "checkpoints").iterdir())) == 2
    assert resume(tmp_path) == unbroken


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:], lambda b: b[:999]]
)
def test_a_damaged_checkpoint_falls_back_to_the_one_before(tmp_path, unbroken, damage, caplog):
    caplog.set_level(logging.INFO, "mtrans")
    interrupt(toy_config(**SETTINGS), tmp_path, at_step=66)
    assert "nothing to resume" in caplog.text
    newest = max((tmp_path / "checkpoints").iterdir())
    newest.write_bytes(damage(newest.read_bytes()))
    assert resume(tmp_path) == unbroken
    assert "Resuming at step 63" in caplog.text


def test_resuming_names_what_has_changed(tmp_path):
    shutil.copy(INPUTS / "corpus" / "pairs.csv", tmp_path)
    config = load_config(toy_config(), {"data.train": str(tmp_path / "pairs.csv")})
    interrupt(config, tmp_path / "m", at_step=3)
    with pytest.raises(UserError, match=r"training\.seed was 1, now 2"):
        train(load_config(config, {"training.seed": 2}), tmp_path / "m", resume=True)
    with (tmp_path / "pairs.csv").open("a") as file:
        file.write("Hello,Hallo\n")
    with pytest.raises(UserError, match="data files have changed"):
        train(config, tmp_path / "m", resume=True)


def test_resuming_a_finished_run_changes_nothing(tmp_path):
    written = (train(toy_config(), tmp_path) / "model.safetensors").stat().st_mtime_ns
    train(toy_config(), tmp_path, resume=True)
    assert (tmp_path / "model.safetensors").stat().st_mtime_ns == written


def test_a_resumed_run_uses_the_time_that_was_left(tmp_path, monkeypatch):
    ticks = iter(range(10**6))
    for module in ("training.schedule", "workflows.train"):
        monkeypatch.setattr(f"mtrans.{module}.monotonic", lambda: next(ticks) / 4)
    interrupt(toy_config(training__minutes=1.0), tmp_path, at_step=70)
    lines = metrics_of(train(toy_config(training__minutes=1.0), tmp_path, resume=True))
    assert 57 <= lines[-1]["seconds"] <= 63
    assert next(ticks) / 4 < 66


def poison(monkeypatch, is_bad):
    real_step, real_loss, current = Trainer.step, Objective.forward, [0]

    def step(self, number, rate_factor):
        current[0] = number
        return real_step(self, number, rate_factor)

    def loss(*arguments):
        return real_loss(*arguments) * (torch.nan if is_bad(current[0]) else 1)

    monkeypatch.setattr(Trainer, "step", step)
    monkeypatch.setattr(Objective, "forward", loss)


def test_a_loss_that_is_not_finite_skips_its_step(tmp_path, monkeypatch, caplog):
    poison(monkeypatch, lambda step: step in (3, 4))
    first, last = metrics_of(train(toy_config(), tmp_path))
    assert "Skipped 2 of the last steps" in caplog.text
    assert last["loss"] < first["loss"]


@pytest.mark.parametrize(("steps", "message"), [(100, "steps running"), (5, "never finite")])
def test_a_run_that_diverges_stops_with_the_last_good_weights(tmp_path, steps, message):
    with pytest.raises(UserError, match=rf"{message}. Lower training\.lr"):
        train(toy_config(training__steps=steps, training__lr=1e30), tmp_path)
    saved = load_tensors(tmp_path / "model.safetensors")[0]
    assert all(weight.abs().max() < 10 for weight in saved.values())
