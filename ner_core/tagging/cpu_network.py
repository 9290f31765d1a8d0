"""Tag scores on a CPU. All that depends only on a word's spelling comes from a table."""

import numpy as np

from ner_core.arrays import batches, lengths_to_offsets
from ner_core.kernels.steps import ProjectedInputs
from ner_core.model.model import Model
from ner_core.tagging.char_encoders import CharCnnEncoder, CharLstmEncoder
from ner_core.tagging.encoders import (
    IdCnnEncoder,
    LstmEncoder,
    PackedLinear,
    PeepholeEncoder,
    submodule_weights,
)
from ner_core.tagging.projection_cache import ProjectionCache

_TABLE_BYTES = 256 << 20
_MAX_TABLE_ROWS = 1 << 16
# What goes through the encoder at once, so that a step stays in the cache.
_STEPPED_SENTENCES, _STEPPED_TOKENS = 48, 2048


class CpuNetwork:
    batch_tokens = 16384  # the more at once, the fewer look-ups of the common words

    def __init__(self, model: Model) -> None:
        self._features, config = model.features, model.config.network
        self._embeddings = submodule_weights(model.weights, "representation")
        letters = submodule_weights(self._embeddings, "letters")
        self._letters: CharCnnEncoder | CharLstmEncoder | None = None
        if config.char_encoder == "cnn":
            self._letters = CharCnnEncoder(letters, self._features.char_padding)
        elif config.char_encoder == "lstm":
            self._letters = CharLstmEncoder(letters)

        weights = submodule_weights(model.weights, "encoder")
        self._encoder: IdCnnEncoder | LstmEncoder | PeepholeEncoder
        if config.encoder == "idcnn":
            self._encoder = IdCnnEncoder(weights, config)
        else:
            self._encoder = LstmEncoder(weights) if config.encoder == "lstm" else PeepholeEncoder(weights)
        self._hidden = (
            PackedLinear(**submodule_weights(model.weights, "hidden")) if config.tanh_units else None
        )
        self._scores = PackedLinear(**submodule_weights(model.weights, "scores"))

        projection = self._encoder.projection
        bigram_dim = config.bigram_dim * self._features.has_bigrams
        self._bigram_projection, self._word_projection = projection.split(bigram_dim)
        shape = self._encoder.parts, len(projection.bias) // self._encoder.parts
        capacity = max(2 * self.batch_tokens, min(_TABLE_BYTES // projection.bias.nbytes, _MAX_TABLE_ROWS))
        self._words = ProjectionCache(self._project_words, shape, capacity)
        self._bigrams = ProjectionCache(self._project_bigrams, shape, capacity) if bigram_dim else None

    def emissions(
        self,
        forms: list[tuple[str, int]],
        form_index: np.ndarray,
        bigram_ids: np.ndarray,
        lengths: np.ndarray,
    ) -> np.ndarray:
        """[tokens, tags] for sentences that lie end to end."""
        inputs = ProjectedInputs.of(self._words.values, self._words.rows(forms)[form_index])
        if self._bigrams:
            distinct, index = np.unique(bigram_ids, return_inverse=True)
            rows = self._bigrams.rows(distinct.tolist())[index]
            inputs = inputs._replace(bigrams=self._bigrams.values, bigram_rows=rows)
        bounds, scores = lengths_to_offsets(lengths), []
        for batch in batches(lengths, _STEPPED_TOKENS, _STEPPED_SENTENCES):
            states = self._encoder(inputs.between(bounds[batch.start], bounds[batch.stop]), lengths[batch])
            scores.append(self._scores(np.tanh(self._hidden(states)) if self._hidden else states))
        return np.concatenate(scores)

    def _project_bigrams(self, ids: list[int]) -> np.ndarray:
        return self._bigram_projection(self._embeddings["bigrams.weight"][ids])

    def _project_words(self, forms: list[tuple[str, int]]) -> np.ndarray:
        words = self._features.of_words(forms)
        parts = [self._embeddings["words.weight"][words.ids]]
        if "caps.weight" in self._embeddings:
            parts.append(self._embeddings["caps.weight"][words.caps])
        if self._letters:
            parts.append(self._letters(words))
        return self._word_projection(np.hstack([*parts, self._features.frozen(words)]))
