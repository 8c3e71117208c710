"""Which number format this processor's kernels multiply fastest in."""

from collections.abc import Collection

import torch

from mtrans.config.schema import TrainingConfig
from mtrans.devices import choose_precision


def precision_for(config: TrainingConfig, device: torch.device) -> str:
    """Chosen afresh when a run resumes, for it may be on another device."""
    if (config.precision, device.type, config.kernels) != ("auto", "cpu", True):
        return choose_precision(config.precision, device)
    from mtrans.speed.kernels import lanes, tiles  # late: a GPU needs no Numba

    return fastest_precision(lanes.FEATURES, tiles.HAS_TILES, config.beat_parent)


def fastest_precision(features: Collection[str], has_tiles: bool, fine_tunes: bool) -> str:
    """By the instructions alone, so that the machine's load cannot make two runs differ."""
    if fine_tunes and not has_tiles and {"avx512vnni", "avxvnni"} & {*features}:
        return "int8"  # it pays in a wide model, as an imported one is
    is_amd = "sse4a" in features  # Intel's bf16 outside AMX is no faster than its fp32
    if has_tiles or ("avx512bf16" in features and is_amd):
        return "bf16"
    # Without VNNI, a product of integers takes two instructions. AVX2 has a spare unit for the
    # second, and AVX-512 has none.
    has_integers = "avx512vnni" if "avx512f" in features else "avx2"
    return "int16" if has_integers in features else "fp32"
