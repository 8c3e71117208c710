"""Machines that this one is not, by their symptoms."""

import shutil
import subprocess
import sys

import pytest
import torch
from torch.optim import Optimizer

from mtrans import Translator, UserError, devices, export, train
from mtrans.devices import pick_device
from mtrans.translation.engines import matmul
from tests.helpers import FROZEN, ROOT, toy_config

pytestmark = pytest.mark.skipif(
    torch.accelerator.is_available(), reason="they need a GPU that fails"
)


def has_accelerator(monkeypatch, name, count=1):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device(name))
    monkeypatch.setattr(torch.get_device_module(name), "device_count", lambda: count)


@pytest.fixture
def tried(monkeypatch):
    """The devices that were tried. They all work."""
    seen = []
    monkeypatch.setattr(devices, "_fault", lambda device: seen.append(str(device)))
    return seen


def test_every_workflow_runs_on_a_second_device():
    command = [sys.executable, "-m", "pytest", "-q", "tests/on_a_device.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_gpu_that_cannot_run_gives_a_warning_and_the_cpu(monkeypatch, caplog):
    has_accelerator(monkeypatch, "cuda")  # as one with an old driver is counted
    assert Translator.load(FROZEN).translate(["A dog runs."])[0]
    assert "The GPU cannot be used" in caplog.text
    with pytest.raises(UserError, match="cannot be used"):
        pick_device("cuda")


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "", "xpu", "meta", "hip:1"])
def test_a_device_that_is_not_there_is_an_error(name):
    with pytest.raises(UserError, match=r"Unknown device|has no device"):
        pick_device(name)


@pytest.mark.parametrize("kind", ["cuda", "xpu"])
def test_each_rank_tries_its_own_card_alone(kind, monkeypatch, tried):
    has_accelerator(monkeypatch, kind, count=4)
    assert [str(pick_device(name, rank=2)) for name in ("auto", kind)] == tried == [f"{kind}:2"] * 2
    with pytest.raises(UserError, match="this machine has 4"):
        pick_device("auto", rank=4)


def test_only_work_that_suits_mps_goes_there(monkeypatch, tried):
    has_accelerator(monkeypatch, "mps")
    assert [pick_device("auto", suits).type for suits in (False, True)] == ["cpu", "mps"]
    assert pick_device("mps").type == "mps"


def test_tiny_trains_on_a_macs_cpu(monkeypatch, tmp_path, caplog, tried):
    has_accelerator(monkeypatch, "mps")
    monkeypatch.setattr(Optimizer, "_accelerator_graph_capture_health_check", lambda _: None)
    caplog.set_level("INFO", "mtrans")
    train(toy_config(training__device="auto", training__steps=1), tmp_path)
    assert "on cpu" in caplog.text


def test_an_export_is_used_if_only_ctranslate2_sees_a_gpu(monkeypatch, tmp_path):
    export(folder := shutil.copytree(FROZEN, tmp_path / "m"))
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    assert Translator.load(folder).engine == "ct2 int8"


def test_a_missing_private_operator_means_the_plain_way(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    assert not matmul.packing_pays(torch.device("cpu"))
    assert Translator.load(FROZEN).translate(["The woman buys a hat."]) == [
        "Die Frau kauft einen Hut."
    ]
