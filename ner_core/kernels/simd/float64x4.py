"""Four float64 numbers in one vector register, as a type that kernels can use.

The CRF's loops are too short for LLVM to vectorise with profit, and its attempts take long to compile.
`+`, `-` and `*` work lane by lane, and a plain number stands for itself in every lane. An index is that of
the first lane, in a C-contiguous array. It cannot be negative, and is not checked.
When a kernel is interpreted, the lanes are a NumPy array.
"""

import math
import operator
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ner_core.kernels.interpreter import in_python
from ner_core.kernels.simd.llvm_arrays import broadcast, prefetch_line

LANES = 4

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)
_LANE_NUMBERS = [ir.IntType(32)(lane) for lane in range(LANES)]

_MANTISSA_BITS = 52
_ROUNDER = 1.5 * 2**_MANTISSA_BITS + 1023  # added to a number, it leaves a float's exponent in the last bits
_POWER_TERMS = [0.69314698, 0.24022242, 0.05550734, 0.00967152, 0.00132647]  # of `2 ** x`, x up to ±0.5


class _LanesType(types.Type):
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _LanesType("Lanes")


def _lanes_at(array: np.ndarray, index: tuple[int, ...]) -> np.ndarray:
    return array[index[:-1]][index[-1] : index[-1] + LANES]


def _exp(values: Any, constant: Any, add: Any, multiply: Any, as_exponent: Any) -> Any:
    """`2 ** whole * 2 ** fraction`. The polynomial is summed in halves, which a CPU can overlap."""
    power = multiply(values, constant(math.log2(math.e)))
    whole = add(power, constant(_ROUNDER))
    fraction = add(power, multiply(add(whole, constant(-_ROUNDER)), constant(-1.0)))
    a, b, c, d, e = map(constant, _POWER_TERMS)
    square = multiply(fraction, fraction)
    low = add(multiply(a, fraction), constant(1.0))
    high = add(add(multiply(c, fraction), b), multiply(add(multiply(e, fraction), d), square))
    return multiply(add(low, multiply(high, square)), as_exponent(whole))


def _as_exponent(whole: np.ndarray) -> np.ndarray:
    return (whole.view(np.int64) << _MANTISSA_BITS).view(np.float64)


@in_python(lambda number: np.full(LANES, number, np.float64))
@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """`number` in every lane."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(builder, arguments[0])

    return _LANES(types.float64), codegen


@in_python(lambda array, index: _lanes_at(array, index).copy())
@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """`array[index]` and the next three, for a tuple of indices."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _pointer(context, builder, array, *arguments)
        return builder.load(builder.bitcast(pointer, _VECTOR.as_pointer()), align=8)

    return (_LANES(array, _index_type(array)), codegen) if array.dtype == types.float64 else None


@in_python(lambda array, index, values: np.copyto(_lanes_at(array, index), values))
@intrinsic
def store(typing: Any, array: Any, index: Any, values: Any) -> Any:
    """The reverse of `load`."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, array, *arguments[:2])
        builder.store(arguments[2], builder.bitcast(pointer, _VECTOR.as_pointer()), align=8)

    return (types.void(array, _index_type(array), _LANES), codegen) if array.dtype == types.float64 else None


@in_python(lambda array, index: None)
@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Have the CPU start to load `array[index]`. Unlike other indices, this one may be out of bounds."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        prefetch_line(builder, _pointer(context, builder, array, *arguments))

    return types.void(array, _index_type(array)), codegen


@in_python(lambda matrix, row, columns, first: matrix[row][columns[first : first + LANES]].astype(np.float64))
@intrinsic
def gather(typing: Any, matrix: Any, row: Any, columns: Any, first: Any) -> Any:
    """`matrix[row, columns[first : first + 4]]`, from a float32 matrix."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row_index = cgutils.pack_array(builder, [arguments[1], arguments[1].type(0)])
        row_start = _pointer(context, builder, matrix, arguments[0], row_index)
        column_start = _pointer(
            context, builder, columns, arguments[2], cgutils.pack_array(builder, arguments[3:])
        )
        values = ir.VectorType(ir.FloatType(), LANES)(None)
        for lane in _LANE_NUMBERS:
            column = builder.load(builder.gep(column_start, [lane]))
            values = builder.insert_element(values, builder.load(builder.gep(row_start, [column])), lane)
        return builder.fpext(values, _VECTOR)

    return (
        (_LANES(matrix, types.intp, columns, types.intp), codegen) if matrix.dtype == types.float32 else None
    )


@in_python(lambda left, right: np.where(right > left, right, left))
@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    """The larger of the two in each lane."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _larger(builder, *arguments)

    return _LANES(_LANES, _LANES), codegen


@in_python(lambda values: _exp(values, float, np.add, np.multiply, _as_exponent))
@intrinsic
def exp(typing: Any, values: Any) -> Any:
    """Within a share 1e-7, for values from -700 to 700."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def as_exponent(whole: Any) -> Any:
            return builder.bitcast(builder.shl(builder.bitcast(whole, _BITS), _BITS(_MANTISSA_BITS)), _VECTOR)

        return _exp(arguments[0], _VECTOR, builder.fadd, builder.fmul, as_exponent)

    return _LANES(_LANES), codegen


@in_python(max)
@intrinsic
def largest(typing: Any, values: Any) -> Any:
    """The largest of the lanes."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return reduce(partial(_larger, builder), _each_lane(builder, arguments[0]))

    return types.float64(_LANES), codegen


@in_python(partial(reduce, operator.add))
@intrinsic
def total(typing: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return reduce(builder.fadd, _each_lane(builder, arguments[0]))

    return types.float64(_LANES), codegen


@in_python(lambda values, limit: sum(1 << lane for lane in range(LANES) if values[lane] >= limit))
@intrinsic
def lanes_reaching(typing: Any, values: Any, limit: Any) -> Any:
    """A bit for each lane that is at least `limit`."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        reaches = builder.fcmp_ordered(">=", arguments[0], _as_vector(builder, arguments[1]))
        return builder.zext(builder.bitcast(reaches, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_LANES, types.float64), codegen


in_python(lambda bits: (bits & -bits).bit_length() - 1)(trailing_zeros)  # which finds the first such lane


def _define_operator(operation: Any, instruction: str) -> None:
    operands = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*(_as_vector(builder, each) for each in arguments))

    type_callable(operation)(
        lambda context: lambda left, right: _LANES if (left, right) in operands else None
    )
    for pair in operands:
        lower_builtin(operation, *pair)(codegen)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.imul, "fmul")


def _index_type(array: Any) -> Any:
    return types.UniTuple(types.intp, array.ndim)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """The address of an item. Numba's own way takes several times as many instructions to compile."""
    if array_type.layout != "C":
        raise TypeError(f"lanes need a C-contiguous array, not {array_type}")
    model = context.data_model_manager[array_type]
    shape = model.get(builder, array, "shape")
    offset, *rest = cgutils.unpack_tuple(builder, index)
    for axis, position in enumerate(rest, 1):
        offset = builder.add(builder.mul(offset, builder.extract_value(shape, axis)), position)
    return builder.gep(model.get(builder, array, "data"), [offset])


def _as_vector(builder: Any, value: Any) -> Any:
    return value if value.type == _VECTOR else broadcast(builder, value, LANES)


def _each_lane(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, lane) for lane in _LANE_NUMBERS]


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", right, left), right, left)
