"""An accelerator named `pretend`, which computes on the CPU but keeps a GPU's rules.

Its tensors cannot meet the CPU's in one operation, or become NumPy arrays. It has autocast, and
memory that can run out. Importing this makes it the process's accelerator for good, so the tests
that use it run in a process of their own.
"""

import math
from collections import Counter

import torch
from torch.utils import backend_registration

NAME = "pretend"
aten = torch.ops.aten
# CUDA copies between devices, and takes its indices from the CPU. Only these positions may differ.
_FROM_THE_CPU = {aten.copy_: (0, 1), aten.index: (1,), aten.index_put: (1,), aten.index_put_: (1,)}
_FROM_THE_CPU[aten._index_put_impl_] = (1,)
_IN_16_BITS = ("linear", "matmul", "mm", "bmm", "addmm", "baddbmm", "scaled_dot_product_attention")
_IN_32_BITS = ("softmax.int", "log_softmax.int", "layer_norm", "cross_entropy_loss")


class Card(backend_registration._DummyBackendModule):
    """What `torch.pretend` is. A test may change its settings, and read what it has run."""

    def __init__(self):
        self.dtypes = [torch.bfloat16, torch.float16]
        self.largest_tensor = math.inf  # in elements
        self.products = Counter()  # of matrices, by the type of their numbers

    def get_amp_supported_dtype(self):
        return self.dtypes


card = Card()
backend_registration._setup_privateuseone_for_python_backend(NAME, card)
DEVICE = torch.device(NAME, 0)
torch.__future__.set_swap_module_params_on_conversion(True)  # or `to` would untie weights


class OnCard(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        if values.numel() > card.largest_tensor:
            raise torch.OutOfMemoryError(f"{NAME} is out of memory")
        return cls._make_wrapper_subclass(
            cls,
            values.shape,
            values.stride(),
            values.storage_offset(),
            dtype=values.dtype,
            device=DEVICE,
        )

    def __init__(self, values):
        self.on_cpu = values

    def __repr__(self):
        return f"OnCard({self.on_cpu!r})"

    def tolist(self):
        return self.on_cpu.tolist()

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        packet, kwargs, given = operator.overloadpacket, kwargs or {}, {}

        def unwrap(x, may_be_on_cpu=False):
            if isinstance(x, OnCard):
                given[id(x.on_cpu)] = x
                return x.on_cpu
            if isinstance(x, list | tuple):
                return [unwrap(each, may_be_on_cpu) for each in x]
            if isinstance(x, torch.Tensor) and x.dim() and not may_be_on_cpu:
                raise RuntimeError(f"{operator} was given tensors on both {NAME} and the CPU")
            return torch.device("cpu") if isinstance(x, torch.device) else x

        def wrap(x):
            if isinstance(x, list | tuple):
                return type(x)(map(wrap, x))
            if not isinstance(x, torch.Tensor):
                return x
            return given[id(x)] if operator._schema.is_mutable and id(x) in given else OnCard(x)

        exempt = _FROM_THE_CPU.get(packet, ())
        plain = [unwrap(each, place in exempt) for place, each in enumerate(args)]
        if packet in (aten.mm, aten.addmm, aten.bmm):
            card.products[args[0].dtype] += 1
        if packet is aten._conj:  # a mark on a view, which the CPU would not see from in here
            return OnCard(aten._conj_physical(*plain))
        result = operator(*plain, **{name: unwrap(each) for name, each in kwargs.items()})
        stays = (kwargs.get("device") or DEVICE).type == NAME
        return wrap(result) if stays and not (packet is aten.copy_ and args[0].is_cpu) else result


def _factory(operator):
    return lambda *args, **kwargs: OnCard(operator(*args, **kwargs | {"device": "cpu"}))


def _upload(values, tensor, non_blocking=False):
    tensor.on_cpu.copy_(values)
    return tensor


def _autocast(name, dtype):
    packet, _, overload = name.partition(".")
    operator = getattr(getattr(aten, packet), overload or "default")

    def cast(x):
        is_float = isinstance(x, torch.Tensor) and x.is_floating_point()
        return x.to(dtype or torch.get_autocast_dtype(NAME)) if is_float else x

    def run(*args, **kwargs):
        with torch.autocast(NAME, enabled=False):
            return operator(*map(cast, args), **kwargs)

    return run


_operators, _the_rest = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")
for _made in (aten.empty.memory_format, aten.empty_strided.default, aten.arange.start_step):
    _operators.impl(_made, _factory(_made), "PrivateUse1")
for _made in (aten.arange.default, aten.arange.start):
    _operators.impl(_made, _factory(_made), "PrivateUse1")
_operators.impl("_copy_from", _upload, "PrivateUse1")
_the_rest.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
for _names, _dtype in ((_IN_16_BITS, None), (_IN_32_BITS, torch.float32)):
    for _name in _names:
        _operators.impl(_name, _autocast(_name, _dtype), "AutocastPrivateUse1")
