"""Pretrained word vectors, stored compactly.

A table holds no strings. A word is found by binary search for the hash of its spelling, which gives a row.
Rows are int8 with one scale each, a quarter of the size of float32. They are in the source's order, most
frequent word first, so a row number is also a frequency rank.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

import numpy as np
import safetensors.numpy

from ner_core.kernels.hashing import hash_strings, search_hashes
from ner_core.text import bulk

MISSING = -1  # the row of a word that has no vector

_TARGET_STD = 0.6  # of a vector's values: near that of the learned inputs beside them
_MAX_ACRONYM_LENGTH = 3


@dataclass(frozen=True)
class Vectors:
    """A table of word vectors. The field names are those of the tensors in its file."""

    keys: np.ndarray  # [keys] uint64: the hashes of the spellings, ascending
    key_rows: np.ndarray  # [keys] int32: the row of each key; several keys may share one
    rows: np.ndarray  # [rows, dim] int8
    scales: np.ndarray  # [rows]: a row times its scale is the source's vector
    mean: np.ndarray  # [dim]: of the source's vectors

    rank_features: ClassVar[int] = 3  # for a word's lower-case, capitalised and upper-case forms

    @property
    def dim(self) -> int:
        """The number of values in a vector."""
        return self.rows.shape[1]

    def to_bytes(self) -> bytes:
        """The content of its safetensors file."""
        return safetensors.numpy.save(vars(self))

    def look_up(self, spellings: Sequence[str], is_caseless: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each word's vector [words, dim], or zeros if it has none, and its rank features (see `find`)."""
        rows, ranks = self.find(spellings, is_caseless)
        return self.values(rows), ranks

    def find(self, spellings: Sequence[str], is_caseless: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each word's row [words], or MISSING, and its rank features [words, 3].

        A word takes the row of the first of these that has one: as written, capitalised, lower-cased.
        A long word in capitals is a headline's, so it is tried capitalised first. A word whose case says
        nothing (`is_caseless`) takes its most frequent form.

        A rank feature runs from 1 for the most frequent word to 0 for an absent one. The three tell a name
        from a common word: "London" is far more frequent than "london".
        """
        recased = (map(recase, spellings) for recase in (str.lower, str.capitalize, str.upper))
        hashes = hash_strings(list(chain(spellings, *recased)))
        key_index = search_hashes(self.keys, hashes)
        absent = len(self.rows)  # ranks after every real row
        candidates = np.where(self.keys[key_index] == hashes, self.key_rows[key_index], absent).reshape(4, -1)
        written, lower, capitalised, _ = candidates

        # From the last choice to the first: each line overrides those before it.
        is_headline = bulk.passes(str.isupper, spellings) & (bulk.lengths_of(spellings) > _MAX_ACRONYM_LENGTH)
        rows = np.where(capitalised != absent, capitalised, lower)
        rows = np.where(written != absent, written, rows)
        rows = np.where(is_headline & (capitalised != absent), capitalised, rows)
        rows = np.where(is_caseless, candidates.min(axis=0), rows)

        # On a log scale, stretched so that the rarest word in the table still scores above an absent one.
        ranks = candidates[1:].T
        rank_features = 1 - np.log1p(ranks, dtype=np.float32) / np.float32(np.log1p(2 * absent))
        return np.where(rows == absent, MISSING, rows), np.where(ranks == absent, 0, rank_features)

    def values(self, rows: np.ndarray) -> np.ndarray:
        """[words, dim] float32: the vectors of `rows`, centred and scaled. A MISSING word gets zeros."""
        values = self.rows.take(rows, axis=0).astype(np.float32)
        values *= self.scales[rows, None]
        values -= self.mean
        values[rows == MISSING] = 0
        return standardise(values)


def standardise(vectors: np.ndarray) -> np.ndarray:
    """The rows, all scaled to the same spread, so that any source suits the same training settings."""
    std = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) / vectors.shape[1])
    return vectors * (np.float32(_TARGET_STD) / np.maximum(std, 1e-12))[:, None]


def quantise(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows as int8, and the scale of each."""
    scales = np.maximum(np.abs(vectors).max(axis=1) / 127, 1e-30).astype(np.float32)
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def principal_components(vectors: np.ndarray, dim: int) -> np.ndarray:
    """The rows, centred and projected onto their `dim` directions of greatest variance."""
    centred = vectors - vectors.mean(axis=0)
    _, directions = np.linalg.eigh((centred.T @ centred).astype(np.float64))  # in ascending order
    return centred @ directions[:, ::-1][:, :dim].astype(np.float32)
