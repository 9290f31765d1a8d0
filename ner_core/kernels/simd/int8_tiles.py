"""Some rows of an int8 matrix product, summed in vector registers. See `tiles` for why it is in LLVM."""

from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ner_core.kernels.simd.dot_products import QUAD, QUADS_PER_RUN, Portable, Target, best_instructions
from ner_core.kernels.simd.llvm_arrays import LlvmArray, broadcast
from ner_core.kernels.simd.tiles import PANEL

_INT32 = ir.IntType(32)
_DTYPES = types.uint8, types.int8, types.int32, types.int32


def matmul_on(instructions: Portable | None) -> Any:
    """Build the Numba intrinsic `matmul(rows, weights, offsets, products)`.

    It sets `products[:len(rows)] = (rows - 128) @ matrix`, for an `Int8Matrix`'s `weights` and `offsets`.
    Without `instructions`, it takes the best of the CPU that is compiled for.
    """

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = LlvmArray.of_arguments(context, builder, signature, arguments)
        target = Target(*context.codegen().magic_tuple())
        _Product(builder, instructions or best_instructions(target), *arrays).emit()

    def matmul(typing: Any, rows: Any, weights: Any, offsets: Any, products: Any) -> Any:
        arrays = rows, weights, offsets, products
        if [(array.layout, array.dtype) for array in arrays] == [("C", dtype) for dtype in _DTYPES]:
            return types.void(*arrays), codegen
        return None

    return intrinsic(matmul)


class _Product:
    """Writes the loops of one product."""

    def __init__(
        self,
        builder: Any,
        instructions: Portable,
        rows: LlvmArray,
        weights: LlvmArray,
        offsets: LlvmArray,
        products: LlvmArray,
    ) -> None:
        self._builder = builder
        self._instructions = instructions
        self._rows = rows
        self._weights = weights
        self._offsets = offsets
        self._products = products
        self._vector = ir.VectorType(_INT32, instructions.lanes)
        self._integer = rows.shape[0].type

    def emit(self) -> None:
        """Cover each panel with whole tiles, and then with single rows."""
        builder = self._builder
        zero, one, height = map(self._integer, (0, 1, self._instructions.tile_rows))
        row_count = self._rows.shape[0]
        in_tiles = builder.sub(row_count, builder.urem(row_count, height))
        with cgutils.for_range(builder, self._weights.shape[0]) as panels:
            with cgutils.for_range_slice(builder, zero, in_tiles, height) as (row, _):
                self._tile(panels.index, [builder.add(row, self._integer(n)) for n in range(height.constant)])
            with cgutils.for_range_slice(builder, in_tiles, row_count, one) as (row, _):
                self._tile(panels.index, [row])

    def _tile(self, panel: Any, rows: list[Any]) -> None:
        builder = self._builder
        instructions = self._instructions
        zero = self._integer(0)
        first_column = builder.mul(panel, self._integer(PANEL))
        columns = [builder.add(first_column, self._integer(n)) for n in range(0, PANEL, instructions.lanes)]
        initial = [
            self._vector(None) if instructions.is_centred else self._offsets.load(self._vector, column)
            for column in columns
        ]
        totals = [cgutils.alloca_once_value(builder, value) for _ in rows for value in initial]

        quad_count = self._weights.shape[1]
        with cgutils.for_range_slice(builder, zero, quad_count, self._integer(QUADS_PER_RUN)) as (quad, _):
            weights = self._weights.load_run(
                self._vector, QUADS_PER_RUN * len(columns), panel, quad, zero, zero
            )
            depth = builder.mul(quad, self._integer(QUAD))
            for n, row in enumerate(rows):
                quads = self._rows.load_run(_INT32, QUADS_PER_RUN, row, depth)
                inputs = [broadcast(builder, each, instructions.lanes) for each in quads]
                for column, total in enumerate(totals[n * len(columns) :][: len(columns)]):
                    own_weights = weights[column :: len(columns)]
                    builder.store(
                        instructions.add_run(builder, builder.load(total), inputs, own_weights), total
                    )

        for total, index in zip(totals, product(rows, columns), strict=True):
            self._products.store(builder.load(total), *index)
