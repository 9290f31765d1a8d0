"""The encoders of `networks`, from projected inputs onwards, in NumPy and kernels."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ner_core.arrays import room_around
from ner_core.kernels.convolutions import dilated_convolution, first_convolution
from ner_core.kernels.lstm import lstm_states
from ner_core.kernels.peephole import peephole_states
from ner_core.kernels.products import affine, packed
from ner_core.kernels.steps import Inputs, longest_first
from ner_core.model.config import NetworkConfig

Weights = Mapping[str, np.ndarray]

_NO_TRACE = np.empty((0, 2, 0), np.float32)


def within(weights: Weights, module: str) -> Weights:
    prefix = f"{module}."
    return {name.removeprefix(prefix): values for name, values in weights.items() if name.startswith(prefix)}


class Linear:
    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        self.weight, self.bias = weight, bias

    @cached_property
    def matrix(self) -> np.ndarray:
        return packed(self.weight.T)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return affine(np.ascontiguousarray(inputs, np.float32), self.matrix, self.bias)

    def split(self, inputs: int) -> tuple["Linear", "Linear"]:
        """Two layers that add up to this one: of its first so many inputs, and of the rest."""
        first, rest = np.hsplit(self.weight, [inputs])
        return Linear(first, np.zeros_like(self.bias)), Linear(rest, self.bias)


class Lstm:
    parts = 2  # of a projected input: one for each direction

    def __init__(self, weights: Weights) -> None:
        def both(name: str) -> list[np.ndarray]:
            return [weights[f"lstm.{name}_l0"], weights[f"lstm.{name}_l0_reverse"]]

        self.projection = Linear(
            np.vstack(both("weight_ih")), np.hstack(both("bias_ih")) + np.hstack(both("bias_hh"))
        )
        self._recurrent = packed(np.stack(both("weight_hh")).mT)

    def __call__(self, inputs: Inputs, lengths: np.ndarray) -> np.ndarray:
        states = lstm_states(inputs, longest_first(lengths), self._recurrent, _NO_TRACE)
        return states.reshape(len(states), -1)


class Peephole:
    parts = 2

    def __init__(self, weights: Weights) -> None:
        self.projection = Linear(**within(weights, "projection"))
        self._weights = packed(weights["recurrent"]), packed(weights["peepholes"])

    def __call__(self, inputs: Inputs, lengths: np.ndarray) -> np.ndarray:
        states = peephole_states(inputs, longest_first(lengths), *self._weights, _NO_TRACE)
        return states.reshape(len(states), -1)


class IdCnn:
    parts = 3  # the first convolution's left, centre and right taps

    def __init__(self, weights: Weights, config: NetworkConfig) -> None:
        self.projection = Linear(**within(weights, "projection"))
        block = [Linear(**within(weights, f"block.{depth}")) for depth in range(len(config.dilations))]
        self._layers = list(zip(block, config.dilations, strict=True)) * config.passes

    def __call__(self, inputs: Inputs, lengths: np.ndarray) -> np.ndarray:
        room = room_around(lengths)
        states = first_convolution(inputs, room)
        for layer, dilation in self._layers:
            states = dilated_convolution(states, room, dilation, layer.matrix, layer.bias)
        return states
