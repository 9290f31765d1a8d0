"""A model's inputs, worked out once for each distinct word. Training and tagging both use this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ner_core.arrays import concat_ranges
from ner_core.corpus.featuriser import Featuriser
from ner_core.corpus.vocabulary import PAD
from ner_core.model.config import NetworkConfig
from ner_core.model.vectors import RANK_FEATURES, Vectors
from ner_core.text.encoded import Sentences
from ner_core.text.spelling import capitalisation

CASELESS = 4  # the capitalisation of every word of a sentence that is all in one case
_END_LETTERS = 16  # of a longer word, only so many from each end are spelled out
_RANK_GAIN = 3.0  # brings the few rank features up to the scale of their neighbours


@dataclass
class WordFeatures:
    ids: np.ndarray  # [words]
    caps: np.ndarray  # [words]
    chars: np.ndarray  # [letters], word after word
    char_counts: np.ndarray  # [words]
    vector_rows: np.ndarray  # [words]
    ranks: np.ndarray  # [words, RANK_FEATURES]

    def take(self, words: np.ndarray) -> Self:
        counts = self.char_counts[words]
        chars = self.chars[concat_ranges(np.cumsum(self.char_counts)[words] - counts, counts)]
        return type(self)(
            self.ids[words], self.caps[words], chars, counts, self.vector_rows[words], self.ranks[words]
        )


class Features:
    """A *form* is a word of some `Sentences` in its own case or without: `2 * word + is_caseless`."""

    def __init__(self, featuriser: Featuriser, config: NetworkConfig, vectors: Vectors | None) -> None:
        self.featuriser, self.vectors = featuriser, vectors
        by_character = featuriser.text.unit == "char"
        self.has_bigrams = by_character and config.bigram_dim > 0
        self.has_caseless_mode = config.caseless and not by_character
        self._has_ranks = config.vector_ranks
        self.frozen_dim = vectors.dim + RANK_FEATURES * self._has_ranks if vectors else 0

        characters = featuriser.vocabularies["chars"]
        self.char_padding = characters.special_ids[PAD]
        codes = list(map(ord, characters.tokens))
        self._char_ids = np.full(max(codes, default=0) + 2, characters.unknown)
        self._char_ids[codes] = np.arange(len(codes))

    def forms(self, sentences: Sentences, hide_case: np.ndarray | bool = False) -> np.ndarray:
        """Each token's form. Training also hides the case of some sentences that have one."""
        if not self.has_caseless_mode:
            return 2 * sentences.word_index
        cases = np.array([(word != word.upper()) + 2 * (word != word.lower()) for word in sentences.words])
        shown = np.bitwise_or.reduceat(cases[sentences.word_index], sentences.offsets[:-1])
        is_caseless = (shown != 3) | hide_case
        return 2 * sentences.word_index + np.repeat(is_caseless, sentences.lengths)

    @staticmethod
    def spell(sentences: Sentences, forms: np.ndarray) -> list[tuple[str, int]]:
        words = sentences.words
        return [(words[form >> 1], form & 1) for form in forms.tolist()]

    def of_words(self, forms: Sequence[tuple[str, int]]) -> WordFeatures:
        is_caseless = np.array([caseless for _, caseless in forms], bool)
        spellings = self.featuriser.respell([word.lower() if caseless else word for word, caseless in forms])
        letters = [
            word if len(word) <= 2 * _END_LETTERS else word[:_END_LETTERS] + word[-_END_LETTERS:]
            for word in map(self.featuriser.text.chars, spellings)
        ]
        codes = np.frombuffer("".join(letters).encode("utf-32-le", "surrogatepass"), np.uint32)
        if self.vectors:
            vector_rows, ranks = self.vectors.find(spellings, is_caseless)
        else:
            vector_rows, ranks = np.zeros(len(forms), np.int64), np.zeros((len(forms), 0), np.float32)
        return WordFeatures(
            ids=np.array(self.featuriser.word_ids(spellings)),
            caps=np.where(is_caseless, CASELESS, list(map(capitalisation, spellings))),
            chars=self._char_ids.take(codes, mode="clip"),
            char_counts=np.fromiter(map(len, letters), np.int64, len(letters)),
            vector_rows=vector_rows,
            ranks=ranks,
        )

    def frozen(self, words: WordFeatures) -> np.ndarray:
        """[words, frozen_dim]: the part of the representation that is not learned."""
        if not self.vectors:
            return np.zeros((len(words.ids), 0), np.float32)
        values = self.vectors.values(words.vector_rows)
        return np.hstack([values, _RANK_GAIN * words.ranks]) if self._has_ranks else values

    def char_windows(self, words: WordFeatures) -> np.ndarray:
        """[letters, 3]: each letter between its neighbours, with padding beyond the ends of its word."""
        windows = words.chars.take(np.arange(len(words.chars))[:, None] + np.arange(-1, 2), mode="clip")
        ends = np.cumsum(words.char_counts)
        windows[ends - words.char_counts, 0] = windows[ends - 1, 2] = self.char_padding
        return windows

    def bigram_ids(self, sentences: Sentences) -> np.ndarray:
        """The id of each token's bigram, or an empty array for a model without them."""
        if not self.has_bigrams:
            return sentences.word_index[:0]
        words = [*map(self.featuriser.text.word, self.featuriser.respell(sentences.words)), ""]
        following = np.roll(sentences.word_index, -1)
        following[sentences.offsets[1:] - 1] = len(words) - 1
        pairs, pair_index = np.unique(sentences.word_index * len(words) + following, return_inverse=True)
        firsts, seconds = (half.tolist() for half in np.divmod(pairs, len(words)))
        spelled = [words[first] + words[second] for first, second in zip(firsts, seconds, strict=True)]
        return np.array(self.featuriser.vocabularies["bigrams"].encode(spelled))[pair_index]
