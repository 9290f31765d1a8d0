"""Some rows of an int8 matrix product, summed in vector registers. See `tiles` for why it is in LLVM."""

from collections.abc import Iterator
from itertools import chain, product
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
        weights.shape = *weights.shape[:2], *map(self._integer, (PANEL, QUAD))  # so that strides are constant

    def emit(self) -> None:
        """Cover the product with whole tiles, and what is left with single panels and rows."""
        for panels in self._groups(self._weights.shape[0], self._instructions.tile_panels):
            for rows in self._groups(self._rows.shape[0], self._instructions.tile_rows):
                self._tile(panels, rows)

    def _groups(self, count: Any, size: int) -> Iterator[list[Any]]:
        """Write a loop over `count` indices in groups of `size`, and another over the rest one by one."""
        builder, integer = self._builder, self._integer
        grouped = builder.sub(count, builder.urem(count, integer(size)))
        with cgutils.for_range_slice(builder, integer(0), grouped, integer(size)) as (first, _):
            yield [builder.add(first, integer(n)) for n in range(size)]
        if size > 1:
            with cgutils.for_range_slice(builder, grouped, count, integer(1)) as (index, _):
                yield [index]

    def _tile(self, panels: list[Any], rows: list[Any]) -> None:
        builder, integer, instructions = self._builder, self._integer, self._instructions
        zero = integer(0)
        places = list(product(panels, map(integer, range(0, PANEL, instructions.lanes))))  # of the vectors
        columns = [builder.add(builder.mul(panel, integer(PANEL)), lane) for panel, lane in places]
        initial = [
            self._vector(None) if instructions.is_centred else self._offsets.load(self._vector, column)
            for column in columns
        ]
        totals = [[cgutils.alloca_once_value(builder, value) for value in initial] for _ in rows]

        quad_count = self._weights.shape[1]
        per_quad = PANEL // instructions.lanes  # vectors
        with cgutils.for_range_slice(builder, zero, quad_count, integer(QUADS_PER_RUN)) as (quad, _):
            weights = []  # [columns][quads]
            for panel in panels:
                run = self._weights.load_run(self._vector, QUADS_PER_RUN * per_quad, panel, quad, zero, zero)
                weights += [run[first::per_quad] for first in range(per_quad)]
            depth = builder.mul(quad, integer(QUAD))
            for row, own_totals in zip(rows, totals, strict=True):
                quads = self._rows.load_run(_INT32, QUADS_PER_RUN, row, depth)
                inputs = [broadcast(builder, each, instructions.lanes) for each in quads]
                for total, own_weights in zip(own_totals, weights, strict=True):
                    added = instructions.add_run(builder, builder.load(total), inputs, own_weights)
                    builder.store(added, total)

        for total, index in zip(chain(*totals), product(rows, columns), strict=True):
            self._products.store(builder.load(total), *index)
