"""What runs a model's network: each kind is chosen here."""

from typing import Protocol

import numpy as np

from ner_core.model.features import Form
from ner_core.model.model import Model
from ner_core.tagging.cpu_network import CpuNetwork
from ner_core.tagging.int8_network import Int8Network


class TaggingNetwork(Protocol):
    """Gives tag scores. `CpuNetwork` says what the arguments are."""

    batch_tokens: int  # that it should be given at once

    def emissions(
        self, forms: list[Form], form_index: np.ndarray, bigram_ids: np.ndarray, lengths: np.ndarray
    ) -> np.ndarray: ...


def network_for(model: Model, device: str) -> TaggingNetwork:
    """The network of a model, on `"cpu"` or a CUDA device."""
    if device != "cpu":
        from ner_core.tagging.torch_network import TorchNetwork

        return TorchNetwork(model, device)
    return Int8Network(model) if model.int8 else CpuNetwork(model)
