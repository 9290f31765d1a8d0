"""One step of some LSTM cells, from integer sums to quantised states, in vector instructions.

A *block* is the gates of 16 units: their input (i), forget (f), candidate (g) and output (o) gates, in that
order. Since `sigmoid(x)` is `(1 + tanh(x / 2)) / 2`, the caller has halved all that feeds i, f and o. Gates
and cells are int16, in steps of `GATE_STEP`, so they stop at about 39.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ner_core.kernels.simd.dot_products import LEVELS, ZERO_POINT, instructions_of
from ner_core.kernels.simd.int16x16 import LANES, LARGEST, ONE, Shorts, load_lanes
from ner_core.kernels.simd.llvm_arrays import CACHE_LINE, LlvmArray, on_arrays

BLOCK = 4 * LANES  # columns
WORD, BIGRAM, STATE = range(3)  # the places of a row
# The step and the bend are fitted together, for the least error in `_tanh`.
_STEPS_IN_ONE, _BEND, _SATURATED = 840, 0.432, ONE >> 2
GATE_STEP = 1 / _STEPS_IN_ONE
MAX_INPUT = 2**14 - 1  # steps, so that a word's and a bigram's add up in int16


def _tanh(x: Shorts, height: int = LARGEST) -> Shorts:
    """`height * tanh(x)`, within a share 0.0025 of the height: a third of a state's step.

    That is `(1 - e) / (1 + e)` for `e = exp(-2 * abs(x))`. A power stands in for `e`, and a line for the
    division.
    """
    signs = x >> 15  # an XOR with it negates, to within a step
    e = (x ^ signs).short_of(_SATURATED - 1) << 2
    for _ in range(4):
        e = e * e
    return ((LARGEST - e) * (height - e * round(_BEND * height))) ^ signs


def _sigmoid(half_x: Shorts) -> Shorts:
    return _tanh(half_x, LARGEST // 2) + ONE // 2


@intrinsic
def prefetch_inputs(typing: Any, block: Any, places: Any, words: Any, bigrams: Any) -> Any:
    """In a kernel, start to load the parts of the two tables that `update_cells` will read."""
    return types.void(types.intp, places, words, bigrams), on_arrays(_prefetch_inputs)


def _prefetch_inputs(context: Any, builder: Any, block: Any, places: LlvmArray, *tables: LlvmArray) -> None:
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


def _update_cells(context: Any, builder: Any, block: Any, *arrays: LlvmArray) -> None:
    places, products, scales, words, bigrams, gates, cells, hidden, states = arrays
    integer = block.type
    zero = integer(0)
    i, f, g, o = columns = [integer(column) for column in range(0, BLOCK, LANES)]
    first_column, first_unit = builder.mul(block, integer(BLOCK)), builder.mul(block, integer(LANES))
    as_shorts = partial(Shorts, builder, instructions_of(context))

    def each_row() -> Iterator[Any]:
        with cgutils.for_range(builder, places.shape[0]) as loop:
            yield loop.index

    def shorts(array: LlvmArray, *index: Any) -> Shorts:
        return as_shorts(load_lanes(array, *index))

    # Several loops, since a CPU overlaps short chains of instructions better than a long one.
    for row in each_row():
        word, bigram = (places.load(integer, row, integer(place)) for place in (WORD, BIGRAM))
        for column in columns:
            own = builder.add(first_column, column)
            scale = load_lanes(scales, own)
            product = builder.fmul(builder.sitofp(load_lanes(products, row, column), scale.type), scale)
            projected = shorts(words, word, own) + shorts(bigrams, bigram, own)
            gates.store(as_shorts(product).saturating_add(projected).value, row, column)
    for row in each_row():
        for column in columns:
            activation = _tanh if column is g else _sigmoid
            gates.store(activation(shorts(gates, row, column)).value, row, column)
    for row in each_row():
        kept = shorts(gates, row, f) * shorts(cells, block, row, zero)
        added = shorts(gates, row, i) * shorts(gates, row, g) * _STEPS_IN_ONE
        cells.store(kept.saturating_add(added).value, block, row, zero)
    for row in each_row():
        gates.store(_tanh(shorts(cells, block, row, zero)).value, row, g)  # the candidate is spent
    for row in each_row():
        quantised = (shorts(gates, row, o) * shorts(gates, row, g) * LEVELS + ZERO_POINT).as_bytes()
        hidden.store(quantised, row, first_unit)
        states.store(quantised, places.load(integer, row, integer(STATE)), first_unit)
