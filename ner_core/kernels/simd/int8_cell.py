"""One step of an LSTM cell, from integer sums to a quantised state, in one pass of vector instructions.

Gates are in PyTorch's order: input (i), forget (f), candidate (g), output (o). Since `sigmoid(x)` is
`(1 + tanh(x / 2)) / 2`, the caller has halved all that feeds i, f and o. Gates count in steps of `GATE_STEP`.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ner_core.kernels.simd.dot_products import LEVELS, ROUNDED_ZERO
from ner_core.kernels.simd.float32x16 import LANES, Floats, load_lanes
from ner_core.kernels.simd.llvm_arrays import LlvmArray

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
def update_cell(
    typing: Any, products: Any, scales: Any, word: Any, bigram: Any, cell: Any, hidden: Any, state: Any
) -> Any:
    """In a kernel, update `cell` [units], and write the new state to the bytes `hidden` and `state`.

    The gates [4 * units] are `products * scales + word + bigram`. `units` is a multiple of 16.
    """

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _update_cell(builder, *LlvmArray.of_arguments(context, builder, signature, arguments))

    return types.void(products, scales, word, bigram, cell, hidden, state), codegen


def _update_cell(builder: Any, *arrays: LlvmArray) -> None:
    products, scales, word, bigram, cell, hidden, state = arrays
    [units] = cell.shape
    integer = units.type

    def gate(number: int, unit: Any) -> Floats:
        index = builder.add(unit, builder.mul(units, integer(number)))
        projected = Floats(builder, builder.add(load_lanes(word, index), load_lanes(bigram, index)))
        recurrent = Floats(builder, load_lanes(products, index)) * Floats(builder, load_lanes(scales, index))
        return _tanh(recurrent + projected, GATE_STEP)

    # Two loops, since a CPU overlaps short chains of instructions better than a long one.
    with cgutils.for_range_slice(builder, integer(0), units, integer(LANES)) as (unit, _):
        i = 0.5 + 0.5 * gate(0, unit)
        f = 0.5 + 0.5 * gate(1, unit)
        c = f * Floats(builder, load_lanes(cell, unit)) + i * gate(2, unit)
        cell.store(c.value, unit)
    with cgutils.for_range_slice(builder, integer(0), units, integer(LANES)) as (unit, _):
        o = 0.5 + 0.5 * gate(3, unit)
        h = o * _tanh(Floats(builder, load_lanes(cell, unit)))
        quantised = (h * LEVELS + ROUNDED_ZERO).as_bytes()
        hidden.store(quantised, unit)
        state.store(quantised, unit)
