"""The iterated dilated CNN of Strubell et al. 2017."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ner_core.arrays import edge_distances
from ner_core.networks.layers import dropout
from ner_core.networks.linear import Linear, project


class IdCnn(nn.Module):
    """Sentences lie end to end, so a convolution is a linear layer over neighbours in the sentence."""

    def __init__(
        self,
        inputs: int,
        learned_inputs: int,
        filters: int,
        dilations: Sequence[int],
        passes: int,
        rate: float,
    ) -> None:
        super().__init__()
        self.learned_inputs, self.width = learned_inputs, filters
        self.dilations, self.passes, self.rate = dilations, passes, rate
        self.projection = nn.Linear(inputs, 3 * filters)  # the first convolution's three taps
        self.block = nn.ModuleList(Linear(3 * filters, filters) for _ in dilations)
        with torch.no_grad():
            for layer in self.block:
                layer.get_parameter("weight").copy_(torch.eye(filters, 3 * filters).roll(filters, dims=1))
                layer.get_parameter("bias").zero_()

    def forward(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        """[passes, tokens, filters]: the states after each application of the block."""
        room = torch.from_numpy(edge_distances(lengths).T[..., None])
        reaches = {distance: (room >= distance).to(inputs) for distance in {1, *self.dilations}}

        def neighbours(left: Tensor, right: Tensor, distance: int) -> tuple[Tensor, Tensor]:
            has_left, has_right = reaches[distance]
            return left.roll(distance, 0) * has_left, right.roll(-distance, 0) * has_right

        taps = project(inputs, self.projection.weight, self.projection.bias, self.learned_inputs)
        left, centre, right = taps.chunk(3, dim=1)
        states = torch.relu(centre + torch.add(*neighbours(left, right, 1)))
        outputs = []
        for _ in range(self.passes):
            states = dropout(states, self.rate, self.training)
            for layer, dilation in zip(self.block, self.dilations, strict=True):
                left, right = neighbours(states, states, dilation)
                states = torch.relu(layer(torch.cat([left, states, right], dim=1)))
            outputs.append(states)
        return torch.stack(outputs)
