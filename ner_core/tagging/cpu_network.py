"""Emissions (tag scores) on a CPU, without PyTorch."""

import numpy as np

from ner_core.arrays import batches, lengths_to_offsets
from ner_core.kernels.steps import ProjectedInputs
from ner_core.model.model import Model
from ner_core.tagging import encoders
from ner_core.tagging.char_encoders import CharCnnEncoder, CharLstmEncoder
from ner_core.tagging.encoders import PackedLinear, submodule_weights
from ner_core.tagging.projection_cache import ProjectionCache

Form = tuple[str, int]  # a word, as `Features.spell` gives it

_CACHE_BYTES = 256 << 20
_MAX_CACHE_ROWS = 1 << 16
# What goes through the encoder at once, so that a step stays in the CPU's cache.
_ENCODER_SENTENCES, _ENCODER_TOKENS = 48, 2048


class CpuNetwork:
    """Runs a model's network. All that depends only on a word's spelling is cached. Not thread-safe."""

    batch_tokens = 16384  # the more at once, the fewer look-ups of the common words

    def __init__(self, model: Model) -> None:
        self._features = model.features
        config = model.config.network
        self._embeddings = submodule_weights(model.weights, "representation")
        char_weights = submodule_weights(self._embeddings, "letters")
        self._char_encoder: CharCnnEncoder | CharLstmEncoder | None = None
        if config.char_encoder == "cnn":
            self._char_encoder = CharCnnEncoder(char_weights, self._features.char_padding)
        elif config.char_encoder == "lstm":
            self._char_encoder = CharLstmEncoder(char_weights)

        weights = submodule_weights(model.weights, "encoder")
        self._encoder: encoders.IdCnnEncoder | encoders.LstmEncoder | encoders.PeepholeEncoder
        if config.encoder == "idcnn":
            self._encoder = encoders.IdCnnEncoder(weights, config)
        elif config.encoder == "lstm":
            self._encoder = encoders.LstmEncoder(weights)
        else:
            self._encoder = encoders.PeepholeEncoder(weights)
        self._hidden = PackedLinear.load(model.weights, "hidden") if config.tanh_units else None
        self._scores = PackedLinear.load(model.weights, "scores")

        projection = self._encoder.projection
        bigram_dim = config.bigram_dim * self._features.has_bigrams
        self._bigram_projection, self._word_projection = projection.split(bigram_dim)
        shape = self._encoder.parts, len(projection.bias) // self._encoder.parts
        capacity = max(2 * self.batch_tokens, min(_CACHE_BYTES // projection.bias.nbytes, _MAX_CACHE_ROWS))
        self._word_cache = ProjectionCache(self._project_words, shape, capacity)
        self._bigram_cache = ProjectionCache(self._project_bigrams, shape, capacity) if bigram_dim else None

    def emissions(
        self, forms: list[Form], form_index: np.ndarray, bigram_ids: np.ndarray, lengths: np.ndarray
    ) -> np.ndarray:
        """Tag scores [tokens, tags] for sentences of `lengths` that lie end to end.

        `forms` are the distinct words, and `form_index` [tokens] points into them. `bigram_ids` is [tokens],
        or empty for a model without bigrams.
        """
        inputs = ProjectedInputs.of(self._word_cache.values, self._word_cache.rows(forms)[form_index])
        if self._bigram_cache:
            distinct, index = np.unique(bigram_ids, return_inverse=True)
            rows = self._bigram_cache.rows(distinct.tolist())[index]
            inputs = inputs._replace(bigrams=self._bigram_cache.values, bigram_rows=rows)
        offsets = lengths_to_offsets(lengths)
        scores = []
        for batch in batches(lengths, _ENCODER_TOKENS, _ENCODER_SENTENCES):
            batch_inputs = inputs.between(offsets[batch.start], offsets[batch.stop])
            states = self._encoder(batch_inputs, lengths[batch])
            if self._hidden:
                states = np.tanh(self._hidden(states))
            scores.append(self._scores(states))
        return np.concatenate(scores)

    def _project_bigrams(self, ids: list[int]) -> np.ndarray:
        return self._bigram_projection(self._embeddings["bigrams.weight"][ids])

    def _project_words(self, forms: list[Form]) -> np.ndarray:
        words = self._features.of_words(forms)
        parts = [self._embeddings["words.weight"][words.ids]]
        if "caps.weight" in self._embeddings:
            parts.append(self._embeddings["caps.weight"][words.caps])
        if self._char_encoder:
            parts.append(self._char_encoder(words))
        return self._word_projection(np.hstack([*parts, words.frozen]))
