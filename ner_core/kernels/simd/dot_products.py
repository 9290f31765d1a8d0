"""Each CPU's instructions for dot products of bytes, and a portable form. All give the same integers.

A *quad* is four bytes that share a 32-bit lane of a vector. `add_run` takes a few vectors of inputs
(unsigned) and as many of weights (signed), multiplies them byte by byte, and adds each lane's products to
that lane's total.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from llvmlite import binding as llvm
from llvmlite import ir

from ner_core.kernels.simd.llvm_arrays import call

QUAD = 4  # bytes
QUADS_PER_RUN = 4  # AVX2 adds up so many in 16 bits, before it widens them
ZERO_POINT = 128  # the unsigned input that stands for 0
LEVELS = 127  # of an input, on each side of that
ROUNDED_ZERO = ZERO_POINT + 0.5  # added to a level, which is then truncated

_SUM_OF_BYTES = """
declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>)
define i32 @sum(<16 x i8> %bytes) {
  %wide = sext <16 x i8> %bytes to <16 x i32>
  %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %wide)
  ret i32 %sum
}"""


class Target(NamedTuple):
    """The CPU that is compiled for, in LLVM's terms."""

    triple: str
    cpu: str
    features: str  # such as "+avx2,-avx512f"


def _vector(bits: int, count: int, value: int | None = None) -> Any:
    """A vector type of integers, or with `value` a constant of that type."""
    kind = ir.VectorType(ir.IntType(bits), count)
    return kind if value is None else kind([value] * count)


class Portable:
    """Shifts and 32-bit products, which any CPU has."""

    features: Sequence[str] = ()  # that it needs, as LLVM names them
    lanes = 4
    tile_rows, tile_panels = 2, 1  # as many as keep their sums in registers
    is_centred = False  # whether it multiplies by `input - ZERO_POINT` itself

    def runs_on(self, target: Target) -> bool:
        return set(self.features) <= set(target.features.split(","))

    def add_run(self, builder: Any, total: Any, inputs: list[Any], weights: list[Any]) -> Any:
        top_byte = _vector(32, self.lanes, 24)
        for input_quads, weight_quads in zip(inputs, weights, strict=True):
            for shift in (0, 8, 16, 24):
                to_top = _vector(32, self.lanes, shift)
                unsigned = builder.lshr(builder.shl(input_quads, to_top), top_byte)
                signed = builder.ashr(builder.shl(weight_quads, to_top), top_byte)
                total = builder.add(total, builder.mul(unsigned, signed))
        return total


class Avx2(Portable):
    """`vpmaddubsw`, whose sums have 16 bits. `int8_matmul.quantise` sees that a run's fit."""

    features = ("+avx2",)
    lanes = 8
    tile_rows, tile_panels = 1, 2  # on Zen 3, an eighth faster than two rows of one panel

    def add_run(self, builder: Any, total: Any, inputs: list[Any], weights: list[Any]) -> Any:
        pairs = []
        for operands in zip(inputs, weights, strict=True):
            as_bytes = [builder.bitcast(quads, _vector(8, 32)) for quads in operands]
            pairs.append(call(builder, "llvm.x86.avx2.pmadd.ub.sw", _vector(16, 16), *as_bytes))
        sums = reduce(builder.add, pairs)
        widened = call(builder, "llvm.x86.avx2.pmadd.wd", total.type, sums, _vector(16, 16, 1))
        return builder.add(total, widened)


class AvxVnni(Portable):
    """`vpdpbusd` on 256 bits: Intel since Alder Lake."""

    features: Sequence[str] = ("+avxvnni",)
    lanes = 8
    tile_rows = 3

    def add_run(self, builder: Any, total: Any, inputs: list[Any], weights: list[Any]) -> Any:
        for operands in zip(inputs, weights, strict=True):
            total = call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * self.lanes}", total.type, total, *operands)
        return total


class Avx512Vnni(AvxVnni):
    """`vpdpbusd` on 512 bits: Intel's servers since Cascade Lake, and AMD since Zen 4."""

    features = ("+avx512f", "+avx512bw", "+avx512vnni")
    lanes = 16
    tile_rows = 12


class ArmDotProduct(Portable):
    """`sdot`: Graviton 2, Ampere and Apple silicon. Its inputs are signed, so their top bit is flipped."""

    tile_rows = 3
    is_centred = True

    def runs_on(self, target: Target) -> bool:
        """On Arm, LLVM leaves out the features that a CPU's name implies. So see what it makes of a sum."""
        if not target.triple.startswith(("aarch64", "arm64")):
            return False
        machine = llvm.Target.from_triple(target.triple).create_target_machine(target.cpu, target.features)
        return "sdot" in machine.emit_assembly(llvm.parse_assembly(_SUM_OF_BYTES))

    def add_run(self, builder: Any, total: Any, inputs: list[Any], weights: list[Any]) -> Any:
        for operands in zip(inputs, weights, strict=True):
            input_bytes, weight_bytes = (builder.bitcast(quads, _vector(8, 16)) for quads in operands)
            centred = builder.xor(input_bytes, _vector(8, 16, -ZERO_POINT))
            total = call(
                builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", total.type, total, centred, weight_bytes
            )
        return total


INSTRUCTION_SETS = [Avx512Vnni(), AvxVnni(), Avx2(), ArmDotProduct(), Portable()]  # the best first


def best_instructions(target: Target) -> Portable:
    """The best set that a CPU has."""
    return next(each for each in INSTRUCTION_SETS if each.runs_on(target))
