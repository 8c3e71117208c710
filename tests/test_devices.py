"""Machines that this one is not, by their symptoms."""

import shutil

import pytest
import torch

from mtrans import Translator, UserError, devices, export, train
from mtrans.devices import pick_device
from mtrans.translation.engines import products
from tests.helpers import FROZEN, toy_config

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="they need a GPU that fails")


@pytest.fixture
def useless_gpu(monkeypatch):
    """It is counted, as one with an old driver is, but nothing runs on it."""
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    yield
    devices._cuda_fault.cache_clear()


def test_a_gpu_that_cannot_run_gives_a_warning_and_the_cpu(useless_gpu, caplog):
    assert Translator.load(FROZEN).translate(["A dog runs."])[0]
    assert "The GPU cannot be used" in caplog.text
    with pytest.raises(UserError, match="cannot be used"):
        pick_device("cuda")


def test_only_work_that_suits_mps_goes_there(monkeypatch):
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    assert [pick_device("auto", pays).type for pays in (False, True)] == ["cpu", "mps"]
    assert pick_device("mps").type == "mps"


def test_tiny_trains_on_a_macs_cpu(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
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
    assert not products.packing_pays(torch.device("cpu"))
    assert Translator.load(FROZEN).translate(["The woman buys a hat."]) == [
        "Die Frau kauft einen Hut."
    ]
