"""Counts how much of a text a model's vocabularies lack."""

from functools import lru_cache

import numpy as np

from ner_core.corpus.featuriser import Featuriser
from ner_core.text.encoded import Sentences
from ner_core.text.profile import TextProfile

_CACHED_WORDS = 1 << 16


class OovCounter:
    """Called on sentences, returns their `TextProfile`: the counts of out-of-vocabulary (OOV) tokens."""

    def __init__(self, featuriser: Featuriser) -> None:
        text = featuriser.text
        words = featuriser.vocabularies["words"].ids
        known_chars = frozenset(featuriser.vocabularies["chars"].tokens)

        @lru_cache(_CACHED_WORDS)
        def flags(token: str) -> bytes:
            """What the token adds to each count of a profile."""
            chars = text.chars(*featuriser.respell([token]))
            is_unknown = text.word(chars) not in words
            return bytes([1, is_unknown, not known_chars.issuperset(chars), chars != chars.lower()])

        self._flags = flags

    def __call__(self, sentences: Sentences) -> TextProfile:
        flags = np.frombuffer(b"".join(map(self._flags, sentences.words)), np.uint8).reshape(-1, 4)
        return TextProfile(*(np.bincount(sentences.word_index, minlength=len(flags)) @ flags).tolist())
