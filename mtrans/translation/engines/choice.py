"""Which engine runs a model: its export if that is current and fits the device, else PyTorch."""

import logging
from collections.abc import Sequence
from typing import NoReturn

from mtrans.errors import UserError
from mtrans.store.folder import ModelDir
from mtrans.store.saved import SavedModel
from mtrans.translation.coverage import WithCoverage
from mtrans.translation.engines.engine import Engine

log = logging.getLogger(__name__)


def load_engine(models: Sequence[SavedModel], name: str, device: str) -> Engine:
    return WithCoverage(bare_engine(models, name, device), models[0].lexical_table)


def bare_engine(models: Sequence[SavedModel], name: str, device: str) -> Engine:
    """Each library is imported only if it is used."""
    folders = [model.folder for model in models]

    def pytorch() -> Engine:
        from mtrans.translation.engines.pytorch import TorchEngine

        return TorchEngine.load(models, device)

    if name not in ("auto", "torch", "ct2"):
        raise UserError(f"Unknown engine {name!r}. Use auto, torch or ct2.")
    if name == "ct2":
        _require_export(folders, device)
    elif name == "torch" or not _export_suits(folders, device):
        return pytorch()

    from mtrans.translation.engines.ct2 import Ct2Engine

    sampler = _refuse_to_sample if name == "ct2" else pytorch
    return Ct2Engine(folders[0].export, models[0].tokenizers, sampler)


def _require_export(folders: Sequence[ModelDir], device: str) -> None:
    if len(folders) > 1:
        raise UserError("An ensemble runs on PyTorch only. Leave out --engine ct2.")
    if device not in ("auto", "cpu"):
        raise UserError(f"The ct2 engine runs on the CPU, not on {device}.")
    if problem := folders[0].export_problem():
        raise UserError(problem)


def _export_suits(folders: Sequence[ModelDir], device: str) -> bool:
    if len(folders) > 1 or device not in ("auto", "cpu") or not folders[0].export.exists():
        return False
    import ctranslate2

    if device == "auto" and ctranslate2.get_cuda_device_count():
        from mtrans.devices import pick_device  # late: it imports torch

        if pick_device(device).type != "cpu":
            log.info("PyTorch translates on the GPU. With --device cpu, CTranslate2 does.")
            return False
    if problem := folders[0].export_problem():
        log.warning("%s Until then, PyTorch translates.", problem)
    return not problem


def _refuse_to_sample() -> NoReturn:
    raise UserError("Sampling runs on PyTorch only. Leave out --engine ct2.")
