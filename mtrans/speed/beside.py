"""A second tree of modules, which shares all but its classes with the first."""

from collections.abc import Mapping

from torch import nn


def beside(module: nn.Module, kinds: Mapping[nn.Module, type[nn.Module]]) -> nn.Module:
    """A second tree of modules, of these kinds, with the very attributes of the first.

    So weights, hooks and settings are shared, and only the classes and the children differ.
    """
    children = {
        name: beside(each, kinds) for name, each in module._modules.items() if each is not None
    }
    if module not in kinds and all(module._modules[name] is children[name] for name in children):
        return module
    kind = kinds.get(module, type(module))
    members = children | {"_modules": property(lambda _: children)}
    twin: nn.Module = object.__new__(type(kind.__name__, (kind,), members))
    object.__setattr__(twin, "__dict__", vars(module))
    return twin
