"""The coupled-gate peephole BiLSTM (Lample et al. 2016) over projected inputs, and its gradient.

Gates are input (i), candidate (g) and output (o); the forget gate is 1 - i. `d_x` is the gradient of `x`, and
`sequences` comes from `steps.longest_first`.
"""

import numpy as np

from ner_core.kernels import steps
from ner_core.kernels.compiler import inner, kernel
from ner_core.kernels.matmul import matmul, output_buffer
from ner_core.kernels.steps import ONE, ProjectedInputs, sigmoid, tanh


@inner
def _update_cell(gates: np.ndarray, from_cell: np.ndarray, cell: np.ndarray) -> None:
    i, g = gates, gates[len(cell) :]
    for k in range(len(cell)):
        i[k] = sigmoid(i[k] + from_cell[k])
    for k in range(len(cell)):
        g[k] = tanh(g[k])
        cell[k] += i[k] * (g[k] - cell[k])


@inner
def _update_hidden(gates: np.ndarray, from_cell: np.ndarray, cell: np.ndarray, hidden: np.ndarray) -> None:
    o = gates[2 * len(cell) :]
    for k in range(len(cell)):
        o[k] = sigmoid(o[k] + from_cell[k])
        hidden[k] = o[k] * tanh(cell[k])


@kernel
def peephole_states(
    inputs: ProjectedInputs,
    sequences: np.ndarray,
    recurrent: np.ndarray,
    peepholes: np.ndarray,
    trace: np.ndarray,
) -> np.ndarray:
    """The hidden states of both directions, [tokens, 2, units].

    `recurrent` [2, units, 3 * units] and `peepholes` [2, 2, units, units] are packed. `trace` [tokens, 2, 4 *
    units] is filled with the gates and the cell, which `peephole_gradient` needs. Tagging passes an empty
    one.
    """
    units = recurrent.shape[2]
    states = np.empty((len(inputs.word_rows), 2, units), np.float32)
    for direction in range(2):
        hidden = np.zeros((len(sequences), units), np.float32)
        cell = np.zeros((len(sequences), units), np.float32)
        from_cell = output_buffer(len(sequences), peepholes[direction, 0])
        gates = output_buffer(len(sequences), recurrent[direction])
        for step in range(sequences[0, 1]):
            running = steps.count_running(sequences, step)
            matmul(hidden[:running], recurrent[direction], gates[:running])
            matmul(cell[:running], peepholes[direction, 0], from_cell[:running])
            for row in range(running):
                token = steps.token_at(sequences[row], step, direction)
                steps.add_inputs(gates[row], inputs, token, direction)
                _update_cell(gates[row], from_cell[row], cell[row])
            matmul(cell[:running], peepholes[direction, 1], from_cell[:running])
            for row in range(running):
                token = steps.token_at(sequences[row], step, direction)
                _update_hidden(gates[row], from_cell[row], cell[row], hidden[row])
                steps.copy(states[token, direction], hidden[row])
                if len(trace):
                    steps.copy(trace[token, direction], gates[row])
                    steps.copy(trace[token, direction, 3 * units :], cell[row])
    return states


@inner
def _output_gradient(trace: np.ndarray, d_hidden: np.ndarray, d_cell: np.ndarray, d_o: np.ndarray) -> None:
    o, cell = trace[2 * len(d_cell) :], trace[3 * len(d_cell) :]
    for k in range(len(d_cell)):
        tanh_cell = tanh(cell[k])
        d_o[k] = d_hidden[k] * tanh_cell * o[k] * (ONE - o[k])
        d_cell[k] += d_hidden[k] * o[k] * (ONE - tanh_cell * tanh_cell)


@inner
def _input_gradients(
    trace: np.ndarray, previous_cell: np.ndarray, d_cell: np.ndarray, d_gates: np.ndarray
) -> None:
    i, g = trace, trace[len(d_cell) :]
    d_i, d_g = d_gates, d_gates[len(d_cell) :]
    for k in range(len(d_cell)):
        d_i[k] = d_cell[k] * (g[k] - previous_cell[k]) * i[k] * (ONE - i[k])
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
    """Backpropagate `d_states` through time, to the projected inputs [tokens, 2, 3 * units].

    `recurrent` and `peepholes` are the transposes of the forward pass's matrices, packed.
    """
    units = d_states.shape[2]
    d_inputs = np.empty((len(d_states), 2, 3 * units), np.float32)
    zero_cell = np.zeros(units, np.float32)
    for direction in range(2):
        d_hidden = output_buffer(len(sequences), recurrent[direction])
        d_cell = np.zeros((len(sequences), units), np.float32)
        d_gate = np.zeros((len(sequences), units), np.float32)
        d_via_peephole = output_buffer(len(sequences), peepholes[direction, 0])
        d_gates = np.zeros((len(sequences), 3 * units), np.float32)
        for step in range(sequences[0, 1] - 1, -1, -1):
            running = steps.count_running(sequences, step)
            for row in range(running):
                token = steps.token_at(sequences[row], step, direction)
                steps.add(d_hidden[row], d_states[token, direction])
                _output_gradient(trace[token, direction], d_hidden[row], d_cell[row], d_gate[row])
                steps.copy(d_gates[row, 2 * units :], d_gate[row])
            matmul(d_gate[:running], peepholes[direction, 1], d_via_peephole[:running])
            for row in range(running):
                token = steps.token_at(sequences[row], step, direction)
                previous = steps.token_at(sequences[row], step - 1, direction)
                previous_cell = trace[previous, direction, 3 * units :] if step else zero_cell
                steps.add(d_cell[row], d_via_peephole[row])
                _input_gradients(trace[token, direction], previous_cell, d_cell[row], d_gates[row])
                steps.copy(d_gate[row], d_gates[row, :units])
                steps.copy(d_inputs[token, direction], d_gates[row])
            matmul(d_gate[:running], peepholes[direction, 0], d_via_peephole[:running])
            for row in range(running):
                steps.add(d_cell[row], d_via_peephole[row])
            matmul(d_gates[:running], recurrent[direction], d_hidden[:running])
    return d_inputs
