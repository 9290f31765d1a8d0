"""A whole network: word representation, encoder, tag scores and loss."""

import numpy as np
import torch
from torch import Tensor, nn

from ner_core.model.config import Config
from ner_core.model.features import Features
from ner_core.model.transitions import forbidden_transitions
from ner_core.networks.batch import Batch
from ner_core.networks.crf import Crf
from ner_core.networks.idcnn import IdCnn
from ner_core.networks.layers import dropout
from ner_core.networks.recurrent import BiLstm, PeepholeBiLstm
from ner_core.networks.words import WordRepresentation


class Network(nn.Module):
    def __init__(self, config: Config, features: Features) -> None:
        super().__init__()
        sizes, self.rates = config.network, config.training
        tags = features.featuriser.vocabularies["tags"].tokens
        self.representation = WordRepresentation(config, features)
        shape = self.representation.width, self.representation.learned_width, sizes.units
        self.encoder: IdCnn | BiLstm | PeepholeBiLstm
        if sizes.encoder == "idcnn":
            self.encoder = IdCnn(*shape, sizes.dilations, sizes.passes, self.rates.output_dropout)
        else:
            self.encoder = BiLstm(*shape) if sizes.encoder == "lstm" else PeepholeBiLstm(*shape)
        self.hidden = nn.Linear(self.encoder.width, sizes.tanh_units) if sizes.tanh_units else None
        self.scores = nn.Linear(sizes.tanh_units or self.encoder.width, len(tags))
        self.crf = (
            Crf(forbidden_transitions(tags, features.featuriser.scheme)) if sizes.output == "crf" else None
        )

    def forward(self, batch: Batch) -> Tensor:
        """[passes, tokens, tags]. Only the ID-CNN makes several passes; the last is the prediction."""
        states = self.encoder(self.representation(batch), batch.lengths)
        states = dropout(states.reshape(-1, *states.shape[-2:]), self.rates.output_dropout, self.training)
        return self.scores(torch.tanh(self.hidden(states)) if self.hidden else states).float()

    def loss(self, batch: Batch, tags: Tensor) -> Tensor:
        """Summed over the tokens, and averaged over the passes."""
        scores = self(batch)
        passes = len(scores)
        emissions, tags = scores.flatten(0, 1), tags.repeat(passes)
        if self.rates.margin:  # the right tag has to win by this much
            emissions = emissions - self.rates.margin * nn.functional.one_hot(tags, emissions.shape[1])
        if self.crf:
            return self.crf.loss(emissions, tags, np.tile(batch.lengths, passes)) / passes
        return nn.functional.cross_entropy(emissions, tags, reduction="sum") / passes

    def export(self) -> dict[str, np.ndarray]:
        return {name: weights.cpu().numpy().copy() for name, weights in self.state_dict().items()}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})
