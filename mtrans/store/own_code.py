"""Whether the code at hand is the code that a model was trained with.

A manifest lists only the parts that were not stock, each with a digest of its code, as in
"Residual (edited) #3fa2c1d0". So a stock model is at home in the stock code of any release.
"""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch import nn

from mtrans.config import kinds
from mtrans.config.schema import ModelConfig
from mtrans.errors import UserError
from mtrans.speed.edits import digests, edits

SWITCH = "MTRANS_OTHER_CODE"


def edits_of_model(network: nn.Module, config: ModelConfig) -> list[str]:
    return _listed(edits(network, kinds.load("layout", config.layout), constructors=True))


def edits_of(*classes: type) -> list[str]:
    return _listed(edits(nn.Identity(), *classes, constructors=True))


def difference(recorded: Sequence[str], network: nn.Module, config: ModelConfig) -> str | None:
    """In words, if the network is not made of the code that was `recorded`."""
    now = edits_of_model(network, config)
    parts = {kinds.load("layout", config.layout), *map(type, network.modules())}
    # Earlier releases recorded names alone. And an added part may since have become stock.
    names, held = {edit.partition(" #")[0] for edit in now}, set(map(_digest, parts))
    lost = [e for e in recorded if e not in names and e.partition(" #")[2] not in held]
    gained = [e for e in now if e not in recorded and e.partition(" #")[0] not in recorded]
    return difference_in_words(recorded, now) if lost or gained else None


def difference_in_words(then: Sequence[str], now: Sequence[str]) -> str:
    own, here = ", ".join(then) or "the stock code", ", ".join(now) or "no edits"
    return f"was trained with {own}, but the code here has {here}"


def is_other_code_allowed() -> bool:
    return os.environ.get(SWITCH) == "1"


def notice_or_refusal(path: Path, recorded: Sequence[str], difference: str | None) -> str | None:
    """What a result must say of the model, with no subject."""
    if difference and not is_other_code_allowed():
        raise UserError(
            f"{path} {difference}. Put its code back, or set {SWITCH}=1 to run it through this "
            "code on purpose. To compare it with other models, use `mtrans report`."
        )
    if difference:
        return f"is run through code other than its own: it {difference}"
    if names := ", ".join(edit for edit in recorded if " #" not in edit):
        return f"may be run through code other than its own: it records {names}, but not how"
    return None


def require_to_resume(
    path: Path, recorded: Sequence[str], network: nn.Module, config: ModelConfig
) -> None:
    """Not even on purpose: the run's best weights so far would pass for those of this code."""
    if found := difference(recorded, network, config):
        raise UserError(
            f"Cannot resume {path}: it {found}. Put its code back, or start again with --overwrite."
        )


def _listed(found: dict[Any, str]) -> list[str]:
    named = {(name, type(p) if isinstance(p, nn.Module) else p) for p, name in found.items()}
    return sorted(f"{name} #{_digest(kind)}" for name, kind in named)


def _digest(kind: Any) -> str:
    return hashlib.sha256(repr((kind.__name__, digests(kind))).encode()).hexdigest()[:8]
