import re

import torch

from mtrans.errors import UserError


def pick_device(name: str) -> torch.device:
    """`auto` takes CUDA if there is one, then Apple's MPS, then the CPU."""
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.mps.is_available()), "cpu": 1}
    if name == "auto":
        return torch.device(next(kind for kind, count in present.items() if count))
    match = re.fullmatch(r"(cpu|cuda|mps)(?::(0|[1-9]\d?))?", name)
    if not match:
        raise UserError(f"Unknown device {name!r}. Use auto, cpu, cuda, cuda:N or mps.")
    if int(match[2] or 0) >= present[match[1]]:
        raise UserError(f"This machine has no device {name}. Use --device auto or --device cpu.")
    return torch.device(name)
