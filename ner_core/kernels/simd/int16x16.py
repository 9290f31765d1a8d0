"""Sixteen fixed-point numbers at a time, with Python's operators, for arithmetic in LLVM's instructions.

A *fraction* counts in steps of `1 / ONE`. Every CPU gives the same integers.
"""

from typing import Any

from llvmlite import ir

from ner_core.kernels.simd.dot_products import Portable
from ner_core.kernels.simd.llvm_arrays import LlvmArray, call

LANES = 16
ONE = 1 << 15
LARGEST = ONE - 1

_SHORTS, _INTS = (ir.VectorType(ir.IntType(bits), LANES) for bits in (16, 32))


class Shorts:
    """A vector of int16. Each operator writes the instruction that computes its result."""

    def __init__(self, builder: Any, instructions: Portable, value: Any) -> None:
        """`value` is a vector of int16, or of floats, which are truncated and held within int16's range."""
        self._builder = builder
        self._instructions = instructions
        self.value = value if value.type == _SHORTS else _narrowed(builder, builder.fptosi(value, _INTS))

    def as_bytes(self) -> Any:
        """Values from 0 to 255, as a vector of bytes."""
        return self._builder.trunc(self.value, ir.VectorType(ir.IntType(8), LANES))

    def saturating_add(self, other: "Shorts") -> "Shorts":
        """The sum, held within int16's range. `+` wraps round, and is faster."""
        return self._apply(self._intrinsic("sadd.sat"), other)

    def short_of(self, limit: int) -> "Shorts":
        """`max(limit - self, 0)`, for values that are not negative."""
        return self._apply(self._intrinsic("usub.sat"), limit, is_reversed=True)

    def __mul__(self, other: "Shorts | int") -> "Shorts":
        """The rounded product, where one side is a fraction. It counts in the other side's steps."""
        return self._apply(lambda *sides: self._instructions.fraction_product(self._builder, *sides), other)

    def __add__(self, other: "Shorts | int") -> "Shorts":
        return self._apply(self._builder.add, other)

    def __rsub__(self, other: int) -> "Shorts":
        return self._apply(self._builder.sub, other, is_reversed=True)

    def __xor__(self, other: "Shorts") -> "Shorts":
        return self._apply(self._builder.xor, other)

    def __lshift__(self, bits: int) -> "Shorts":
        return self._apply(self._builder.shl, bits)

    def __rshift__(self, bits: int) -> "Shorts":
        return self._apply(self._builder.ashr, bits)

    def _intrinsic(self, name: str) -> Any:
        return lambda *sides: call(self._builder, f"llvm.{name}.v{LANES}i16", _SHORTS, *sides)

    def _apply(self, instruction: Any, other: "Shorts | int", is_reversed: bool = False) -> "Shorts":
        operand = other.value if isinstance(other, Shorts) else _SHORTS([other] * LANES)
        value = instruction(operand, self.value) if is_reversed else instruction(self.value, operand)
        return Shorts(self._builder, self._instructions, value)


def load_lanes(array: LlvmArray, *index: Any) -> Any:
    """The vector of an array's items from `index` on."""
    return array.load(ir.VectorType(array.item_type, LANES), *index)


def _narrowed(builder: Any, integers: Any) -> Any:
    for name, limit in [("smin", LARGEST), ("smax", -ONE)]:
        integers = call(builder, f"llvm.{name}.v{LANES}i32", _INTS, integers, _INTS([limit] * LANES))
    return builder.trunc(integers, _SHORTS)
