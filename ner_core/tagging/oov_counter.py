"""Counts how much of a text a model's vocabularies lack."""

from functools import lru_cache

import numpy as np

from ner_core.corpus.featuriser import Featuriser
from ner_core.text.encoded import Sentences
from ner_core.text.profile import TextProfile

_REMEMBERED_WORDS = 1 << 16


class OovCounter:
    def __init__(self, featuriser: Featuriser) -> None:
        text, words = featuriser.text, featuriser.vocabularies["words"].ids
        characters = frozenset(featuriser.vocabularies["chars"].tokens)

        @lru_cache(_REMEMBERED_WORDS)
        def signs(token: str) -> bytes:
            """What the token adds to each count of a profile."""
            letters = text.chars(*featuriser.respell([token]))
            is_known, is_spelled = text.word(letters) in words, characters.issuperset(letters)
            return bytes([1, not is_known, not is_spelled, letters != letters.lower()])

        self._signs = signs

    def __call__(self, sentences: Sentences) -> TextProfile:
        signs = np.frombuffer(b"".join(map(self._signs, sentences.words)), np.uint8).reshape(-1, 4)
        return TextProfile(*(np.bincount(sentences.word_index, minlength=len(signs)) @ signs).tolist())
