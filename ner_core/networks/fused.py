"""Kernels as autograd functions. The recurrent ones go from projected inputs to [tokens, 2 * units]."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ner_core.kernels.convolutions import pooled_letters, pooled_letters_gradient
from ner_core.kernels.lstm import lstm_gradient, lstm_states
from ner_core.kernels.matmul import pack_matrix
from ner_core.kernels.peephole import peephole_gradient, peephole_states
from ner_core.kernels.steps import ProjectedInputs, longest_first
from ner_core.networks.linear import product


def _packed(weights: Tensor) -> np.ndarray:
    return pack_matrix(weights.detach().numpy())


def _by_direction(values: Tensor) -> np.ndarray:
    return values.detach().contiguous().numpy().reshape(len(values), 2, -1)


def _inputs(projected: Tensor) -> ProjectedInputs:
    return ProjectedInputs.of(_by_direction(projected), np.arange(len(projected)))


def _step_before(values: np.ndarray, sequences: np.ndarray) -> Tensor:
    """[tokens, 2, units] into [2, tokens, units]: what each direction held on reaching each token."""
    before = np.empty((2, len(values), values.shape[2]), np.float32)
    before[0, 1:], before[1, :-1] = values[:-1, 0], values[1:, 1]
    before[0, sequences[:, 0]] = before[1, sequences.sum(axis=1) - 1] = 0
    return torch.from_numpy(before)


class FusedLstm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, projected: Tensor, recurrent: Tensor, lengths: np.ndarray) -> Tensor:
        sequences = longest_first(lengths)
        trace = np.empty((len(projected), 2, 5 * recurrent.shape[2]), np.float32)
        states = lstm_states(_inputs(projected), sequences, _packed(recurrent.mT), trace)
        context.saved = sequences, _packed(recurrent), trace, states
        return torch.from_numpy(states).flatten(1)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        sequences, recurrent, trace, states = context.saved
        d_inputs = torch.from_numpy(lstm_gradient(_by_direction(gradients[0]), sequences, recurrent, trace))
        return d_inputs.flatten(1), product(d_inputs.permute(1, 2, 0), _step_before(states, sequences)), None


class FusedPeephole(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, projected: Tensor, recurrent: Tensor, peepholes: Tensor, lengths: np.ndarray
    ) -> Tensor:
        sequences = longest_first(lengths)
        trace = np.empty((len(projected), 2, 4 * recurrent.shape[1]), np.float32)
        states = peephole_states(_inputs(projected), sequences, _packed(recurrent), _packed(peepholes), trace)
        context.saved = sequences, (_packed(recurrent.mT), _packed(peepholes.mT)), trace, states
        return torch.from_numpy(states).flatten(1)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        sequences, weights, trace, states = context.saved
        d_inputs = torch.from_numpy(
            peephole_gradient(_by_direction(gradients[0]), sequences, *weights, trace)
        )
        d_gates = d_inputs.transpose(0, 1)
        d_entry, _, d_output = d_gates.chunk(3, dim=2)
        cells = trace[:, :, -states.shape[2] :]
        d_peepholes = [
            product(_step_before(cells, sequences).mT, d_entry),
            product(torch.from_numpy(cells).permute(1, 2, 0), d_output),
        ]
        d_recurrent = product(_step_before(states, sequences).mT, d_gates)
        return d_inputs.flatten(1), d_recurrent, torch.stack(d_peepholes, dim=1), None


class FusedPooling(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, taps: Tensor, windows: np.ndarray, counts: np.ndarray) -> Tensor:
        values, padding = taps.detach().contiguous().numpy(), windows[0, 0]
        context.saved = values, windows, counts
        return torch.from_numpy(pooled_letters(values, windows[:, 1].copy(), counts, padding))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        d_taps = pooled_letters_gradient(gradients[0].contiguous().numpy(), *context.saved)
        return torch.from_numpy(d_taps), None, None
