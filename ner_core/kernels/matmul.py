"""Matrix products for a small matrix that is used over and over.

BLAS rearranges the matrix at every call. Here that is done once, into panels of 16 columns.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ner_core.kernels.compiler import inner, kernel
from ner_core.kernels.simd.llvm_arrays import CACHE_LINE
from ner_core.kernels.simd.tiles import PANEL, tile_of

_ROWS_IN_CACHE = 96

# Each keeps at most 12 of AVX2's 16 registers busy with sums. The shorter tiles take the leftover rows.
_six_rows, _three_rows, _one_row = tile_of(6, 1), tile_of(3, 2), tile_of(1, 4)


def pack_matrix(matrices: np.ndarray) -> np.ndarray:
    """Rearrange [..., depth, width] into [..., panels, depth, 16] for `matmul`. Zeros pad the last panel."""
    *stack, depth, width = matrices.shape
    if width % PANEL:
        matrices = np.concatenate([matrices, np.zeros((*stack, depth, -width % PANEL), np.float32)], axis=-1)
    return aligned_copy(matrices.reshape(*stack, depth, -1, PANEL).swapaxes(-2, -3), np.float32)


def _aligned(
    allocate: Callable[..., np.ndarray], shape: tuple[int, ...], dtype: type[np.number]
) -> np.ndarray:
    """An array that starts on a cache line. A vector loads slowly if it straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = allocate(size + CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % CACHE_LINE
    return buffer[start : start + size].view(dtype).reshape(shape)


aligned_zeros, aligned_empty = partial(_aligned, np.zeros), partial(_aligned, np.empty)


def aligned_copy(values: np.ndarray, dtype: type[np.number]) -> np.ndarray:
    """A copy that starts on a cache line."""
    aligned = aligned_zeros(values.shape, dtype)
    aligned[:] = values
    return aligned


@kernel
def output_buffer(rows: int, matrix: np.ndarray) -> np.ndarray:
    """Zeros [rows, panels * 16], to receive the product of `matmul` with a packed matrix."""
    return np.zeros((rows, len(matrix) * PANEL), np.float32)


@inner
def matmul(rows: np.ndarray, matrix: np.ndarray, products: np.ndarray) -> None:
    """`products = rows @ matrix`, for a packed matrix. Columns of `rows` beyond its depth are ignored."""
    sixes, threes = len(rows) - len(rows) % 6, len(rows) - len(rows) % 3
    for panel in range(len(matrix)):
        for row in range(0, sixes, 6):
            _six_rows(rows, matrix, products, row, panel)
        if threes > sixes and panel % 2 == 0:
            _three_rows(rows, matrix, products, sixes, panel)
        if panel % 4 == 0:
            for row in range(threes, len(rows)):
                _one_row(rows, matrix, products, row, panel)


@kernel
def affine(rows: np.ndarray, matrix: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """`rows @ matrix + bias`, for a packed matrix and any number of rows."""
    results = np.empty((len(rows), len(bias)), np.float32)
    products = output_buffer(_ROWS_IN_CACHE, matrix)
    for first in range(0, len(rows), _ROWS_IN_CACHE):
        matmul(rows[first : first + _ROWS_IN_CACHE], matrix, products)
        for row in range(min(_ROWS_IN_CACHE, len(rows) - first)):
            for column in range(len(bias)):
                results[first + row, column] = products[row, column] + bias[column]
    return results
