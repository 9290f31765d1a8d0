"""The character encoders of `networks`. What depends on one character alone is worked out in advance."""

import numpy as np

from ner_core.arrays import lengths_to_offsets
from ner_core.kernels.convolutions import pooled_letters
from ner_core.kernels.steps import ProjectedInputs
from ner_core.model.features import WordFeatures
from ner_core.tagging.encoders import LstmEncoder, Weights, submodule_weights


class CharCnnEncoder:
    def __init__(self, weights: Weights, padding: int) -> None:
        taps = np.hsplit(weights["convolution.weight"], 3)
        self._taps = np.stack([weights["embedding.weight"] @ tap.T for tap in taps], axis=1)
        self._taps[:, 1] += weights["convolution.bias"]
        self._padding = padding

    def __call__(self, words: WordFeatures) -> np.ndarray:
        return pooled_letters(self._taps, words.chars, words.char_counts, self._padding)


class CharLstmEncoder:
    def __init__(self, weights: Weights) -> None:
        self._lstm, embedding = (
            LstmEncoder(submodule_weights(weights, "encoder")),
            weights["embedding.weight"],
        )
        self._projected = self._lstm.projection(embedding).reshape(len(embedding), 2, -1)

    def __call__(self, words: WordFeatures) -> np.ndarray:
        bounds = lengths_to_offsets(words.char_counts)
        forwards, backwards = np.hsplit(
            self._lstm(ProjectedInputs.of(self._projected, words.chars), words.char_counts), 2
        )
        return np.hstack([forwards[bounds[1:] - 1], backwards[bounds[:-1]]])
