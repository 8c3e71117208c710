"""A step's kernel calls, written down once, with the buffers that they read and write.

Each operation writes its forward call at once, and leaves a function that will write its backward
ones. No sizes but the widths are known, so one tape serves every batch.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mtrans.speed.kernels import operands
from mtrans.speed.kernels.functions import code_of
from mtrans.speed.kernels.lanes import LANES
from mtrans.speed.kernels.replay import ATTEND, DROPOUT, GATHER, LINEAR, NORM, PACK, RELU, SILU

SOURCE, TARGET = range(2)  # sides, with a row for each token
ATTENTIONS = (SOURCE, SOURCE), (TARGET, TARGET), (TARGET, SOURCE)  # of the queries and the keys


class NoKernel(Exception):
    """The model has a part that no tape can hold."""


@dataclass(eq=False)
class Buffer:
    """A matrix. An activation has a `side`: one of the two, or after them one of ATTENTIONS."""

    tape: "Tape"
    columns: int
    side: int | None = None
    rows: int = 0  # if it has no side
    value: Callable[[], Tensor] | None = None  # if it is a weight or a constant
    grad: "Buffer | None" = None


class Ids(NamedTuple):
    tape: "Tape"
    side: int
    row: int  # as in replay.py


class Call(NamedTuple):
    kind: int
    buffers: tuple[Buffer | None, ...]
    side: int | None = None
    number: float = 0
    whole_number: int = 0
    flag: bool = False
    dropout: tuple[nn.Dropout, int] | None = None  # with the place of its seed; both are a step's


class Tape:
    def __init__(self, precision: str) -> None:
        self._precision = precision
        self.packing: list[Call] = []  # of the weights, once a step
        self.calls: list[Call] = []
        self.fixed: dict[Hashable, Buffer] = {}
        self._packed: dict[Buffer, list[Buffer]] = {}
        self._backward: list[Callable[[], Call]] = []

    def go_back_from(self, result: Buffer) -> None:
        """Writes the backward calls, for when `result.grad` has been filled."""
        self._new_grad(result)
        self.calls += [back() for back in reversed(self._backward)]

    def constant(self, value: Callable[[], Tensor], key: Hashable = None) -> Buffer:
        """`value` is asked at each step. A vector becomes a row."""
        if (key := value() if key is None else key) not in self.fixed:
            rows, columns = torch.atleast_2d(tensor := value()).flatten(1).shape
            _require(tensor.dtype == torch.float32)
            self.fixed[key] = Buffer(self, columns, rows=rows, value=value)
        return self.fixed[key]

    def weight(self, value: Callable[[], Tensor], key: Hashable = None) -> Buffer:
        buffer = self.constant(value, key)
        buffer.grad = buffer.grad or Buffer(self, buffer.columns, rows=buffer.rows)
        return buffer

    def gather(
        self, table: Buffer, ids: Ids, scale: float = 1.0, onto: Buffer | None = None
    ) -> Buffer:
        out = onto or self._new(ids.side, table.columns)
        _require(out.columns == table.columns)
        self.calls.append(Call(GATHER, (table, out), ids.side, scale, ids.row, bool(onto)))
        if table.grad:
            self._backward.append(
                lambda: Call(GATHER + 1, (out.grad, table.grad), ids.side, scale, ids.row)
            )
        return out

    def linear(self, x: Buffer, weight: Buffer) -> Buffer:
        is_whole = weight.rows % operands.COLUMNS == weight.columns % operands.COLUMNS == 0
        _require(is_whole and x.columns == weight.columns)
        code = code_of(self._precision, weight.rows, weight.columns)
        if weight not in self._packed:
            shapes = operands.weight_shapes(weight.rows, weight.columns, code)
            self._packed[weight] = [self._kept(torch.empty(shape)) for shape in shapes]
            self.packing.append(Call(PACK, (weight, *self._packed[weight]), whole_number=code))
        (forward, backward), out = self._packed[weight], self._new(x.side, weight.rows)
        self.calls.append(Call(LINEAR, (x, forward, out), whole_number=code))

        def back() -> Call:
            adds, x_grad = bool(x.grad), x.grad or self._new_grad(x)
            buffers = x, backward, out.grad, x_grad, weight.grad
            return Call(LINEAR + 1, buffers, whole_number=code, flag=adds)

        self._backward.append(back)
        return out

    def norm(self, x: Buffer, gain: Buffer, bias: Buffer, centre: bool, eps: float) -> Buffer:
        _require((gain.rows, gain.columns) == (bias.rows, bias.columns) == (1, x.columns))
        moments, out = self._new(x.side, 2 * LANES), self._new(x.side, x.columns)
        self.calls.append(Call(NORM, (x, gain, moments, bias, out), number=eps, flag=centre))

        def back() -> Call:
            grads = out.grad, x.grad, x.grad or self._new_grad(x), gain.grad, bias.grad
            return Call(NORM + 1, (x, gain, moments, *grads), flag=centre)

        self._backward.append(back)
        return out

    def dropout(
        self, x: Buffer, module: nn.Dropout, bypass: Buffer | None = None, whole: bool = False
    ) -> Buffer:
        """dropout(x) + bypass. The backward pass draws the same mask again."""
        _require(not bypass or (bypass.side, bypass.columns) == (x.side, x.columns))
        out = self._new(x.side, x.columns)
        call = Call(
            DROPOUT, (x, bypass, out), x.side, flag=whole, dropout=(module, len(self.calls))
        )
        self.calls.append(call)

        def back() -> Call:
            if bypass:  # whose other users then add to this very gradient
                _require(not bypass.grad)
                bypass.grad = out.grad
            return call._replace(buffers=(out.grad, None, self._new_grad(x)))

        self._backward.append(back)
        return out

    def attend(
        self,
        queries: Buffer,
        keys_values: Buffer,
        heads: int,
        causal: bool,
        angles: Buffer | None,
        bias: Buffer | None,
    ) -> Buffer:
        size, spare = divmod(queries.columns, heads)
        _require(not spare and size % LANES == 0 and keys_values.columns == 2 * queries.columns)
        _require((not angles or angles.columns == size) and (not bias or bias.rows == heads))
        side = ATTENTIONS.index((queries.side, keys_values.side))
        weights, out = self._new(2 + side, heads * LANES), self._new(queries.side, queries.columns)
        self.calls.append(
            Call(ATTEND, (queries, keys_values, angles, bias, weights, out), side, flag=causal)
        )

        def back() -> Call:
            grads = self._new_grad(queries), self._new_grad(keys_values), bias and bias.grad
            return Call(ATTEND + 1, (queries, keys_values, angles, weights, out.grad, *grads), side)

        self._backward.append(back)
        return out

    def silu(self, x: Buffer, inputs: int) -> Buffer:
        """With two `inputs` for each result, SwiGLU."""
        out = self._new(x.side, x.columns // inputs)
        self.calls.append(Call(SILU, (x, out)))
        self._backward.append(lambda: Call(SILU + 1, (x, out.grad, self._new_grad(x))))
        return out

    def relu(self, x: Buffer) -> Buffer:
        self.calls.append(Call(RELU, (x,)))
        self._backward.append(lambda: Call(RELU + 1, (x, x.grad)))
        return x

    def _kept(self, tensor: Tensor) -> Buffer:
        return self.constant(lambda: tensor)

    def _new(self, side: int | None, columns: int) -> Buffer:
        _require(columns % LANES == 0)
        return Buffer(self, columns, side)

    def _new_grad(self, x: Buffer) -> Buffer:
        _require(not x.grad)  # the kernel would overwrite it
        x.grad = self._new(x.side, x.columns)
        return x.grad


def _require(fits: bool) -> None:
    """A kernel checks no shape, and would read and write beyond its buffers."""
    if not fits:
        raise NoKernel
