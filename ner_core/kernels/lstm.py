"""The standard BiLSTM over projected inputs, and its gradient. Gates are in PyTorch's order: i, f, g, o."""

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
def _update_cell(gates: np.ndarray, cell: np.ndarray, hidden: np.ndarray) -> None:
    units = len(cell)
    i_and_f, f, g, o = gates[: 2 * units], gates[units:], gates[2 * units :], gates[3 * units :]
    for k in range(2 * units):
        i_and_f[k] = sigmoid(i_and_f[k])
    for k in range(units):
        g[k] = tanh(g[k])
    for k in range(units):
        o[k] = sigmoid(o[k])
    for k in range(units):
        cell[k] = f[k] * cell[k] + gates[k] * g[k]
        hidden[k] = o[k] * tanh(cell[k])


@kernel
def lstm_states(
    inputs: ProjectedInputs, sequences: np.ndarray, recurrent: np.ndarray, trace: np.ndarray
) -> np.ndarray:
    """States [tokens, 2, units] from packed `recurrent` [2, units, 4 * units].

    `trace` [tokens, 2, 5 * units] takes the gates and the cell for the gradient. Tagging passes an empty one.
    """
    units = recurrent.shape[2]
    states = np.empty((len(inputs.word_rows), 2, units), np.float32)
    for direction in range(2):
        hidden = np.zeros((len(sequences), units), np.float32)
        cell = np.zeros((len(sequences), units), np.float32)
        gates = output_buffer(len(sequences), recurrent[direction])
        for step in range(sequences[0, 1]):
            running = count_running(sequences, step)
            if step:
                matmul(hidden[:running], recurrent[direction], gates[:running])
            for row in range(running):
                token = token_at(sequences[row], step, direction)
                add_inputs(gates[row], inputs, token, direction)
                _update_cell(gates[row], cell[row], hidden[row])
                copy(states[token, direction], hidden[row])
                if len(trace):
                    copy(trace[token, direction], gates[row])
                    copy(trace[token, direction, 4 * units :], cell[row])
    return states


@inner
def _gate_gradients(
    trace: np.ndarray, cell_before: np.ndarray, d_hidden: np.ndarray, d_cell: np.ndarray, d_gates: np.ndarray
) -> None:
    units = len(d_cell)
    i, f, g, o, cell = trace, trace[units:], trace[2 * units :], trace[3 * units :], trace[4 * units :]
    d_i, d_f, d_g, d_o = d_gates, d_gates[units:], d_gates[2 * units :], d_gates[3 * units :]
    for k in range(units):
        squashed = tanh(cell[k])
        d_o[k] = d_hidden[k] * squashed * o[k] * (ONE - o[k])
        d_cell[k] += d_hidden[k] * o[k] * (ONE - squashed * squashed)
    for k in range(units):
        d_i[k] = d_cell[k] * g[k] * i[k] * (ONE - i[k])
        d_g[k] = d_cell[k] * i[k] * (ONE - g[k] * g[k])
    for k in range(units):
        d_f[k] = d_cell[k] * cell_before[k] * f[k] * (ONE - f[k])
        d_cell[k] *= f[k]


@kernel
def lstm_gradient(
    d_states: np.ndarray, sequences: np.ndarray, recurrent: np.ndarray, trace: np.ndarray
) -> np.ndarray:
    """The gradient of the projected inputs, [tokens, 2, 4 * units]. `recurrent` is its transpose, packed."""
    units = d_states.shape[2]
    d_inputs = np.empty((len(d_states), 2, 4 * units), np.float32)
    empty_cell = np.zeros(units, np.float32)
    for direction in range(2):
        d_hidden = output_buffer(len(sequences), recurrent[direction])
        d_cell = np.zeros((len(sequences), units), np.float32)
        d_gates = np.zeros((len(sequences), 4 * units), np.float32)
        for step in range(sequences[0, 1] - 1, -1, -1):
            running = count_running(sequences, step)
            for row in range(running):
                token = token_at(sequences[row], step, direction)
                before = token_at(sequences[row], step - 1, direction)
                cell_before = trace[before, direction, 4 * units :] if step else empty_cell
                add(d_hidden[row], d_states[token, direction])
                _gate_gradients(
                    trace[token, direction], cell_before, d_hidden[row], d_cell[row], d_gates[row]
                )
                copy(d_inputs[token, direction], d_gates[row])
            if step:
                matmul(d_gates[:running], recurrent[direction], d_hidden[:running])
    return d_inputs
