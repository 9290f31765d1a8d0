"""One optimiser step of data-parallel training.

Each worker backpropagates the summed loss of its own batch. The workers then add up their gradients,
divide by their total number of tokens, clip, and all take the same AdamW step, so their weights stay equal.
"""

import math

import numpy as np
import torch

from ner_core.model.config import Config
from ner_core.model.features import Features
from ner_core.networks.network import Network
from ner_core.training.batches import LabelledBatch
from ner_core.training.process_group import ProcessGroup


class Learner:
    """A network with its optimiser."""

    def __init__(self, config: Config, features: Features, group: ProcessGroup, device: torch.device) -> None:
        torch.manual_seed(config.training.seed)  # every worker starts from the same weights
        self.network = Network(config, features).to(device).train()
        self._group = group
        self._device = device
        self._max_grad_norm = config.training.clip
        # Bfloat16 has the range of float32, so the loss needs no scaling. Older GPUs stay in float32.
        self._use_bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)

        # One flat buffer holds [every gradient..., loss, tokens], so a step needs only one all-reduce.
        # Each parameter's `grad` is a view into it, which `backward` accumulates into.
        parameters = list(self.network.parameters())
        sizes = [parameter.numel() for parameter in parameters]
        self._buffer = torch.zeros(sum(sizes) + 2, device=device)
        self._gradients = self._buffer[:-2]
        for parameter, gradient in zip(parameters, self._gradients.split(sizes), strict=True):
            parameter.grad = gradient.view_as(parameter)
        self._optimiser = torch.optim.AdamW(parameters, weight_decay=config.training.weight_decay, fused=True)

    def step(self, batch: LabelledBatch | None, learning_rate: float) -> tuple[float, int]:
        """Train on one batch, and return the summed loss and the token count of all workers.

        A worker with no batch passes None, since every worker must join the all-reduce.
        If the loss or a gradient is not finite, the weights stay as they are and the loss is NaN.
        """
        self._buffer.zero_()
        if batch:
            inputs, tags = batch
            with torch.autocast(self._device.type, torch.bfloat16, enabled=self._use_bf16):
                local_loss = self.network.loss(inputs, tags)
            local_loss.backward()
            self._buffer[-2] = local_loss.detach()
            self._buffer[-1] = len(tags)
        self._group.all_reduce(self._buffer)

        loss, tokens = self._buffer[-2:].tolist()
        grad_norm = self._gradients.dot(self._gradients).sqrt().item()
        if not math.isfinite(loss + grad_norm):
            return math.nan, 0
        if tokens:
            # Dividing by `tokens` gives the mean gradient. If that is too long, the other term clips it.
            self._gradients /= max(tokens, grad_norm / self._max_grad_norm)
            self._optimiser.param_groups[0]["lr"] = learning_rate
            # The momentum of rare words decays into denormal numbers, on which Intel processors crawl.
            torch.set_flush_denormal(True)
            self._optimiser.step()
            torch.set_flush_denormal(False)
        return loss, int(tokens)

    def export_optimiser(self) -> dict[str, np.ndarray]:
        """AdamW's state for a checkpoint, under keys of a parameter's index and a field: `3.exp_avg`."""
        return {
            f"{index}.{name}": values.cpu().numpy()
            for index, state in self._optimiser.state_dict()["state"].items()
            for name, values in state.items()
        }

    def restore_optimiser(self, stored: dict[str, np.ndarray]) -> None:
        """Load what `export_optimiser` gave."""
        state_dict = self._optimiser.state_dict()
        for key, values in stored.items():
            index, name = key.split(".")
            state_dict["state"].setdefault(int(index), {})[name] = torch.tensor(values)
        self._optimiser.load_state_dict(state_dict)
