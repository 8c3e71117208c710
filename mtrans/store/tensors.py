"""Named tensors in a safetensors file that carries its own checksum. No pickle is involved."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from mtrans.files import write_atomically

_KEY = "mtrans"  # one key, because several would be written in no fixed order


class Damaged(Exception):
    pass


def save_tensors(path: Path, tensors: dict[str, Tensor], notes: Any = None) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    header = json.dumps({"sha256": _checksum(tensors, notes), "notes": notes})
    write_atomically(path, safetensors.torch.save(tensors, {_KEY: header}))


def load_tensors(path: Path) -> tuple[dict[str, Tensor], Any]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads(file.metadata()[_KEY])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["sha256"] == _checksum(tensors, header["notes"]):
            return tensors, header["notes"]
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError):
        raise Damaged(f"{path.name} cannot be read") from None
    raise Damaged(f"{path.name} fails its checksum")


def count_parameters(path: Path) -> int:
    return sum(weight.numel() for weight in load_tensors(path)[0].values())


def weights_of(model: nn.Module) -> dict[str, Tensor]:
    """With any buffers that persist. Tied weights appear once, under their first name."""
    first_names = {t: name for name, t in reversed(model.state_dict(keep_vars=True).items())}
    return {name: tensor for tensor, name in reversed(first_names.items())}


@torch.no_grad()
def set_tensors(own: dict[str, Tensor], weights: dict[str, Tensor]) -> None:
    shapes = [{(name, tensor.shape) for name, tensor in each.items()} for each in (own, weights)]
    if unlike := shapes[0] ^ shapes[1]:
        raise Damaged(f"the weights do not fit config.yaml and the code, at {min(unlike)[0]}")
    for name, weight in weights.items():
        own[name].copy_(weight)


def _checksum(tensors: dict[str, Tensor], notes: Any) -> str:
    digest = hashlib.sha256(json.dumps(notes).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
