"""A vector of 16 floats for Numba, which LLVM maps to AVX-512, AVX2 or NEON registers.

Numba's own vectoriser gives up on loops as short as a sentence, so the kernels use this. In
every operation, a plain number stands for itself in all lanes.
"""

import hashlib
import math
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import config, extending, njit, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
ROUNDER = 1.5 * 2**23  # a float32 of this size has no fraction
# Of the processor that Numba compiles for: this one, unless NUMBA_CPU_FEATURES says otherwise.
*_, _features = cpu_target.target_context.codegen().magic_tuple()
FEATURES = {name[1:] for name in _features.split(",") if name.startswith("+")}
FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTS = ir.VectorType(ir.IntType(32), LANES)
_FUSE = ("contract",)  # a multiplication and an addition may become one instruction

intrinsic: Callable[..., Any] = extending.intrinsic  # its annotations do not describe a call
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:16]


def kernel(function: Callable[..., Any]) -> Any:
    """Numba's own cache would miss a change in a kernel that is called from another file."""
    theirs = (settings := vars(config))["CACHE_DIR"]
    settings["CACHE_DIR"] = str(Path(theirs or Path(__file__).parent / "__pycache__", _VERSION))
    try:
        return njit(nogil=True, cache=True, error_model="numpy")(function)
    finally:
        settings["CACHE_DIR"] = theirs


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def constant(value: float, kind: Any = FLOATS) -> Any:
    return ir.Constant(kind, [value] * LANES)


def shuffle(builder: Any, x: Any, lane_of: Callable[[int], int]) -> Any:
    return builder.shuffle_vector(x, x, ir.Constant(INTS, [lane_of(i) for i in range(LANES)]))


def as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(constant(0), number, ir.IntType(32)(0))
    return shuffle(builder, first, lambda _: 0)


def _operation(emit: Callable[..., Any], name: Any = None) -> Any:
    """Teach Numba a function or an operator, from the LLVM instructions that `emit` writes."""
    count = emit.__code__.co_argcount - 1

    def function(*_: Any) -> Any:
        raise TypeError("Only a kernel can call this.")

    def typer(x: Any, y: Any = None) -> Any:
        return _lanes if name is None or _lanes in (x, y) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(as_lanes(context, builder, *pair) for pair in pairs))

    type_callable(name or function)(lambda _: typer if count == 2 else lambda x: typer(x))
    operands: list[tuple[Any, ...]] = [(_lanes,), (types.Number,)]
    if count == 2:
        operands = [(_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)]
    for kinds in operands:
        lower_builtin(name or function, *kinds)(lower)
    return function


def add(builder: Any, x: Any, y: Any) -> Any:
    return builder.fadd(x, y, flags=_FUSE)


def multiply(builder: Any, x: Any, y: Any) -> Any:
    return builder.fmul(x, y, flags=_FUSE)


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)  # a NaN in y comes through


def _across(combine: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: Any, x: Any) -> Any:
        for distance in (8, 4, 2, 1):
            x = combine(builder, x, shuffle(builder, x, distance.__xor__))
        return x

    return emit


def _exp(builder: Any, x: Any) -> Any:
    """For x <= 0: e^x = 2^n e^r with n whole and r small, and a Taylor series for e^r."""
    x = _larger(builder, constant(-88.0), x)  # where 2^n has all its bits zero
    rounder = constant(ROUNDER + 127)  # adding it leaves n + 127 in the lowest bits
    shifted = add(builder, multiply(builder, x, constant(1 / math.log(2))), rounder)
    r = add(builder, multiply(builder, builder.fsub(shifted, rounder), constant(-math.log(2))), x)
    series = constant(1 / math.factorial(6))
    for power in range(5, -1, -1):
        series = add(builder, multiply(builder, series, r), constant(1 / math.factorial(power)))
    two_to_n = builder.shl(builder.bitcast(shifted, INTS), constant(23, INTS))
    return multiply(builder, series, builder.bitcast(two_to_n, FLOATS))


def _complex_product(builder: Any, x: Any, y: Any) -> Any:
    real, imaginary = shuffle(builder, y, lambda i: i & ~1), shuffle(builder, y, lambda i: i | 1)
    signs = ir.Constant(FLOATS, [-1.0, 1.0] * (LANES // 2))
    crossed = multiply(builder, shuffle(builder, x, lambda i: i ^ 1), signs)
    return add(builder, multiply(builder, x, real), multiply(builder, crossed, imaginary))


def call(builder: Any, name: str, *operands: Any) -> Any:
    """One of LLVM's own functions, whose result is like its first operand."""
    kind = ir.FunctionType(operands[0].type, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _pair(builder: Any, x: Any, y: Any) -> Any:
    """bf16 is the upper half of a float32, so two rounded numbers fit in one lane."""
    x, y = (builder.add(builder.bitcast(z, INTS), constant(0x8000, INTS)) for z in (x, y))
    halves = builder.lshr(x, constant(16, INTS)), builder.and_(y, constant(-0x10000, INTS))
    return builder.bitcast(builder.or_(*halves), FLOATS)


def _pair_integers(builder: Any, x: Any, y: Any) -> Any:
    """Rounded to 16-bit integers, which adding a large number leaves in the lowest bits."""
    x, y = (builder.bitcast(add(builder, z, constant(ROUNDER)), INTS) for z in (x, y))
    halves = builder.and_(x, constant(0xFFFF, INTS)), builder.shl(y, constant(16, INTS))
    return builder.bitcast(builder.or_(*halves), FLOATS)


def _pair_bytes(builder: Any, x: Any, y: Any) -> Any:
    """The four integers of two such pairs, in 8 bits each."""
    x, y = (builder.and_(builder.bitcast(z, INTS), constant(0x00FF00FF, INTS)) for z in (x, y))
    return builder.bitcast(builder.or_(x, builder.shl(y, constant(8, INTS))), FLOATS)


_operation(add, operator.add)
_operation(multiply, operator.mul)
_operation(lambda builder, x, y: builder.fsub(x, y, flags=_FUSE), operator.sub)
_operation(lambda builder, x, y: builder.fdiv(x, y), operator.truediv)
spread = _operation(lambda builder, x: x)
larger = _operation(_larger)
exp = _operation(_exp)
sqrt = _operation(lambda builder, x: call(builder, f"llvm.sqrt.v{LANES}f32", x))
complex_product = _operation(_complex_product)  # of neighbouring lanes, read as real, imaginary
pair = _operation(_pair)
pair_integers = _operation(_pair_integers)
pair_bytes = _operation(_pair_bytes)
total = _operation(_across(add))  # in every lane
largest = _operation(_across(_larger))


@intrinsic
def first(_: Any, x: Any) -> Any:
    """The number in the first lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(values[0], ir.IntType(32)(0))

    return types.float32(x), generate


def address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    row, column = (context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2))
    start = cgutils.get_item_pointer(context, builder, kind, array, [row, row.type(0)])
    return builder.bitcast(builder.gep(start, [column]), FLOATS.as_pointer())


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + LANES], unchecked. A row must be contiguous."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address(context, builder, signature, values), align=4)

    return _lanes(matrix, row, column), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[3], address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return types.none(matrix, row, column, _lanes), generate


def fetch(builder: Any, pointer: Any) -> None:
    place = builder.bitcast(pointer, cgutils.voidptr_t)
    operands = [place, *map(ir.IntType(32), (0, 2, 1))]  # to read, second level, data
    kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch", [place.type], kind), operands)


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to bring that entry into the second-level cache. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fetch(builder, address(context, builder, signature, values))

    return types.none(matrix, row, column), generate


@intrinsic
def transpose_square(_: Any, matrix: Any, row: Any, column: Any, out: Any) -> Any:
    """The LANES by LANES entries from matrix[row, column] on, to out[column, row] on, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def line(places: tuple[int, int, int], offset: int) -> Any:
            kinds, (array, i, j) = ([each[p] for p in places] for each in (signature.args, values))
            moved = array, builder.add(i, i.type(offset)), j
            return address(context, builder, types.none(*kinds), moved)

        half = LANES // 2
        zips = [[start + i // 2 + i % 2 * LANES for i in range(LANES)] for start in (0, half)]
        rows = [builder.load(line((0, 1, 2), i), align=4) for i in range(LANES)]
        for _ in range(4):  # each round moves one bit of the row's number into the column's
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*p, ir.Constant(INTS, z)) for p in pairs for z in zips]
        for i, value in enumerate(rows):
            builder.store(value, line((3, 2, 1), i), align=4)

    return types.none(matrix, row, column, out), generate
