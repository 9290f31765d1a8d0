"""Emissions on a CPU with every matrix product in 8-bit integers, for a model with the standard BiLSTM.

The model stores float32 weights. They are quantised here, when it is loaded.
"""

import numpy as np

from ner_core.inference.runtime.encoders import LstmEncoder, PackedLinear, submodule_weights
from ner_core.inference.runtime.forms import Forms
from ner_core.inference.runtime.word_table import BATCH_TOKENS, WordTable
from ner_core.kernels.int8_lstm import Int8Lstm
from ner_core.kernels.int8_matmul import affine, quantise, quantise_rows
from ner_core.kernels.simd.float32x16 import LANES
from ner_core.kernels.simd.int8_cell import GATE_STEP, MAX_INPUT
from ner_core.kernels.steps import longest_first
from ner_core.model.config import NetworkConfig
from ner_core.model.model import Model

_INPUT_RANGE = np.float32(-MAX_INPUT), np.float32(MAX_INPUT)
_GATE_FACTORS = np.array([0.5, 0.5, 1, 0.5], np.float32) / GATE_STEP  # for i, f, g and o


def has_int8_form(config: NetworkConfig) -> bool:
    """Whether `Int8Network` can run such a network."""
    return config.encoder == "lstm" and not config.tanh_units


class Int8Network:
    """Runs a model's network, with the interface of `CpuNetwork`. Not thread-safe."""

    batch_tokens = BATCH_TOKENS

    def __init__(self, model: Model) -> None:
        units = model.config.network.units
        lstm = LstmEncoder(submodule_weights(model.weights, "encoder"))
        weight = _as_gates(lstm.projection.weight.T, units).T
        bias = _as_gates(lstm.projection.bias, units)
        self._words = WordTable(model, PackedLinear(weight, bias), lstm.parts, _Int8Projection, np.int16)
        recurrent = [_in_blocks(_as_gates(matrix, units), directions=1) for matrix in lstm.recurrent]
        self._lstm = Int8Lstm(list(map(quantise, recurrent)))
        self._scores = quantise(_pad_units(model.weights["scores.weight"], units).T)
        self._score_bias = model.weights["scores.bias"]

    def emissions(
        self, forms: Forms, form_index: np.ndarray, bigram_ids: np.ndarray, lengths: np.ndarray
    ) -> np.ndarray:
        """Tag scores [tokens, tags]. See `CpuNetwork.emissions`."""
        inputs = self._words.inputs(forms, form_index, bigram_ids)
        states = self._lstm.states(inputs, longest_first(lengths))
        state_scales = np.ones(len(states), np.float32)  # a state lies between -1 and 1
        return affine(states, state_scales, self._scores, self._score_bias)


class _Int8Projection:
    """A linear layer from float32 [rows, inputs] to both directions' gates, in int16 and in blocks."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        # An input with large weights is scaled up, and its weights down. That halves the rounding error.
        self._input_gains = np.maximum(np.linalg.norm(weight, axis=0), 1e-6)
        self._matrix = quantise(_in_blocks((weight / self._input_gains).T, directions=2))
        self._bias = _in_blocks(bias, directions=2)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        quantised, scales = quantise_rows(inputs * self._input_gains, self._matrix.depth)
        outputs = affine(quantised, scales, self._matrix, self._bias)
        return outputs.clip(*_INPUT_RANGE, out=outputs).astype(np.int16)


def _as_gates(values: np.ndarray, units: int) -> np.ndarray:
    """[..., directions * 4 * units], scaled and padded for `int8_cell`."""
    by_gate = values.reshape(*values.shape[:-1], -1, 4, units) * _GATE_FACTORS[:, None]
    return _pad_units(by_gate.reshape(values.shape), units)


def _in_blocks(gates: np.ndarray, directions: int) -> np.ndarray:
    """What `_as_gates` gave, in the order of `int8_cell`'s blocks."""
    by_gate = gates.reshape(*gates.shape[:-1], directions, 4, -1, LANES)
    return by_gate.swapaxes(-2, -3).reshape(gates.shape)


def _pad_units(values: np.ndarray, units: int) -> np.ndarray:
    """[..., n * units], with zeros after each run of units, up to a whole number of vectors."""
    runs = values.reshape(-1, units)
    return np.pad(runs, [(0, 0), (0, -units % LANES)]).reshape(*values.shape[:-1], -1)
