"""The standard BiLSTM (Hochreiter and Schmidhuber 1997) over projected inputs, and its gradient.

Gates are in PyTorch's order: input (i), forget (f), candidate (g), output (o). `d_x` is the gradient of `x`,
and `sequences` comes from `steps.longest_first`.
"""

import numpy as np

from ner_core.kernels import steps
from ner_core.kernels.compiler import inner, kernel
from ner_core.kernels.matmul import matmul, output_buffer
from ner_core.kernels.steps import ONE, ProjectedInputs, sigmoid, tanh


@inner
def _update_cell(gates: np.ndarray, cell: np.ndarray, hidden: np.ndarray) -> None:
    units = len(cell)
    i_and_f = gates[: 2 * units]  # side by side, so one loop does both
    f, g, o = gates[units:], gates[2 * units :], gates[3 * units :]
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
    """The hidden states of both directions, [tokens, 2, units].

    `recurrent` [2, units, 4 * units] is packed. `trace` [tokens, 2, 5 * units] is filled with the gates and
    the cell, which `lstm_gradient` needs. Tagging passes an empty one.
    """
    units = recurrent.shape[2]
    states = np.empty((len(inputs.word_rows), 2, units), np.float32)
    for direction in range(2):
        hidden = np.zeros((len(sequences), units), np.float32)
        cell = np.zeros((len(sequences), units), np.float32)
        gates = output_buffer(len(sequences), recurrent[direction])
        for step in range(sequences[0, 1]):
            running = steps.count_running(sequences, step)
            if step:
                matmul(hidden[:running], recurrent[direction], gates[:running])
            for row in range(running):
                token = steps.token_at(sequences[row], step, direction)
                steps.add_inputs(gates[row], inputs, token, direction)
                _update_cell(gates[row], cell[row], hidden[row])
                steps.copy(states[token, direction], hidden[row])
                if len(trace):
                    steps.copy(trace[token, direction], gates[row])
                    steps.copy(trace[token, direction, 4 * units :], cell[row])
    return states


@inner
def _gate_gradients(
    trace: np.ndarray,
    previous_cell: np.ndarray,
    d_hidden: np.ndarray,
    d_cell: np.ndarray,
    d_gates: np.ndarray,
) -> None:
    units = len(d_cell)
    i, f, g, o, cell = trace, trace[units:], trace[2 * units :], trace[3 * units :], trace[4 * units :]
    d_i, d_f, d_g, d_o = d_gates, d_gates[units:], d_gates[2 * units :], d_gates[3 * units :]
    for k in range(units):
        tanh_cell = tanh(cell[k])
        d_o[k] = d_hidden[k] * tanh_cell * o[k] * (ONE - o[k])
        d_cell[k] += d_hidden[k] * o[k] * (ONE - tanh_cell * tanh_cell)
    for k in range(units):
        d_i[k] = d_cell[k] * g[k] * i[k] * (ONE - i[k])
        d_g[k] = d_cell[k] * i[k] * (ONE - g[k] * g[k])
    for k in range(units):
        d_f[k] = d_cell[k] * previous_cell[k] * f[k] * (ONE - f[k])
        d_cell[k] *= f[k]


@kernel
def lstm_gradient(
    d_states: np.ndarray, sequences: np.ndarray, recurrent: np.ndarray, trace: np.ndarray
) -> np.ndarray:
    """Backpropagate `d_states` through time, to the projected inputs [tokens, 2, 4 * units].

    `recurrent` is the transpose of the forward pass's matrix, packed.
    """
    units = d_states.shape[2]
    d_inputs = np.empty((len(d_states), 2, 4 * units), np.float32)
    zero_cell = np.zeros(units, np.float32)
    for direction in range(2):
        d_hidden = output_buffer(len(sequences), recurrent[direction])
        d_cell = np.zeros((len(sequences), units), np.float32)
        d_gates = np.zeros((len(sequences), 4 * units), np.float32)
        for step in range(sequences[0, 1] - 1, -1, -1):
            running = steps.count_running(sequences, step)
            for row in range(running):
                token = steps.token_at(sequences[row], step, direction)
                previous = steps.token_at(sequences[row], step - 1, direction)
                previous_cell = trace[previous, direction, 4 * units :] if step else zero_cell
                steps.add(d_hidden[row], d_states[token, direction])
                saved = trace[token, direction]
                _gate_gradients(saved, previous_cell, d_hidden[row], d_cell[row], d_gates[row])
                steps.copy(d_inputs[token, direction], d_gates[row])
            if step:
                matmul(d_gates[:running], recurrent[direction], d_hidden[:running])
    return d_inputs
