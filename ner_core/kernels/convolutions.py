"""Convolutions of width 3: over the letters of words, and the ID-CNN's, with their ReLU, over sentences.

`room` is [tokens, 2]: how many tokens of its sentence lie before each one, and after it.
"""

import numpy as np

from ner_core.kernels.compiler import inner, kernel
from ner_core.kernels.matmul import matmul, output_buffer
from ner_core.kernels.steps import ProjectedInputs, add, add_inputs, copy

_ROWS_IN_CACHE = 48
_ZERO = np.float32(0)


@kernel
def pooled_letters(taps: np.ndarray, letters: np.ndarray, counts: np.ndarray, padding: int) -> np.ndarray:
    """[words, filters]: each filter's largest response within each word.

    `taps` [characters, 3, filters] holds each character's products with the left, centre and right tap.
    """
    pooled = np.full((len(counts), taps.shape[2]), -np.inf, np.float32)
    end = 0
    for word in range(len(counts)):
        start, end = end, end + counts[word]
        for at in range(start, end):
            before = letters[at - 1] if at > start else padding
            after = letters[at + 1] if at + 1 < end else padding
            _keep_larger(pooled[word], taps[before, 0], taps[letters[at], 1], taps[after, 2])
    return pooled


@inner
def _keep_larger(best: np.ndarray, left: np.ndarray, centre: np.ndarray, right: np.ndarray) -> None:
    for k in range(len(best)):
        best[k] = max(best[k], left[k] + centre[k] + right[k])


@kernel
def pooled_letters_gradient(
    d_pooled: np.ndarray, taps: np.ndarray, windows: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """The gradient of `taps`. A filter's goes to its best of each word's `windows` [letters, 3]."""
    filters, d_taps, end = taps.shape[2], np.zeros_like(taps), 0
    best, winners = np.empty(filters, np.float32), np.empty(filters, np.int32)
    for word in range(len(counts)):
        start, end = end, end + counts[word]
        best[:], winners[:] = -np.inf, start
        for at in range(start, end):
            left, centre, right = taps[windows[at, 0], 0], taps[windows[at, 1], 1], taps[windows[at, 2], 2]
            for k in range(filters):
                response = left[k] + centre[k] + right[k]
                winners[k] = at if response > best[k] else winners[k]
                best[k] = max(best[k], response)
        for k in range(filters):
            for tap in range(3):
                d_taps[windows[winners[k], tap], tap, k] += d_pooled[word, k]
    return d_taps


@inner
def _rectify(values: np.ndarray) -> None:
    for k in range(len(values)):
        values[k] = max(values[k], _ZERO)


@kernel
def first_convolution(inputs: ProjectedInputs, room: np.ndarray) -> np.ndarray:
    """[tokens, filters]. A projected input holds its token's products with the left, centre and right tap."""
    states = np.zeros((len(room), inputs.words.shape[2]), np.float32)
    for token in range(len(room)):
        add_inputs(states[token], inputs, token, 1)
        if room[token, 0]:
            add_inputs(states[token], inputs, token - 1, 0)
        if room[token, 1]:
            add_inputs(states[token], inputs, token + 1, 2)
        _rectify(states[token])
    return states


@kernel
def dilated_convolution(
    states: np.ndarray, room: np.ndarray, dilation: int, matrix: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    """[tokens, filters], from a packed `matrix` [3 * filters, filters]."""
    filters = len(bias)
    results, padding = np.empty_like(states), np.zeros(filters, np.float32)
    windows = np.empty((_ROWS_IN_CACHE, 3 * filters), np.float32)
    products = output_buffer(_ROWS_IN_CACHE, matrix)
    for first in range(0, len(states), _ROWS_IN_CACHE):
        count = min(_ROWS_IN_CACHE, len(states) - first)
        for row in range(count):
            token = first + row
            left = states[token - dilation] if room[token, 0] >= dilation else padding
            right = states[token + dilation] if room[token, 1] >= dilation else padding
            copy(windows[row], left)
            copy(windows[row, filters:], states[token])
            copy(windows[row, 2 * filters :], right)
        matmul(windows[:count], matrix, products)
        for row in range(count):
            add(products[row], bias)
            copy(results[first + row], products[row])
            _rectify(results[first + row])
    return results
