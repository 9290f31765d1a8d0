"""The encoder's projected inputs, worked out once for each distinct word and kept."""

from collections.abc import Callable

import numpy as np

from ner_core.inference.runtime.char_encoders import CharCnnEncoder, CharLstmEncoder
from ner_core.inference.runtime.encoders import PackedLinear, submodule_weights
from ner_core.inference.runtime.forms import Forms
from ner_core.inference.runtime.projection_cache import ProjectionCache
from ner_core.kernels.matmul import aligned_zeros
from ner_core.kernels.steps import ProjectedInputs
from ner_core.model.features import Form
from ner_core.model.model import Model

Layer = Callable[[np.ndarray], np.ndarray]  # from [rows, inputs] to [rows, outputs]

BATCH_TOKENS = 16384  # the more at once, the fewer look-ups of the common words

# A ready model's row takes 2 KB, and one worker may hold three models. Unused rows cost no memory.
_MAX_CACHE_ROWS = {"word": 2 * BATCH_TOKENS, "char": BATCH_TOKENS}
_CACHE_BYTES = 256 << 20


class WordTable:
    """Runs all of a network that depends only on a word's spelling. Not thread-safe."""

    def __init__(
        self,
        model: Model,
        projection: PackedLinear,
        parts: int,
        make_layer: Callable[[np.ndarray, np.ndarray], Layer] = PackedLinear,
        dtype: type[np.number] = np.float32,
    ) -> None:
        """`projection` is the encoder's first layer, whose outputs come in `parts`.

        `make_layer(weight, bias)` gives what runs it, with results of `dtype`.
        """
        self._features = model.features
        config = model.config.network
        self._embeddings = submodule_weights(model.weights, "representation")
        char_weights = submodule_weights(self._embeddings, "letters")
        self._char_encoder: CharCnnEncoder | CharLstmEncoder | None = None
        if config.char_encoder == "cnn":
            self._char_encoder = CharCnnEncoder(char_weights, self._features.char_padding)
        elif config.char_encoder == "lstm":
            self._char_encoder = CharLstmEncoder(char_weights)

        bias = projection.bias
        row_bytes = len(bias) * np.dtype(dtype).itemsize
        rows = min(_CACHE_BYTES // row_bytes, _MAX_CACHE_ROWS[self._features.featuriser.text.unit])
        shape = max(BATCH_TOKENS, rows), parts, len(bias) // parts
        bigram_weight, word_weight = np.hsplit(
            projection.weight, [config.bigram_dim * self._features.has_bigrams]
        )
        self._word_layer = make_layer(word_weight, bias)
        self._word_cache = ProjectionCache(aligned_zeros(shape, dtype))
        self._bigram_cache = None
        if self._features.has_bigrams:
            self._bigram_layer = make_layer(bigram_weight, np.zeros_like(bias))
            self._bigram_cache = ProjectionCache(aligned_zeros(shape, dtype))

    def inputs(self, forms: Forms, form_index: np.ndarray, bigram_ids: np.ndarray) -> ProjectedInputs:
        """The inputs of a batch's tokens, which are valid until the next call. See `CpuNetwork.emissions`."""
        rows = self._word_cache.rows(forms.keys, lambda new: self._project_words(forms.spelled(new)))
        inputs = ProjectedInputs.of(self._word_cache.values, rows[form_index])
        if not self._bigram_cache:
            return inputs
        ids, index = np.unique(bigram_ids, return_inverse=True)
        rows = self._bigram_cache.rows(ids.astype(np.uint64), lambda new: self._project_bigrams(ids[new]))
        return inputs._replace(bigrams=self._bigram_cache.values, bigram_rows=rows[index])

    def _project_bigrams(self, ids: np.ndarray) -> np.ndarray:
        return self._bigram_layer(self._embeddings["bigrams.weight"][ids])

    def _project_words(self, forms: list[Form]) -> np.ndarray:
        words = self._features.of_words(forms)
        parts = [self._embeddings["words.weight"].take(words.ids, axis=0)]
        if "caps.weight" in self._embeddings:
            parts.append(self._embeddings["caps.weight"].take(words.caps, axis=0))
        if self._char_encoder:
            parts.append(self._char_encoder(words))
        return self._word_layer(np.concatenate([*parts, words.frozen], axis=1))
