"""One tile of a matrix product, summed in vector registers.

It is written in LLVM's instructions, since no loop that Numba compiles keeps so many sums out of memory.
LLVM fits them to the processor at hand.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ner_core.kernels.simd.llvm_arrays import LlvmArray, broadcast

PANEL = 16  # columns

_VECTOR = ir.VectorType(ir.FloatType(), PANEL)
_FUSED = ["contract"]


def tile_of(height: int, width: int) -> Any:
    """Build the Numba intrinsic `tile(rows, matrix, products, row, panel)`.

    It computes `height` rows by `width` panels of `rows @ matrix`, starting at `row` and `panel`.
    """

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, matrix, products = (
            LlvmArray(context, builder, signature.args[n], arguments[n]) for n in range(3)
        )
        first_row, first_panel = arguments[3:]
        integer = first_row.type
        panel_count, depth, _ = matrix.shape
        tile_rows = [builder.add(first_row, integer(n)) for n in range(height)]
        # A panel past the last wraps round, and is only worked out again.
        panels = [builder.urem(builder.add(first_panel, integer(n)), panel_count) for n in range(width)]
        sums = {(r, p): cgutils.alloca_once_value(builder, _VECTOR(None)) for r in tile_rows for p in panels}

        with cgutils.for_range(builder, depth) as loop:
            for (row, panel), total in sums.items():
                factor = broadcast(builder, rows.load(_VECTOR.element, row, loop.index), PANEL)
                weights = matrix.load(_VECTOR, panel, loop.index, integer(0))
                term = builder.fmul(factor, weights, flags=_FUSED)
                builder.store(builder.fadd(builder.load(total), term, flags=_FUSED), total)
        for (row, panel), total in sums.items():
            column = builder.mul(panel, integer(PANEL))
            products.store(builder.load(total), row, column)

    def tile(typing: Any, rows: Any, matrix: Any, products: Any, row: Any, panel: Any) -> Any:
        if all(array.layout == "C" and array.dtype == types.float32 for array in (rows, matrix, products)):
            return types.void(rows, matrix, products, types.intp, types.intp), codegen
        return None

    return intrinsic(tile)
