"""Pretrained word vectors, stored compactly and shared between processes.

A table holds no strings. A word is found by binary search for the hash of its spelling, which gives a row.
Rows are int8 with one scale each, a quarter of the size of float32. They are in the source's order, most
frequent word first, so a row number is also a frequency rank.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import safetensors.numpy

from ner_core.kernels.hashing import hash_strings

MISSING = -1  # the row of a word that has no vector
RANK_FEATURES = 3  # for a word's lower-case, capitalised and upper-case forms

_TARGET_STD = 0.6  # every vector is scaled to this, so that any source suits the same training settings
_MAX_ACRONYM_LENGTH = 3
_DTYPES = {"U64": "<u8", "I32": "<i4", "I8": "i1", "F32": "<f4"}  # safetensors' names, and NumPy's


@dataclass(frozen=True)
class Vectors:
    """A table of word vectors. The field names are those of the tensors in its file."""

    keys: np.ndarray  # [keys] uint64: the hashes of the spellings, ascending
    key_rows: np.ndarray  # [keys] int32: the row of each key; several keys may share one
    rows: np.ndarray  # [rows, dim] int8
    scales: np.ndarray  # [rows]: a row times its scale is the source's vector
    mean: np.ndarray  # [dim]: of the source's vectors

    @property
    def dim(self) -> int:
        """The number of values in a vector."""
        return self.rows.shape[1]

    def to_bytes(self) -> bytes:
        """The content of its safetensors file."""
        return safetensors.numpy.save(vars(self))

    @classmethod
    def memory_map(cls, path: str) -> Self:
        """Open a table's file in place, so that processes share it. The safetensors library would copy it."""
        # The file is an 8-byte length, a JSON header of that length, and then the tensors.
        content = np.asarray(np.memmap(path, np.uint8, "r"))
        header_end = 8 + int(content[:8].view("<u8")[0])
        tensors = {}
        for name, entry in json.loads(content[8:header_end].tobytes()).items():
            start, end = entry["data_offsets"]
            values = content[header_end + start : header_end + end].view(_DTYPES[entry["dtype"]])
            tensors[name] = values.reshape(entry["shape"])
        return cls(**tensors)

    def find(self, spellings: Sequence[str], is_caseless: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each word's row [words], or MISSING, and its rank features [words, RANK_FEATURES].

        A word takes the row of the first of these that has one: as written, capitalised, lower-cased.
        A long word in capitals is a headline's, so it is tried capitalised first. A word whose case says
        nothing (`is_caseless`) takes its most frequent form.

        A rank feature runs from 1 for the most frequent word to 0 for an absent one. The three tell a name
        from a common word: "London" is far more frequent than "london".
        """
        forms = [form for word in spellings for form in (word, word.lower(), word.capitalize(), word.upper())]
        hashes = hash_strings(forms)
        key_index = np.searchsorted(self.keys, hashes).clip(max=len(self.keys) - 1)
        absent = len(self.rows)  # ranks after every real row
        candidates = np.where(self.keys[key_index] == hashes, self.key_rows[key_index], absent).reshape(-1, 4)
        written, lower, capitalised, _ = candidates.T

        # From the last choice to the first: each line overrides those before it.
        is_headline = np.array(
            [len(word) > _MAX_ACRONYM_LENGTH and word.isupper() for word in spellings], bool
        )
        rows = np.where(capitalised != absent, capitalised, lower)
        rows = np.where(written != absent, written, rows)
        rows = np.where(is_headline & (capitalised != absent), capitalised, rows)
        rows = np.where(is_caseless, candidates.min(axis=1), rows)

        ranks = candidates[:, 1:]
        rank_features = 1 - np.log1p(ranks, dtype=np.float32) / np.float32(np.log1p(2 * absent))
        return np.where(rows == absent, MISSING, rows), np.where(ranks == absent, 0, rank_features)

    def values(self, rows: np.ndarray) -> np.ndarray:
        """[words, dim] float32: the vectors of `rows`, centred and scaled. A MISSING word gets zeros."""
        centred = self.rows[rows] * self.scales[rows, None] - self.mean
        std = np.sqrt(np.einsum("ij,ij->i", centred, centred) / self.dim)
        gain = (rows != MISSING) * np.float32(_TARGET_STD) / np.maximum(std, 1e-12)
        return centred * gain[:, None]
