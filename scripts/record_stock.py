"""Record the model's code as it stands as the stock code, which twins and exports may replace.

Run it after a change that is to ship, once the tests show that the twins still agree with it.
Every stock model runs through the stock code unasked, so it refuses a change to their results.
"""

import inspect
import json
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from torch import nn

import mtrans.model
from mtrans.config import kinds
from mtrans.speed import edits
from mtrans.store.own_code import SWITCH
from mtrans.store.saved import SavedModel
from mtrans.training.step import Step
from mtrans.training.validation import Validator
from mtrans.workflows.evaluate import read_split

FROZEN = Path(__file__).parent.parent / "tests" / "frozen"


def stock() -> dict[str, list[str]]:
    found = pkgutil.walk_packages(mtrans.model.__path__, "mtrans.model.")
    modules = map(import_module, [*(each.name for each in found), "mtrans.training.loss"])
    named = [kind for module in modules for _, kind in inspect.getmembers(module, inspect.isclass)]
    own = [k for k in named if issubclass(k, nn.Module) and k.__module__.startswith("mtrans.")]
    own += [Step, *(kinds.load("layout", name) for name in kinds.KINDS["layout"])]
    return dict(sorted((edits.name_of(kind), edits.digests(kind)) for kind in own))


def keeps_its_loss(folder: Path) -> bool:
    saved = SavedModel.load(folder)
    parts = saved.network(), saved.tokenizers, saved.direction, saved.config.decoding
    loss = Validator(*parts, saved.manifest.max_length, *read_split(saved, "val"))().loss
    return any(abs(loss - line.get("val_loss", -1)) < 1e-3 * loss for line in saved.history())


if __name__ == "__main__":
    os.environ[SWITCH] = "1"
    if not all(map(keeps_its_loss, FROZEN.glob("format-?"))):
        sys.exit("This code changes what stored models compute. Make it a variant instead.")
    lines = (f"  {json.dumps(name)}: {json.dumps(digests)}" for name, digests in stock().items())
    edits.RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
