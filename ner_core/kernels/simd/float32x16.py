"""Sixteen floats at a time, with Python's operators, for arithmetic written in LLVM's instructions."""

from typing import Any

from llvmlite import ir

from ner_core.kernels.simd.llvm_arrays import LlvmArray

LANES = 16

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_FUSED = ["contract"]
_FINITE = ["nnan", "nsz"]


class Floats:
    """A vector of float32. Each operator writes the instruction that computes its result."""

    def __init__(self, builder: Any, value: Any) -> None:
        """`value` is a vector of floats, or of signed integers."""
        self._builder = builder
        self.value = value if value.type == _FLOATS else builder.sitofp(value, _FLOATS)

    def as_bytes(self) -> Any:
        """Values from 0 up to 256, truncated."""
        integers = self._builder.fptosi(self.value, ir.VectorType(ir.IntType(32), LANES))
        return self._builder.trunc(integers, ir.VectorType(ir.IntType(8), LANES))

    def clip(self, limit: float) -> "Floats":
        """The values, held between `-limit` and `limit`."""
        value = self.value
        for comparison, bound in [("<", _constant(limit)), (">", _constant(-limit))]:
            is_within = self._builder.fcmp_ordered(comparison, value, bound, flags=_FINITE)
            value = self._builder.select(is_within, value, bound)
        return Floats(self._builder, value)

    def __add__(self, other: "Floats | float") -> "Floats":
        return self._apply(self._builder.fadd, other)

    def __mul__(self, other: "Floats | float") -> "Floats":
        return self._apply(self._builder.fmul, other)

    def __truediv__(self, other: "Floats") -> "Floats":
        return self._apply(self._builder.fdiv, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def _apply(self, instruction: Any, other: "Floats | float") -> "Floats":
        operand = other.value if isinstance(other, Floats) else _constant(other)
        return Floats(self._builder, instruction(self.value, operand, flags=_FUSED))


def load_lanes(array: LlvmArray, *index: Any) -> Any:
    """The vector of an array's items from `index` on."""
    return array.load(ir.VectorType(array.item_type, LANES), *index)


def _constant(value: float) -> Any:
    return _FLOATS([float(value)] * LANES)
