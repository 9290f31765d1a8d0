"""A cache of projected inputs, so that a word is encoded once and not at every occurrence."""

import secrets
from collections.abc import Callable
from typing import Any

import numpy as np

_NO_ROW = -1
_NO_KEY = np.uint64(2**64 - 1)
_HEAD_START = 24  # calls by which a key that came again outlasts one that came once, as most rare words do
# Random, so that no text can be written to crowd one slot. Results do not depend on it.
_MULTIPLIER = np.uint64(secrets.randbits(64) | 1)


class ProjectionCache:
    """Keeps a result for each key as a row of `values`: an array, or a tensor on any device.

    Keys are numbers in an open hash table of arrays. A `dict` would miss the CPU's cache several times for
    each. When `values` is full, the least recently used quarter is evicted.
    """

    def __init__(self, values: Any, at_once: int = 384) -> None:
        """Results are worked out `at_once`. By default they then stay in the CPU's cache."""
        self.values = values
        self._at_once = at_once
        self._free = np.arange(len(values))
        self._last_used = np.zeros(len(values), np.int64)
        self._clock = 0
        self._slot_bits = (4 * len(values) - 1).bit_length()
        self._slot_keys = np.full(1 << self._slot_bits, _NO_KEY)
        self._slot_rows = np.full(1 << self._slot_bits, _NO_ROW, np.int32)

    def rows(self, keys: np.ndarray, project: Callable[[np.ndarray], Any]) -> np.ndarray:
        """Each key's row, valid until the next call.

        The uint64 `keys` must be distinct, and no more than the rows. `project(index)` gives the results of
        those at `index`, and is asked only for the missing ones.
        """
        slots = self._take_slots(keys)
        rows = self._slot_rows[slots].astype(np.int64)
        self._clock += 1
        self._last_used[rows[rows != _NO_ROW]] = self._clock + _HEAD_START
        missing = (rows == _NO_ROW).nonzero()[0]
        if len(missing) > len(self._free):
            self._evict(len(missing))
            slots = self._take_slots(keys)

        rows[missing], self._free = self._free[: len(missing)], self._free[len(missing) :]
        for first in range(0, len(missing), self._at_once):
            some = missing[first : first + self._at_once]
            self.values[rows[some]] = project(some).reshape(-1, *self.values.shape[1:])
            self._slot_rows[slots[some]] = rows[some]
            self._last_used[rows[some]] = self._clock
        return rows

    def _take_slots(self, keys: np.ndarray) -> np.ndarray:
        """Each key's slot: the first from its hash on that holds it, or is empty and so becomes its own."""
        slots = (keys * _MULTIPLIER >> np.uint64(64 - self._slot_bits)).view(np.int64)
        seeking = (self._slot_keys[slots] != keys).nonzero()[0]
        while len(seeking):
            tried, sought = slots[seeking], keys[seeking]
            is_empty = self._slot_keys[tried] == _NO_KEY
            self._slot_keys[tried[is_empty]] = sought[is_empty]  # if several want one slot, one gets it
            seeking = seeking[self._slot_keys[tried] != sought]
            slots[seeking] = (slots[seeking] + 1) % len(self._slot_keys)
        return slots

    def _evict(self, needed: int) -> None:
        """Free the oldest quarter of the rows, or more if more are needed, but none that this call uses."""
        count = max(len(self.values) // 4, needed)
        is_free = np.zeros(len(self.values), bool)
        is_free[np.argpartition(self._last_used, count - 1)[:count]] = True
        is_free[self._last_used == self._clock + _HEAD_START] = False
        is_free[self._free] = True
        self._free = np.flatnonzero(is_free)

        is_kept = (self._slot_rows != _NO_ROW) & ~is_free[self._slot_rows]
        keys, rows = self._slot_keys[is_kept], self._slot_rows[is_kept]
        self._slot_keys.fill(_NO_KEY)
        self._slot_rows.fill(_NO_ROW)
        self._slot_rows[self._take_slots(keys)] = rows
