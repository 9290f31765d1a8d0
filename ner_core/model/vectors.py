"""Pretrained word vectors, stored compactly.

A table holds no strings. A word is found by a search for the hash of its spelling, which gives a row.
Rows are int8 with one scale each, a quarter of the size of float32. They are in the source's order, most
frequent word first, so a row number is also a frequency rank.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

import numpy as np
import safetensors.numpy

from ner_core.kernels.hashing import hash_strings
from ner_core.kernels.vectors import TARGET_STD, find_rows, read_rows
from ner_core.text import bulk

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

    def __post_init__(self) -> None:
        for array in vars(self).values():
            array.flags.writeable = False  # as a mapped table is, or the kernels would be compiled for both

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
        hashes = hash_strings(list(chain.from_iterable(zip(spellings, *recased, strict=True)))).reshape(-1, 4)
        is_headline = bulk.passes(str.isupper, spellings) & (bulk.lengths_of(spellings) > _MAX_ACRONYM_LENGTH)
        places = np.zeros(hashes.shape, np.int64)
        rows = np.empty(len(spellings), np.int64)
        ranks = np.empty((len(spellings), self.rank_features), np.float32)
        find_rows(
            self.keys, self.key_rows, len(self.rows), hashes, is_headline, is_caseless, places, rows, ranks
        )
        return rows, ranks

    def values(self, rows: np.ndarray) -> np.ndarray:
        """[words, dim] float32: the vectors of `rows`, centred and scaled. A MISSING word gets zeros."""
        values = np.zeros((len(rows), self.dim), np.float32)
        read_rows(self.rows, self.scales, self.mean, rows, values)
        return values


def standardise(vectors: np.ndarray) -> np.ndarray:
    """The rows, all scaled to the same spread, so that any source suits the same training settings."""
    std = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) / vectors.shape[1])
    return vectors * (TARGET_STD / np.maximum(std, 1e-12))[:, None]


def quantise(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows as int8, and the scale of each."""
    scales = np.maximum(np.abs(vectors).max(axis=1) / 127, 1e-30).astype(np.float32)
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def principal_components(vectors: np.ndarray, dim: int) -> np.ndarray:
    """The rows, centred and projected onto their `dim` directions of greatest variance."""
    centred = vectors - vectors.mean(axis=0)
    _, directions = np.linalg.eigh((centred.T @ centred).astype(np.float64))  # in ascending order
    return centred @ directions[:, ::-1][:, :dim].astype(np.float32)
