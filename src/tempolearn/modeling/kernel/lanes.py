"""A numba value that holds one or several rows of 16 floats, with arithmetic that broadcasts.

Left to itself the compiler neither keeps a tile of a matrix in registers nor vectorises `exp`.
These are LLVM's generic vectors, which it maps to whatever the processor has (AVX, NEON, SSE).
Nothing checks bounds here: `packing` pads every array.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16  # floats in a row
HEIGHT = 8  # rows in a tile
# Rows that the optimiser takes at a time. Only AVX-512 has registers for a whole tile.
BAND = HEIGHT if "+avx512f" in codegen.get_host_cpu_features() else 2

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSABLE = ("contract",)  # a * b + c may round once; no other fast-math liberty is taken


class Lanes(types.Type):
    def __init__(self, rows: int) -> None:
        self.rows = rows
        super().__init__(f"Lanes({rows})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.ArrayType(_FLOATS, kind.rows))


def _broadcast_scalar(builder: Any, scalar: Any) -> Any:
    blank = ir.VectorType(scalar.type, WIDTH)(ir.Undefined)
    single = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(single, blank, _INTEGERS(None))


def _extract_rows(context: Any, builder: Any, kind: Any, value: Any, count: int) -> list:
    if not isinstance(kind, Lanes):
        return [
            _broadcast_scalar(builder, context.cast(builder, value, kind, types.float32))
        ] * count
    return [builder.extract_value(value, row % kind.rows) for row in range(count)]


def _get_pointer(context: Any, builder: Any, signature: Any, arguments: Any, element: Any) -> Any:
    """Point at `array[i, j]`, given as the first three arguments, in an array of 2 or 4 axes."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    index = [*arguments[1:3], *[cgutils.intp_t(0)] * (kind.ndim - 2)]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, element.as_pointer())


def _call_intrinsic(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, **options)


def _emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start = _get_pointer(context, builder, signature, arguments, _FLOATS)
    pointers = [cgutils.gep(builder, start, row) for row in range(signature.return_type.rows)]
    return cgutils.pack_array(builder, [builder.load(pointer, align=4) for pointer in pointers])


@intrinsic
def load(_: Any, array: Any, i: Any, j: Any) -> Any:
    """`array[i, j : j + 16]` of a matrix, or the tile `array[i, j]` of a tiled matrix."""
    return Lanes(1 if array.ndim == 2 else HEIGHT)(array, types.intp, types.intp), _emit_load


@intrinsic
def load_band(_: Any, tile: Any, i: Any, j: Any) -> Any:
    """`tile[i : i + BAND]`, where j is 0."""
    return Lanes(BAND)(tile, types.intp, types.intp), _emit_load


@intrinsic
def store(_: Any, array: Any, i: Any, j: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = _get_pointer(context, builder, signature, arguments, _FLOATS)
        for row, floats in enumerate(cgutils.unpack_tuple(builder, arguments[3])):
            builder.store(floats, cgutils.gep(builder, start, row), align=4)

    return types.void(array, types.intp, types.intp, value), emit


@intrinsic
def prefetch(_: Any, array: Any, i: Any, j: Any) -> Any:
    """Prefetch the tile `array[i, j]`. It is only a hint, so the index may be out of bounds."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = _get_pointer(context, builder, signature, arguments, _FLOATS)
        to_read_soon = [ir.IntType(32)(flag) for flag in (0, 3, 1)]
        for row in range(HEIGHT):
            pointer = builder.bitcast(cgutils.gep(builder, start, row), cgutils.voidptr_t)
            _call_intrinsic(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *to_read_soon)

    return types.void(array, types.intp, types.intp), emit


def _define_broadcast(rows: int) -> Any:
    """Makes a value whose row k is filled with `array[i, j + k]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = _get_pointer(context, builder, signature, arguments, ir.FloatType())
        scalars = [builder.load(cgutils.gep(builder, start, row)) for row in range(rows)]
        return cgutils.pack_array(
            builder, [_broadcast_scalar(builder, scalar) for scalar in scalars]
        )

    return intrinsic(lambda _, array, i, j: (Lanes(rows)(array, types.intp, types.intp), emit))


broadcast_tile, broadcast_band = _define_broadcast(HEIGHT), _define_broadcast(BAND)


@intrinsic
def add_row_sums(_: Any, array: Any, i: Any, j: Any, tile: Any) -> Any:
    """Add the sum of the tile's row k to `array[i, j + k]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = _get_pointer(context, builder, signature, arguments, ir.FloatType())
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f32"
        for row, floats in enumerate(cgutils.unpack_tuple(builder, arguments[3])):
            pointer = cgutils.gep(builder, start, row)
            before = builder.load(pointer)
            total = _call_intrinsic(
                builder, name, before.type, before, floats, fastmath=("reassoc",)
            )
            builder.store(total, pointer)

    return types.void(array, types.intp, types.intp, tile), emit


@intrinsic
def add_rows(_: Any, row: Any, tile: Any) -> Any:
    """A row plus every row of a tile."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = [row for value in arguments for row in cgutils.unpack_tuple(builder, value)]
        total = reduce(lambda a, b: builder.fadd(a, b, flags=_FUSABLE), rows)
        return cgutils.pack_array(builder, [total])

    return row(row, tile), emit


@intrinsic
def splice(_: Any, count: Any, head: Any, tail: Any) -> Any:
    """The first `count` floats of one row, and the rest of another."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        limit = _broadcast_scalar(builder, arguments[0])
        is_head = builder.icmp_signed("<", _INTEGERS(list(range(WIDTH))), limit)
        rows = [builder.extract_value(value, 0) for value in arguments[1:]]
        return cgutils.pack_array(builder, [builder.select(is_head, *rows)])

    return head(types.int32, head, tail), emit


def _map_rows(operation: Callable) -> Callable:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [
            _extract_rows(context, builder, kind, value, signature.return_type.rows)
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        rows = [operation(builder, *row) for row in zip(*operands, strict=True)]
        return cgutils.pack_array(builder, rows)

    return emit


def _define_unary(operation: Callable) -> Any:
    return intrinsic(lambda _, a: (a(a), _map_rows(operation)))


def _define_binary(operation: Callable) -> Any:
    def infer_type(_: Any, a: Any, b: Any) -> Any:
        result = Lanes(max(getattr(a, "rows", 1), getattr(b, "rows", 1)))
        return result(a, b), _map_rows(operation)

    return intrinsic(infer_type)


def _define_operator(symbol: Callable, instruction: str) -> None:
    apply = _define_binary(
        lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSABLE)
    )

    def choose(a: Any, b: Any) -> Any:
        if isinstance(a, Lanes) or isinstance(b, Lanes):
            return lambda a, b: apply(a, b)
        return None

    overload(symbol, jit_options={"forceinline": True})(lambda a, b: choose(a, b))


def _power_of_two(builder: Any, exponent: Any) -> Any:
    biased = builder.add(builder.fptosi(exponent, _INTEGERS), _INTEGERS([127] * WIDTH))
    return builder.bitcast(builder.shl(biased, _INTEGERS([23] * WIDTH)), _FLOATS)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")

sqrt = _define_unary(
    lambda builder, a: _call_intrinsic(builder, f"llvm.sqrt.v{WIDTH}f32", _FLOATS, a)
)
rint = _define_unary(
    lambda builder, a: _call_intrinsic(builder, f"llvm.rint.v{WIDTH}f32", _FLOATS, a)
)
power_of_two = _define_unary(_power_of_two)  # of whole numbers from -126 to 127
maximum = _define_binary(
    lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a)
)
minimum = _define_binary(
    lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), b, a)
)
where_positive = _define_binary(  # b where a is positive, and 0 elsewhere
    lambda builder, a, b: builder.select(
        builder.fcmp_ordered(">", a, _FLOATS(None)), b, _FLOATS(None)
    )
)
