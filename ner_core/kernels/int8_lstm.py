"""The BiLSTM of `lstm`, for tagging alone, with its recurrent weights and its hidden states in bytes."""

import math

import numpy as np

from ner_core.kernels.compiler import in_place_kernel
from ner_core.kernels.int8_matmul import Int8Matrix, matmul
from ner_core.kernels.matmul import aligned_empty, aligned_zeros
from ner_core.kernels.simd.float32x16 import LANES
from ner_core.kernels.simd.int8_cell import BIGRAM, BLOCK, STATE, WORD, prefetch_inputs, update_cells
from ner_core.kernels.steps import ProjectedInputs

ROWS_AT_ONCE = 12  # a multiple of every instruction set's `tile_rows`


class Int8Lstm:
    """Both directions' recurrences. Not thread-safe, as it keeps its buffers."""

    def __init__(self, recurrent: list[Int8Matrix]) -> None:
        """`recurrent` holds each direction's [units, 4 * units], scaled and ordered as `int8_cell` says."""
        self._units = units = recurrent[0].depth
        self._blocks = blocks = units // LANES
        self._matrices = [
            (weights.reshape(blocks, -1, *weights.shape[1:]), offsets.reshape(blocks, BLOCK), scales)
            for weights, offsets, scales in recurrent
        ]
        self._no_bigram = aligned_zeros((1, 2, 4 * units), np.int16)
        self._buffers = (
            np.empty((ROWS_AT_ONCE, 3), np.int64),
            aligned_zeros((2, ROWS_AT_ONCE, BLOCK), np.int32),
            aligned_zeros((ROWS_AT_ONCE, BLOCK), np.float32),
            aligned_zeros((2, ROWS_AT_ONCE, units), np.uint8),
        )

    def states(self, inputs: ProjectedInputs, sequences: np.ndarray) -> np.ndarray:
        """The quantised hidden states, uint8 [tokens, 2 * units].

        `inputs` are int16, scaled and ordered like the weights. `sequences` comes from `steps.longest_first`.
        """
        words, word_rows, bigrams, bigram_rows = inputs
        if not len(bigram_rows):
            bigrams, bigram_rows = self._no_bigram, np.zeros(len(word_rows), np.int64)
        width = 4 * self._units
        tables = words.reshape(-1, width), word_rows, bigrams.reshape(-1, width), bigram_rows
        states = aligned_empty((2 * len(word_rows), self._units), np.uint8)
        groups = math.ceil(len(sequences) / ROWS_AT_ONCE)
        cells = aligned_zeros((2, groups, self._blocks, ROWS_AT_ONCE, LANES), np.float32)
        for direction, matrix in enumerate(self._matrices):
            _run(*tables, sequences, direction, *matrix, *self._buffers, cells[direction], states)
        return states.reshape(-1, 2 * self._units)


@in_place_kernel
def _run(
    words: np.ndarray,  # a word's two directions are two rows, as are a bigram's and a token's states
    word_rows: np.ndarray,
    bigrams: np.ndarray,
    bigram_rows: np.ndarray,
    sequences: np.ndarray,
    direction: int,
    weights: np.ndarray,
    offsets: np.ndarray,
    scales: np.ndarray,
    places: np.ndarray,
    products: np.ndarray,  # the first of its two layers stays zero, for the first step
    gates: np.ndarray,
    hidden: np.ndarray,  # steps write its two layers in turn
    cells: np.ndarray,
    states: np.ndarray,
) -> None:
    """One direction. A group of sequences steps a block at a time, so that all stays in the cache."""
    for group in range(cells.shape[0]):
        first = group * ROWS_AT_ONCE
        running = ROWS_AT_ONCE
        for step in range(sequences[first, 1]):
            while first + running > sequences.shape[0] or sequences[first + running - 1, 1] <= step:
                running -= 1
            for row in range(running):
                start, length = sequences[first + row, 0], sequences[first + row, 1]
                token = start + (length - 1 - step if direction else step)
                places[row, WORD] = 2 * word_rows[token] + direction
                places[row, BIGRAM] = 2 * bigram_rows[token] + direction
                places[row, STATE] = 2 * token + direction

            before, after = hidden[step - 1 & 1, :running], hidden[step & 1]
            sums, own_places, own_cells = products[1 if step else 0], places[:running], cells[group]
            for block in range(weights.shape[0]):
                prefetch_inputs(block, own_places, words, bigrams)  # they arrive while the product is summed
                if step:
                    matmul(before, weights[block], offsets[block], sums)
                update_cells(block, own_places, sums, scales, words, bigrams, gates, own_cells, after, states)
