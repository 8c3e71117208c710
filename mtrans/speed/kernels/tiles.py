"""Intel's AMX for Numba: eight registers of 16 by 16 words, and a product of two of them."""

import ctypes
import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from mtrans.speed.kernels.lanes import FEATURES, LANES, address, intrinsic, kernel

_IN_PROCESSOR = "amx-bf16" in FEATURES
_ARCH_PRCTL, _ASK_FOR, _TILE_DATA = 158, 0x1023, 18  # Linux kills a process that did not ask
HAS_TILES = (
    _IN_PROCESSOR
    and sys.platform == "linux"
    and ctypes.CDLL(None).syscall(_ARCH_PRCTL, _ASK_FOR, _TILE_DATA) == 0
)

_SHAPES = np.zeros(64, np.uint8)  # a version, then each tile's bytes in a row, then its rows
_SHAPES[0], _SHAPES[16:32:2], _SHAPES[48:56] = 1, 4 * LANES, LANES


def _emit(builder: Any, name: str, *operands: Any) -> None:
    if _IN_PROCESSOR:  # elsewhere the kernels must still compile, but never get here
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
        builder.call(function, operands)


def _instruction(name: str) -> Any:
    """One that takes tiles' numbers, which must be constants."""

    def typer(_: Any, *tiles: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            _emit(builder, name, *(ir.IntType(8)(tile.literal_value) for tile in tiles))

        return types.none(types.StarArgTuple(tiles)), generate

    return intrinsic(prefer_literal=True)(typer)


def _transfer(name: str) -> Any:
    """Between a tile and matrix[row : row + LANES, column : column + LANES], unchecked."""

    def typer(_: Any, matrix: Any, row: Any, column: Any, tile: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            start = builder.bitcast(address(context, builder, signature, values), cgutils.voidptr_t)
            strides = context.make_array(matrix)(context, builder, values[0]).strides
            number = ir.IntType(8)(tile.literal_value)
            _emit(builder, name, number, start, builder.extract_value(strides, 0))

        return types.none(matrix, row, column, tile), generate

    return intrinsic(prefer_literal=True)(typer)


@intrinsic
def _configure(_: Any, shapes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _emit(builder, "ldtilecfg", context.make_array(shapes)(context, builder, values[0]).data)

    return types.none(shapes), generate


_zero, _add_product = _instruction("tilezero"), _instruction("tdpbf16ps")
_load, _store = _transfer("tileloadd64"), _transfer("tilestored64")


@kernel
def begin() -> None:
    _configure(_SHAPES)


@kernel
def block_product(out: np.ndarray, left: np.ndarray, right: np.ndarray, i: int, j: int) -> None:
    """out[:32, j : j + 32] = left[i : i + 32] @ right[:, j : j + 32], summed in tiles 0 to 3."""
    _zero(0), _zero(1), _zero(2), _zero(3)
    for inner in range(0, len(right), LANES):
        _load(left, i, inner, 4), _load(left, i + LANES, inner, 5)
        _load(right, inner, j, 6), _load(right, inner, j + LANES, 7)
        _add_product(0, 4, 6), _add_product(1, 4, 7), _add_product(2, 5, 6), _add_product(3, 5, 7)
    _store(out, 0, j, 0), _store(out, 0, j + LANES, 1)
    _store(out, LANES, j, 2), _store(out, LANES, j + LANES, 3)
