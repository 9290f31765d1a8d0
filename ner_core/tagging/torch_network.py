"""Tag scores from the PyTorch modules, on any device."""

import numpy as np
import torch

from ner_core.model.features import Form
from ner_core.model.model import Model
from ner_core.networks.batch import Batch
from ner_core.networks.device import check_device
from ner_core.networks.network import Network


class TorchNetwork:
    """Runs a model's network in PyTorch, with the interface of `CpuNetwork`."""

    batch_tokens = 65536

    def __init__(self, model: Model, device: str) -> None:
        check_device(device)
        self._features = model.features
        self._device = torch.device(device)
        # Initial weights must not disturb the caller's random numbers.
        with torch.random.fork_rng(devices=[]):
            self._network = Network(model.config, model.features)
        self._network.restore(model.weights)
        self._network.to(self._device).eval()

    @torch.inference_mode()
    def emissions(
        self, forms: list[Form], form_index: np.ndarray, bigram_ids: np.ndarray, lengths: np.ndarray
    ) -> np.ndarray:
        """Tag scores [tokens, tags]. See `CpuNetwork.emissions`."""
        words = self._features.of_words(forms)
        batch = Batch.of(self._features, words, form_index, bigram_ids, lengths, self._device)
        return self._network(batch)[-1].cpu().numpy()
