"""The inner loops of a matrix product, written in LLVM's instructions so that no sum ever leaves
its register. An operand is made of 32-bit words: a float, two bf16s or int16s, or four int8s.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from mtrans.speed.kernels.lanes import (
    FEATURES,
    FLOATS,
    INTS,
    LANES,
    add,
    as_lanes,
    call,
    constant,
    fetch,
    intrinsic,
    multiply,
)

HAS_VNNI = bool(FEATURES & {"avx512vnni", "avxvnni"})
Step = Callable[[Any, Any, Any, Any], Any]  # adds the products of two words to a sum, in each lane


def floats(builder: Any, sums: Any, x: Any, y: Any) -> Any:
    return add(builder, multiply(builder, x, y), sums)


def bf16_pairs(builder: Any, sums: Any, x: Any, y: Any) -> Any:
    words = [builder.bitcast(z, INTS) for z in (x, y)]
    if "avx512bf16" in FEATURES:
        return call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", sums, *words)
    for half, operand in ((builder.shl, 16), (builder.and_, -0x10000)):
        x, y = (builder.bitcast(half(z, constant(operand, INTS)), FLOATS) for z in words)
        sums = floats(builder, sums, x, y)
    return sums


def int16_pairs(builder: Any, sums: Any, x: Any, y: Any) -> Any:
    if HAS_VNNI:  # its saturating form, since LLVM splits the other in two instructions
        return _vnni(builder, "vpdpwssds", sums, x, y)
    short, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(z, short), wide) for z in (x, y)))
    return _add_neighbours(builder, sums, products, 2)  # LLVM knows this pattern as pmaddwd


def int8_fours(builder: Any, sums: Any, x: Any, y: Any) -> Any:
    """Those of x have no sign."""
    if HAS_VNNI:
        return _vnni(builder, "vpdpbusd", sums, x, y)
    short, wide = (ir.VectorType(ir.IntType(bits), 4 * LANES) for bits in (8, 32))
    x, y = builder.bitcast(x, short), builder.bitcast(y, short)
    return _add_neighbours(
        builder, sums, builder.mul(builder.zext(x, wide), builder.sext(y, wide)), 4
    )


def _add_neighbours(builder: Any, sums: Any, products: Any, count: int) -> Any:
    parts = (
        _pick(builder, products, products, range(k, count * LANES, count)) for k in range(count)
    )
    return builder.bitcast(
        builder.add(builder.bitcast(sums, INTS), reduce(builder.add, parts)), FLOATS
    )


def _vnni(builder: Any, name: str, *operands: Any) -> Any:
    words = [builder.bitcast(each, INTS) for each in operands]
    if "avx512vnni" in FEATURES:
        return builder.bitcast(call(builder, f"llvm.x86.avx512.{name}.512", *words), FLOATS)
    halves = [[_pick(builder, z, z, range(k, k + 8)) for z in words] for k in (0, 8)]
    low, high = (call(builder, f"llvm.x86.avx512.{name}.256", *half) for half in halves)
    return builder.bitcast(_pick(builder, low, high, range(LANES)), FLOATS)


def _pick(builder: Any, x: Any, y: Any, lanes: range) -> Any:
    return builder.shuffle_vector(x, y, ir.VectorType(ir.IntType(32), len(lanes))(list(lanes)))


class _Matrix:
    """A kernel's array of any strides, as the instructions that reach its entries."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self._context, self._builder, self._kind = context, builder, kind
        self._array = context.make_array(kind)(context, builder, value)
        self.shape = cgutils.unpack_tuple(builder, self._array.shape)

    def _entry(self, *place: Any) -> Any:
        given = self._context, self._builder, self._kind, self._array
        return cgutils.get_item_pointer(*given, place)

    def spread(self, row: Any, column: Any) -> Any:
        number = self._builder.load(self._entry(row, column))
        return as_lanes(self._context, self._builder, number, types.float32)

    def vectors(self, row: Any, column: Any, count: int) -> list[Any]:
        """Pointers to so many, from that entry on. A row must be contiguous."""
        builder = self._builder
        start = builder.gep(self._entry(row, column.type(0)), [column])
        start = builder.bitcast(start, FLOATS.as_pointer())
        return [builder.gep(start, [column.type(v)]) for v in range(count)]

    def load(self, row: Any, column: Any, count: int) -> list[Any]:
        return [self._builder.load(each, align=4) for each in self.vectors(row, column, count)]


def product_of(step: Step, rows: int, vectors: int) -> Any:
    """Makes `product(out, left, right, adds, scales)`, which sets out to left @ right, or adds it.

    The sums of so many rows and vectors are kept at a time, and the columns must be in whole such
    blocks. Integer sums are multiplied by `scales`: (rows, 1) and (1, columns). A third one
    (1, columns) is what they start from.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        given = [*zip(signature.args[:3], values, strict=False)]
        if signature.args[4] != types.none:
            given += zip(signature.args[4], cgutils.unpack_tuple(builder, values[4]), strict=True)
        out, left, right, *scales = (_Matrix(context, builder, *each) for each in given)
        height, width = out.shape
        number, last = height.type, builder.sub(height, height.type(1))
        with (
            cgutils.for_range_slice(builder, number(0), width, number(vectors * LANES)) as (c, _),
            cgutils.for_range_slice(builder, number(0), height, number(rows)) as (i, _),
        ):
            # Past the last row, the last is computed again.
            lines = [
                call(builder, "llvm.smin.i64", builder.add(i, number(r)), last) for r in range(rows)
            ]
            places = [place for line in lines for place in out.vectors(line, c, vectors)]
            for place in places:
                fetch(builder, place)
            starts = (
                scales[2].load(number(0), c, vectors) if scales[2:] else [constant(0)] * vectors
            )
            sums = _sums(builder, step, left, right, lines, c, starts)
            if scales:
                of_rows = [scales[0].spread(line, number(0)) for line in lines]
                of_columns = scales[1].load(number(0), c, vectors)
                factors = [multiply(builder, a, b) for a in of_rows for b in of_columns]
                whole = (builder.sitofp(builder.bitcast(each, INTS), FLOATS) for each in sums)
                sums = [multiply(builder, *both) for both in zip(whole, factors, strict=True)]
            _store(builder, sums, places, values[3])

    def typer(_: Any, out: Any, left: Any, right: Any, adds: Any, scales: Any) -> Any:
        return types.none(out, left, right, types.boolean, scales), generate

    return intrinsic(typer)


def _sums(
    builder: Any, step: Step, left: _Matrix, right: _Matrix, lines: list, c: Any, starts: list
) -> list[Any]:
    kept = [[cgutils.alloca_once_value(builder, each) for each in starts] for _ in lines]
    with cgutils.for_range(builder, right.shape[0]) as inner:
        row = right.load(inner.index, c, len(starts))
        for line, sums in zip(lines, kept, strict=True):
            word = left.spread(line, inner.index)
            for each, vector in zip(sums, row, strict=True):
                builder.store(step(builder, builder.load(each), word, vector), each)
    return [builder.load(each) for sums in kept for each in sums]


def _store(builder: Any, sums: list[Any], places: list[Any], adds: Any) -> None:
    with builder.if_else(adds) as branches:
        for branch, is_added in zip(branches, (True, False), strict=True):
            with branch:
                both = zip(sums, places, strict=True)  # all is read first, as rows may repeat
                totals = [
                    add(builder, x, builder.load(at, align=4)) if is_added else x for x, at in both
                ]
                for total, place in zip(totals, places, strict=True):
                    builder.store(total, place, align=4)
