"""Which parts of a model are not as mtrans ships them.

Kernels and exports compute what the stock code does, so they must keep off whatever a user has
changed. Comparing results cannot tell: dropout and stopped gradients hide from it. So the code
itself is compared, with a digest of each stock class. `make stock` records those.
"""

import hashlib
import inspect
import json
import linecache
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType
from typing import Any

from torch import nn
from torch.nn.modules import module as every_module

from mtrans.source_code import bare

RECORD = Path(__file__).with_name("stock.json")
_FROM_TORCH = (nn.Linear, nn.Embedding, nn.LayerNorm, nn.Identity, nn.ModuleList, nn.Sequential)
_HOOKS = ("forward_hooks", "forward_pre_hooks", "backward_hooks", "backward_pre_hooks")
_FOLLOWED = ("mtrans.model.", "mtrans.training.loss", "mtrans.training.step")
_LIBRARIES = {"mtrans", "torch", "numpy", *sys.stdlib_module_names}  # any other code is the user's
_AS_IMPORTED = {  # people go on editing while a run goes on
    str(path): linecache.getlines(str(path))
    for pattern in ("model/**/*.py", "training/loss.py", "training/step.py")
    for path in RECORD.parents[1].glob(pattern)
}


def edits(model: nn.Module, *others: Any, constructors: bool = False) -> dict[Any, str]:
    """The modules, and other classes or functions, that are not stock, as in "Heads (edited)".

    What a constructor did can be seen in the module, so its code counts only if that is asked for.
    """
    record, used = json.loads(RECORD.read_bytes()), slice(2 if constructors else 1)
    kinds = {kind: _of_class(kind, record, used) for kind in {*others, *map(type, model.modules())}}
    found: list[Any] = [(kind, kind, kinds[kind]) for kind in others]
    found += [(m, type(m), kinds[type(m)] or _of_instance(m)) for m in model.modules()]
    return {each: f"{kind.__name__} ({why})" for each, kind, why in found if why}


def has_stock_maps(attention: nn.Module) -> bool:
    """Whether an attention has the three linear maps of the stock one, in their shapes."""
    maps = [getattr(attention, name, None) for name in ("query", "key_value", "output")]
    shapes = [each.weight.shape for each in maps if isinstance(each, nn.Linear)]
    inner, width = shapes[0] if shapes else (0, 0)
    return shapes == [(inner, width), (2 * inner, width), (width, inner)]


def _of_class(kind: Any, record: dict[str, list[str]], used: slice) -> str | None:
    if kind in _FROM_TORCH:
        return None if kind.forward.__globals__["__name__"].startswith("torch.") else "edited"
    if name_of(kind) not in record:
        return "added"
    return "edited" if digests(kind)[used] != record[name_of(kind)][used] else None


def _of_instance(module: nn.Module) -> str | None:
    if any(inspect.isfunction(getattr(type(module), name, None)) for name in vars(module)):
        return "edited"
    hooks = [
        getattr(module, f"_{name}") or getattr(every_module, f"_global_{name}") for name in _HOOKS
    ]
    hooks += [weight._backward_hooks for weight in module.parameters(recurse=False)]
    return "hooked" if any(hooks) else None


def name_of(kind: Any) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def digests(kind: Any) -> list[str]:
    """Of how its modules behave, and of how they are made."""
    constructors = tuple(vars(base).get("__init__") for base in getattr(kind, "__mro__", ()))
    texts = ("\n".join(_described(thing, set())) for thing in (kind, constructors))
    return [hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts]


def _described(thing: Any, seen: set[int]) -> Iterator[str]:
    """Its source, and that of the functions, constants and helper classes that it names."""
    thing = thing.func if isinstance(thing, cached_property) else thing
    thing = thing.fget if isinstance(thing, property) else thing
    thing = inspect.unwrap(thing) if inspect.isroutine(thing) else thing
    if isinstance(thing, int | float | str):
        yield repr(thing)
    elif isinstance(thing, tuple):
        for each in thing:
            yield from _described(each, seen)
    elif id(thing) in seen or not _is_followed(thing):
        return
    elif isinstance(thing, type):
        seen.add(id(thing))
        pythons_own = "_" if issubclass(thing, tuple) else "__"
        for name, member in vars(thing).items():
            if name == "__call__" or not name.startswith(pythons_own):
                yield name
                yield from _described(member, seen)
        yield from _described(thing.__bases__, seen)
    elif inspect.isfunction(thing):
        seen.add(id(thing))
        yield (source := _source(thing.__code__))
        for name in dict.fromkeys(re.findall(r"\w+", source)):
            used = thing.__globals__.get(name)
            if not (isinstance(used, type) and issubclass(used, nn.Module)):  # each is judged alone
                yield from _described(used, seen)


def _is_followed(thing: Any) -> bool:
    module = getattr(thing, "__module__", None) or "builtins"
    return module.startswith(_FOLLOWED) or module.partition(".")[0] not in _LIBRARIES


def _source(code: CodeType) -> str:
    """Or its bytecode, if the file has been changed and what it said before is not known."""
    linecache.checkcache(file := code.co_filename)
    for lines in (linecache.getlines(file), _AS_IMPORTED.get(file, [])):
        with suppress(SyntaxError):
            if code in _compiled("".join(lines)):
                return bare("".join(inspect.getblock(lines[code.co_firstlineno - 1 :])))
    constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
    return repr((code.co_code, code.co_names, constants))


@cache
def _compiled(text: str) -> list[CodeType]:
    found = [compile(text, "", "exec", dont_inherit=True)]
    for code in found:
        found += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    return found
