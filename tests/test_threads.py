"""What mtrans does on one thread of a program must not take cores from the next piece of work."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import mtrans
from tests.helpers import FROZEN, toy_config


@pytest.fixture(autouse=True)
def two_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def cores_here_and_on_a_new_thread():
    with ThreadPoolExecutor(1) as pool:
        return torch.get_num_threads(), pool.submit(torch.get_num_threads).result()


@pytest.mark.parametrize("engine", ["ct2", "torch"])
def test_exporting_and_translating_leave_torch_its_cores(engine, tmp_path):
    folder = shutil.copytree(FROZEN, tmp_path / "model")
    mtrans.export(folder)
    translator = mtrans.Translator.load(folder, engine=engine, device="cpu")
    translator.translate(["A dog runs.", "A cat sleeps."], batch_size=1)
    assert cores_here_and_on_a_new_thread() == (2, 2)


def test_training_leaves_torch_its_cores(tmp_path):
    mtrans.train(toy_config(training__batch_tokens=512, training__device="cpu"), tmp_path / "m")
    assert cores_here_and_on_a_new_thread() == (2, 2)
