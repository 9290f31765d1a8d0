"""One step of some LSTM cells, from integer sums to quantised states, in vector instructions.

A *block* is the gates of 16 units: their input (i), forget (f), candidate (g) and output (o) gates, in that
order. Since `sigmoid(x)` is `(1 + tanh(x / 2)) / 2`, the caller has halved all that feeds i, f and o. Gates
count in steps of `GATE_STEP`.
"""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ner_core.kernels.simd.dot_products import LEVELS, ROUNDED_ZERO
from ner_core.kernels.simd.float32x16 import LANES, Floats, load_lanes
from ner_core.kernels.simd.llvm_arrays import CACHE_LINE, LlvmArray, on_arrays

BLOCK = 4 * LANES  # columns
WORD, BIGRAM, STATE = range(3)  # the places of a row
GATE_STEP = 1 / 512
MAX_INPUT = 2**14 - 1  # steps, so that a word's and a bigram's add up in int16


def _tanh(x: Floats, step: float = 1) -> Floats:
    """`tanh(step * x)` by a rational fit. It is within 1e-3, an eighth of a state's step."""
    x = x.clip(4 / step)
    u = x * x
    numerator = 0.99878252 * step + u * (0.08131725 * step**3)
    denominator = 1 + u * (0.41148066 * step**2 + u * (0.00634608 * step**4))
    return x * numerator / denominator


@intrinsic
def prefetch_inputs(typing: Any, block: Any, places: Any, words: Any, bigrams: Any) -> Any:
    """In a kernel, start to load the parts of the two tables that `update_cells` will read."""
    return types.void(types.intp, places, words, bigrams), on_arrays(_prefetch_inputs)


def _prefetch_inputs(builder: Any, block: Any, places: LlvmArray, *tables: LlvmArray) -> None:
    integer = block.type
    first_column = builder.mul(block, integer(BLOCK))
    with cgutils.for_range(builder, places.shape[0]) as loop:
        for table, place in zip(tables, (WORD, BIGRAM), strict=True):
            row = places.load(integer, loop.index, integer(place))
            for column in range(0, BLOCK, CACHE_LINE // 2):  # of int16
                table.prefetch(row, builder.add(first_column, integer(column)))


@intrinsic
def update_cells(
    typing: Any,
    block: Any,
    places: Any,
    products: Any,
    scales: Any,
    words: Any,
    bigrams: Any,
    gates: Any,
    cells: Any,
    hidden: Any,
    states: Any,
) -> Any:
    """In a kernel, step one block of units for each row of `places` [rows, 3].

    Those name the row's own row in `words`, in `bigrams` and in `states`. Its gates are
    `products * scales + word + bigram`. This updates `cells` [blocks, rows, 16], and writes the new state to
    the bytes `hidden` [rows, units] and `states`. `gates` is scratch space, [rows, BLOCK] like `products`.
    """
    arrays = places, products, scales, words, bigrams, gates, cells, hidden, states
    return types.void(types.intp, *arrays), on_arrays(_update_cells)


def _update_cells(builder: Any, block: Any, *arrays: LlvmArray) -> None:
    places, products, scales, words, bigrams, gates, cells, hidden, states = arrays
    integer = block.type
    zero = integer(0)
    i, f, g, o = columns = [integer(column) for column in range(0, BLOCK, LANES)]
    first_column, first_unit = builder.mul(block, integer(BLOCK)), builder.mul(block, integer(LANES))

    def each_row() -> Iterator[Any]:
        with cgutils.for_range(builder, places.shape[0]) as loop:
            yield loop.index

    def floats(array: LlvmArray, *index: Any) -> Floats:
        return Floats(builder, load_lanes(array, *index))

    def sigmoid(row: Any, column: Any) -> Floats:
        return 0.5 + 0.5 * floats(gates, row, column)

    # Several loops, since a CPU overlaps short chains of instructions better than a long one.
    for row in each_row():
        word, bigram = (places.load(integer, row, integer(place)) for place in (WORD, BIGRAM))
        for column in columns:
            own = builder.add(first_column, column)
            projected = builder.add(load_lanes(words, word, own), load_lanes(bigrams, bigram, own))
            total = floats(products, row, column) * floats(scales, own) + Floats(builder, projected)
            gates.store(total.value, row, column)
    for row in each_row():
        for column in columns:
            gates.store(_tanh(floats(gates, row, column), GATE_STEP).value, row, column)
    for row in each_row():
        c = sigmoid(row, f) * floats(cells, block, row, zero) + sigmoid(row, i) * floats(gates, row, g)
        cells.store(c.value, block, row, zero)
    for row in each_row():
        gates.store(_tanh(floats(cells, block, row, zero)).value, row, g)  # the candidate is spent
    for row in each_row():
        quantised = (sigmoid(row, o) * floats(gates, row, g) * LEVELS + ROUNDED_ZERO).as_bytes()
        hidden.store(quantised, row, first_unit)
        states.store(quantised, places.load(integer, row, integer(STATE)), first_unit)
