"""Words as vocabulary ids, in the same way for every split and for tagging."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ner_core.base.schemes import Scheme
from ner_core.text import bulk
from ner_core.text.settings import TextSettings
from ner_core.text.spelling import DIGIT, plain
from ner_core.text.vocabulary import Kind, Vocabulary

LOWER, UPPER, TITLE, MIXED = range(4)


class EncodedWords(NamedTuple):
    """Many words as ids, in arrays."""

    ids: np.ndarray  # [words]
    caps: np.ndarray  # [words]
    chars: np.ndarray  # [characters], word after word
    char_counts: np.ndarray  # [words]


class WordFeaturiser:
    """Text settings and vocabularies, which together give each word its ids."""

    def __init__(self, text: TextSettings, scheme: Scheme, vocabularies: Mapping[Kind, Vocabulary]) -> None:
        self.text = text
        self.scheme = scheme
        self.vocabularies = vocabularies
        chars = vocabularies["chars"]
        self.known_chars = frozenset(chars.tokens)
        code_points = list(map(ord, chars.tokens))
        self._char_ids = np.full(max(code_points, default=0) + 2, chars.unknown)  # by code point
        self._char_ids[code_points] = np.arange(len(code_points))

    def respell(self, tokens: Sequence[str]) -> list[str]:
        """The tokens with plain forms for any typography (curly quotes, ligatures) that the corpus lacks."""
        if "".join(tokens).isascii():
            return list(tokens)
        is_odd = ~bulk.passes(str.isascii, tokens)
        is_odd[is_odd] = ~bulk.passes(self.known_chars.issuperset, compress(tokens, is_odd.tolist()))
        return bulk.change_where(is_odd, plain, tokens)

    def encode_words(self, spellings: Sequence[str], end_chars: int | None = None) -> EncodedWords:
        """Respelled words as ids. With `end_chars`, a long word keeps only so many characters at each end."""
        chars = _zero_all_digits(spellings) if self.text.zero_digits else spellings
        ids = self.vocabularies["words"].encode(map(str.lower, chars) if self.text.lower_case else chars)
        counts = bulk.lengths_of(chars)
        if end_chars and np.count_nonzero(is_long := counts > 2 * end_chars):
            chars = bulk.change_where(is_long, lambda word: word[:end_chars] + word[-end_chars:], chars)
            counts[is_long] = 2 * end_chars
        char_ids = self._char_ids.take(bulk.code_points("".join(chars)), mode="clip")
        return EncodedWords(np.array(ids, np.int64), capitalisations(spellings), char_ids, counts)


def capitalisations(tokens: Sequence[str]) -> np.ndarray:
    """[tokens]: each one's case, which is LOWER (also if it has no letters), UPPER, TITLE or MIXED."""
    return np.fromiter(map(_capitalisation, tokens), np.int64, len(tokens))


def _capitalisation(token: str) -> int:
    if token == token.lower():
        return LOWER
    if token == token.upper():
        return UPPER
    return MIXED if token[0] == token[0].lower() else TITLE


def _zero_all_digits(tokens: Sequence[str]) -> list[str]:
    """`zero_digits` of each token, with no Python call for each."""
    return [token if token.isalpha() else DIGIT.sub("0", token) for token in tokens]
