"""The coupled-gate peephole BiLSTM over projected inputs, and its gradient. Gates are i, g, o."""

import numpy as np

from ner_core.kernels.compiler import inner, kernel
from ner_core.kernels.matmul import matmul, output_buffer
from ner_core.kernels.steps import (
    ONE,
    ProjectedInputs,
    add,
    add_inputs,
    copy,
    count_running,
    sigmoid,
    tanh,
    token_at,
)


@inner
def _update_cell(gates: np.ndarray, peek: np.ndarray, cell: np.ndarray) -> None:
    i, g = gates, gates[len(cell) :]
    for k in range(len(cell)):
        i[k] = sigmoid(i[k] + peek[k])
    for k in range(len(cell)):
        g[k] = tanh(g[k])
        cell[k] += i[k] * (g[k] - cell[k])


@inner
def _update_hidden(gates: np.ndarray, peek: np.ndarray, cell: np.ndarray, hidden: np.ndarray) -> None:
    o = gates[2 * len(cell) :]
    for k in range(len(cell)):
        o[k] = sigmoid(o[k] + peek[k])
        hidden[k] = o[k] * tanh(cell[k])


@kernel
def peephole_states(
    inputs: ProjectedInputs,
    sequences: np.ndarray,
    recurrent: np.ndarray,
    peepholes: np.ndarray,
    trace: np.ndarray,
) -> np.ndarray:
    """States [tokens, 2, units].

    `recurrent` [2, units, 3 * units] and `peepholes` [2, 2, units, units] come packed.
    `trace` [tokens, 2, 4 * units] takes the gates and the cell for the gradient. Tagging passes an empty one.
    """
    units = recurrent.shape[2]
    states = np.empty((len(inputs.word_rows), 2, units), np.float32)
    for direction in range(2):
        hidden = np.zeros((len(sequences), units), np.float32)
        cell = np.zeros((len(sequences), units), np.float32)
        peek = output_buffer(len(sequences), peepholes[direction, 0])
        gates = output_buffer(len(sequences), recurrent[direction])
        for step in range(sequences[0, 1]):
            running = count_running(sequences, step)
            matmul(hidden[:running], recurrent[direction], gates[:running])
            matmul(cell[:running], peepholes[direction, 0], peek[:running])
            for row in range(running):
                add_inputs(gates[row], inputs, token_at(sequences[row], step, direction), direction)
                _update_cell(gates[row], peek[row], cell[row])
            matmul(cell[:running], peepholes[direction, 1], peek[:running])
            for row in range(running):
                token = token_at(sequences[row], step, direction)
                _update_hidden(gates[row], peek[row], cell[row], hidden[row])
                copy(states[token, direction], hidden[row])
                if len(trace):
                    copy(trace[token, direction], gates[row])
                    copy(trace[token, direction, 3 * units :], cell[row])
    return states


@inner
def _output_gradient(trace: np.ndarray, d_hidden: np.ndarray, d_cell: np.ndarray, d_o: np.ndarray) -> None:
    o, cell = trace[2 * len(d_cell) :], trace[3 * len(d_cell) :]
    for k in range(len(d_cell)):
        squashed = tanh(cell[k])
        d_o[k] = d_hidden[k] * squashed * o[k] * (ONE - o[k])
        d_cell[k] += d_hidden[k] * o[k] * (ONE - squashed * squashed)


@inner
def _input_gradients(
    trace: np.ndarray, cell_before: np.ndarray, d_cell: np.ndarray, d_gates: np.ndarray
) -> None:
    i, g, d_i, d_g = trace, trace[len(d_cell) :], d_gates, d_gates[len(d_cell) :]
    for k in range(len(d_cell)):
        d_i[k] = d_cell[k] * (g[k] - cell_before[k]) * i[k] * (ONE - i[k])
        d_g[k] = d_cell[k] * i[k] * (ONE - g[k] * g[k])
        d_cell[k] *= ONE - i[k]


@kernel
def peephole_gradient(
    d_states: np.ndarray,
    sequences: np.ndarray,
    recurrent: np.ndarray,
    peepholes: np.ndarray,
    trace: np.ndarray,
) -> np.ndarray:
    """The gradient of the projected inputs, [tokens, 2, 3 * units]. Weights are transposed, then packed."""
    units = d_states.shape[2]
    d_inputs = np.empty((len(d_states), 2, 3 * units), np.float32)
    empty_cell = np.zeros(units, np.float32)
    for direction in range(2):
        d_hidden = output_buffer(len(sequences), recurrent[direction])
        d_cell = np.zeros((len(sequences), units), np.float32)
        d_peek = np.zeros((len(sequences), units), np.float32)
        d_peeked = output_buffer(len(sequences), peepholes[direction, 0])
        d_gates = np.zeros((len(sequences), 3 * units), np.float32)
        for step in range(sequences[0, 1] - 1, -1, -1):
            running = count_running(sequences, step)
            for row in range(running):
                token = token_at(sequences[row], step, direction)
                add(d_hidden[row], d_states[token, direction])
                _output_gradient(trace[token, direction], d_hidden[row], d_cell[row], d_peek[row])
                copy(d_gates[row, 2 * units :], d_peek[row])
            matmul(d_peek[:running], peepholes[direction, 1], d_peeked[:running])
            for row in range(running):
                token = token_at(sequences[row], step, direction)
                before = token_at(sequences[row], step - 1, direction)
                cell_before = trace[before, direction, 3 * units :] if step else empty_cell
                add(d_cell[row], d_peeked[row])
                _input_gradients(trace[token, direction], cell_before, d_cell[row], d_gates[row])
                copy(d_peek[row], d_gates[row, :units])
                copy(d_inputs[token, direction], d_gates[row])
            matmul(d_peek[:running], peepholes[direction, 0], d_peeked[:running])
            for row in range(running):
                add(d_cell[row], d_peeked[row])
            matmul(d_gates[:running], recurrent[direction], d_hidden[:running])
    return d_inputs
