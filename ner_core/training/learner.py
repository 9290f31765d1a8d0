"""A network with its optimiser: one step of learning, and the state that a checkpoint keeps."""

import numpy as np
import torch

from ner_core.model.config import Config
from ner_core.model.features import Features
from ner_core.networks.network import Network
from ner_core.training.batches import LabelledBatch
from ner_core.training.process_group import ProcessGroup


class Learner:
    def __init__(self, config: Config, features: Features, team: ProcessGroup, device: torch.device) -> None:
        torch.manual_seed(config.training.seed)  # every worker starts from the same weights
        self.network = Network(config, features).to(device).train()
        self._team, self._clip, self._device = team, config.training.clip, device
        # Bfloat16 has the range of float32, so the loss needs no scaling. Older GPUs stay in float32.
        self._is_mixed = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)

        # One buffer holds all gradients, then the loss and the token count: one all-reduce a step.
        parameters = list(self.network.parameters())
        sizes = [parameter.numel() for parameter in parameters]
        self._sums = torch.zeros(sum(sizes) + 2, device=device)
        for parameter, gradient in zip(parameters, self._sums[:-2].split(sizes), strict=True):
            parameter.grad = gradient.view_as(parameter)
        self._optimiser = torch.optim.AdamW(parameters, weight_decay=config.training.weight_decay, fused=True)

    def step(self, example: LabelledBatch | None, rate: float) -> tuple[float, int]:
        """Returns the loss and the tokens of all workers. Weights stay as they are if it is not finite."""
        gradients, totals = self._sums.zero_()[:-2], self._sums[-2:]
        if example:
            with torch.autocast(self._device.type, torch.bfloat16, enabled=self._is_mixed):
                own_loss = self.network.loss(*example)
            own_loss.backward()
            totals[0], totals[1] = own_loss.detach(), len(example[1])
        self._team.add_up(self._sums)
        loss, tokens = totals.tolist()
        norm = gradients.dot(gradients).sqrt().item()
        if not np.isfinite(loss + norm):
            return float("nan"), 0
        if tokens:
            gradients /= max(tokens, norm / self._clip)
            self._optimiser.param_groups[0]["lr"] = rate
            # The momentum of rare words decays into denormal numbers, on which Intel processors crawl.
            torch.set_flush_denormal(True)
            self._optimiser.step()
            torch.set_flush_denormal(False)
        return loss, int(tokens)

    def export_optimiser(self) -> dict[str, np.ndarray]:
        return {
            f"{number}.{name}": values.cpu().numpy()
            for number, state in self._optimiser.state_dict()["state"].items()
            for name, values in state.items()
        }

    def restore_optimiser(self, stored: dict[str, np.ndarray]) -> None:
        whole = self._optimiser.state_dict()
        for key, values in stored.items():
            number, name = key.split(".")
            whole["state"].setdefault(int(number), {})[name] = torch.tensor(values)
        self._optimiser.load_state_dict(whole)
