"""The word representation: learned embeddings, an encoding of the letters, and the frozen vector."""

import numpy as np
import torch
from torch import Tensor, nn

from ner_core.model.config import Config
from ner_core.model.features import CASELESS, Features
from ner_core.networks.batch import Batch
from ner_core.networks.fused import FusedPooling
from ner_core.networks.layers import dropout
from ner_core.networks.recurrent import BiLstm


def _embedding(rows: int, dim: int, spread: float) -> nn.Embedding:
    return nn.Embedding(rows, dim, _weight=torch.randn(rows, dim) * spread)


class CharCnn(nn.Module):
    def __init__(self, characters: int, dim: int, filters: int) -> None:
        super().__init__()
        self.embedding, self.width = _embedding(characters, dim, 1.0), filters
        self.convolution = nn.Linear(3 * dim, filters)

    def forward(self, windows: Tensor, counts: np.ndarray) -> Tensor:
        if not (self.training and windows.is_cpu):
            return self.reference_forward(windows, counts)
        # Each distinct character meets each tap once, however often it occurs.
        present, index = np.unique(windows.numpy(), return_inverse=True)
        by_tap = self.convolution.weight.view(self.width, 3, -1).transpose(0, 1)
        taps = torch.einsum("cd,tfd->ctf", self.embedding(torch.from_numpy(present)), by_tap)
        return FusedPooling.apply(taps, index.reshape(-1, 3), counts) + self.convolution.bias

    def reference_forward(self, windows: Tensor, counts: np.ndarray) -> Tensor:
        responses = self.convolution(self.embedding(windows).flatten(1)).float()
        lengths = torch.from_numpy(counts).to(windows.device)
        return torch.segment_reduce(responses, "max", lengths=lengths, unsafe=True)


class CharLstm(nn.Module):
    def __init__(self, characters: int, dim: int, units: int) -> None:
        super().__init__()
        self.embedding, self.width = _embedding(characters, dim, 1.0), 2 * units
        self.encoder = BiLstm(dim, dim, units)

    def forward(self, windows: Tensor, counts: np.ndarray) -> Tensor:
        states = self.encoder(self.embedding(windows[:, 1]), counts).view(2 * len(windows), -1)
        ends = np.cumsum(counts)
        # The forward state at the last letter, and the backward state at the first.
        finals = np.column_stack([2 * (ends - 1), 2 * (ends - counts) + 1]).ravel()
        return states.index_select(0, torch.from_numpy(finals).to(states.device)).view(len(counts), -1)


class WordRepresentation(nn.Module):
    """[tokens, width]: bigram, word, capitalisation and letters, which are learned, then the frozen part."""

    def __init__(self, config: Config, features: Features) -> None:
        super().__init__()
        sizes, self.rates = config.network, config.training
        self.vocabularies = vocabularies = features.featuriser.vocabularies
        self.bigrams = (
            _embedding(len(vocabularies["bigrams"]), sizes.bigram_dim, 0.1) if features.has_bigrams else None
        )
        self.words = _embedding(len(vocabularies["words"]), sizes.word_dim, 0.1)
        self.caps = _embedding(CASELESS + 1, sizes.caps_dim, 0.5) if sizes.caps_dim else None
        self.letters: CharCnn | CharLstm | None = None
        if sizes.char_encoder != "none":
            encoder = CharCnn if sizes.char_encoder == "cnn" else CharLstm
            self.letters = encoder(len(vocabularies["chars"]), sizes.char_dim, sizes.char_units)
        self.learned_width = sizes.word_dim + sizes.caps_dim + sizes.bigram_dim * features.has_bigrams
        self.learned_width += self.letters.width if self.letters else 0
        self.width = self.learned_width + features.frozen_dim

    def forward(self, batch: Batch) -> Tensor:
        tokens, rates = batch.word_index, self.rates

        def kept(rate: float) -> Tensor:
            return torch.rand(len(tokens), device=tokens.device) >= (rate if self.training else 0)

        parts = []
        if self.bigrams:
            unknown = self.vocabularies["bigrams"].unknown
            parts.append(self.bigrams(batch.bigram_ids.where(kept(rates.word_dropout), unknown)))
        unknown = self.vocabularies["words"].unknown
        parts.append(self.words(batch.word_ids[tokens].where(kept(rates.word_dropout), unknown)))
        if self.caps:
            parts.append(self.caps(batch.caps[tokens]))
        if self.letters:
            spelled = self.letters(batch.char_windows, batch.char_counts).index_select(0, tokens)
            parts.append(spelled * kept(rates.char_dropout)[:, None].float())
        parts.append(batch.frozen.index_select(0, tokens) * kept(rates.vector_dropout)[:, None].float())
        return dropout(torch.cat(parts, dim=1), rates.input_dropout, self.training)
