"""The character encoders of `networks`. What depends on one character alone is worked out in advance."""

import numpy as np

from ner_core.arrays import bounds_of
from ner_core.kernels.convolutions import pooled_letters
from ner_core.kernels.steps import Inputs
from ner_core.model.features import WordFeatures
from ner_core.tagging.encoders import Lstm, Weights, within


class CharCnn:
    def __init__(self, weights: Weights, padding: int) -> None:
        taps = np.hsplit(weights["convolution.weight"], 3)
        self._taps = np.stack([weights["embedding.weight"] @ tap.T for tap in taps], axis=1)
        self._taps[:, 1] += weights["convolution.bias"]
        self._padding = padding

    def __call__(self, words: WordFeatures) -> np.ndarray:
        return pooled_letters(self._taps, words.chars, words.char_counts, self._padding)


class CharLstm:
    def __init__(self, weights: Weights) -> None:
        self._lstm, embedding = Lstm(within(weights, "encoder")), weights["embedding.weight"]
        self._projected = self._lstm.projection(embedding).reshape(len(embedding), 2, -1)

    def __call__(self, words: WordFeatures) -> np.ndarray:
        bounds = bounds_of(words.char_counts)
        forwards, backwards = np.hsplit(
            self._lstm(Inputs.of(self._projected, words.chars), words.char_counts), 2
        )
        return np.hstack([forwards[bounds[1:] - 1], backwards[bounds[:-1]]])
