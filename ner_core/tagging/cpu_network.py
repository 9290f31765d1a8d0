"""Tag scores on a CPU. All that depends only on a word's spelling comes from a table."""

import numpy as np

from ner_core.arrays import batches, bounds_of
from ner_core.kernels.steps import Inputs
from ner_core.model.model import Model
from ner_core.tagging.encoders import IdCnn, Linear, Lstm, Peephole, within
from ner_core.tagging.letters import CharCnn, CharLstm
from ner_core.tagging.table import ProjectionTable

_TABLE_BYTES = 256 << 20
_MOST_TABLE_ROWS = 1 << 16
# What goes through the encoder at once, so that a step stays in the cache.
_STEPPED_SENTENCES, _STEPPED_TOKENS = 48, 2048


class CpuNetwork:
    batch_tokens = 16384  # the more at once, the fewer look-ups of the common words

    def __init__(self, model: Model) -> None:
        self._features, config = model.features, model.config.network
        self._embeddings = within(model.weights, "representation")
        letters = within(self._embeddings, "letters")
        self._letters: CharCnn | CharLstm | None = None
        if config.char_encoder == "cnn":
            self._letters = CharCnn(letters, self._features.char_padding)
        elif config.char_encoder == "lstm":
            self._letters = CharLstm(letters)

        weights = within(model.weights, "encoder")
        self._encoder: IdCnn | Lstm | Peephole
        if config.encoder == "idcnn":
            self._encoder = IdCnn(weights, config)
        else:
            self._encoder = Lstm(weights) if config.encoder == "lstm" else Peephole(weights)
        self._hidden = Linear(**within(model.weights, "hidden")) if config.tanh_units else None
        self._scores = Linear(**within(model.weights, "scores"))

        projection = self._encoder.projection
        bigram_dim = config.bigram_dim * self._features.has_bigrams
        self._bigram_projection, self._word_projection = projection.split(bigram_dim)
        shape = self._encoder.parts, len(projection.bias) // self._encoder.parts
        capacity = max(2 * self.batch_tokens, min(_TABLE_BYTES // projection.bias.nbytes, _MOST_TABLE_ROWS))
        self._words = ProjectionTable(self._project_words, shape, capacity)
        self._bigrams = ProjectionTable(self._project_bigrams, shape, capacity) if bigram_dim else None

    def scores(
        self,
        forms: list[tuple[str, int]],
        form_index: np.ndarray,
        bigram_ids: np.ndarray,
        lengths: np.ndarray,
    ) -> np.ndarray:
        """[tokens, tags] for sentences that lie end to end."""
        inputs = Inputs.of(self._words.values, self._words.rows(forms)[form_index])
        if self._bigrams:
            distinct, index = np.unique(bigram_ids, return_inverse=True)
            rows = self._bigrams.rows(distinct.tolist())[index]
            inputs = inputs._replace(bigrams=self._bigrams.values, bigram_rows=rows)
        bounds, scores = bounds_of(lengths), []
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
