"""Record the model's code as it stands as the stock code, which twins and exports may replace.

Run it after a change that is to ship, once the tests show that the twins still agree with it.
"""

import inspect
import json
import pkgutil
from importlib import import_module

from torch import nn

import mtrans.model
from mtrans import edits
from mtrans.training.step import Step


def stock() -> dict[str, list[str]]:
    found = pkgutil.walk_packages(mtrans.model.__path__, "mtrans.model.")
    modules = map(import_module, [*(each.name for each in found), "mtrans.training.loss"])
    kinds = [kind for module in modules for _, kind in inspect.getmembers(module, inspect.isclass)]
    own = [k for k in kinds if issubclass(k, nn.Module) and k.__module__.startswith("mtrans.")]
    return dict(sorted((edits.name_of(kind), edits.digests(kind)) for kind in [*own, Step]))


if __name__ == "__main__":
    lines = (f"  {json.dumps(name)}: {json.dumps(digests)}" for name, digests in stock().items())
    edits.RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
