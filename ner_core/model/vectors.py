"""Pretrained word vectors: int8 rows, found by the hash of a spelling, mapped from one file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import safetensors.numpy

from ner_core.kernels.hashing import hash_strings

MISSING = -1
RANK_FEATURES = 3
_SPREAD = 0.6  # every row is scaled to this standard deviation, so that any source suits the same settings
_LONGEST_ACRONYM = 3


@dataclass(frozen=True)
class Vectors:
    keys: np.ndarray  # [keys] uint64, ascending
    key_rows: np.ndarray  # [keys] int32
    rows: np.ndarray  # [rows, dim] int8, commonest word first as in the source
    scales: np.ndarray  # [rows]
    mean: np.ndarray  # [dim]

    @property
    def dim(self) -> int:
        return self.rows.shape[1]

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def map(cls, path: str) -> Self:
        """Map the file, so that processes share it. The safetensors library would copy it."""
        content = np.asarray(np.memmap(path, np.uint8, "r"))
        start = 8 + int(content[:8].view("<u8")[0])
        types = {"U64": "<u8", "I32": "<i4", "I8": "i1", "F32": "<f4"}
        return cls(
            **{
                name: content[start:][slice(*at["data_offsets"])]
                .view(types[at["dtype"]])
                .reshape(at["shape"])
                for name, at in json.loads(content[8:start].tobytes()).items()
            }
        )

    def find(self, spellings: Sequence[str], is_caseless: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each word's row, and how common its lower, capitalised and upper forms are, from 0 to 1."""
        forms = [form for word in spellings for form in (word, word.lower(), word.capitalize(), word.upper())]
        hashes = hash_strings(forms)
        places = np.searchsorted(self.keys, hashes).clip(max=len(self.keys) - 1)
        absent = len(self.rows)
        found = np.where(self.keys[places] == hashes, self.key_rows[places], absent).reshape(-1, 4)
        written, lower, capitalised, _ = found.T

        is_shouted = np.array([len(word) > _LONGEST_ACRONYM and word.isupper() for word in spellings], bool)
        rows = lower
        for preferred, applies in [(capitalised, True), (written, True), (capitalised, is_shouted)]:
            rows = np.where(applies & (preferred != absent), preferred, rows)
        rows = np.where(is_caseless, found.min(axis=1), rows)

        commonness = 1 - np.log1p(found[:, 1:], dtype=np.float32) / np.float32(np.log1p(2 * absent))
        return np.where(rows == absent, MISSING, rows), np.where(found[:, 1:] == absent, 0, commonness)

    def values(self, rows: np.ndarray) -> np.ndarray:
        """[words, dim], centred and scaled; zeros for a missing word."""
        centred = self.rows[rows] * self.scales[rows, None] - self.mean
        spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / self.dim)
        centred *= ((rows != MISSING) * np.float32(_SPREAD) / np.maximum(spread, 1e-12))[:, None]
        return centred
