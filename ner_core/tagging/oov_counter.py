"""Counts how much of a text a model's vocabularies lack."""

import numpy as np

from ner_core.corpus.featuriser import Featuriser
from ner_core.text import bulk
from ner_core.text.bulk_spelling import zero_all_digits
from ner_core.text.encoded import Sentences
from ner_core.text.profile import TextProfile


class OovCounter:
    """Called on sentences, returns their `TextProfile`: the counts of out-of-vocabulary (OOV) tokens."""

    def __init__(self, featuriser: Featuriser) -> None:
        self._featuriser = featuriser

    def __call__(self, sentences: Sentences) -> TextProfile:
        featuriser = self._featuriser
        chars = featuriser.respell(sentences.words)
        if featuriser.text.zero_digits:
            chars = zero_all_digits(chars)
        lowered = list(map(str.lower, chars))
        vocabulary = featuriser.vocabularies["words"].ids
        is_known = bulk.passes(vocabulary.__contains__, lowered if featuriser.text.lower_case else chars)
        has_known_chars = bulk.passes(featuriser.known_chars.issuperset, chars)
        has_capital = ~bulk.are_equal(chars, lowered)

        counts = np.bincount(sentences.word_index, minlength=len(chars))
        totals = (int(counts @ flags) for flags in (~is_known, ~has_known_chars, has_capital))
        return TextProfile(len(sentences.word_index), *totals)
