"""A cache of projected inputs, so that a word is encoded once and not at every occurrence."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np

Key = TypeVar("Key")

_PROJECTED_AT_ONCE = 384  # more would not stay in the CPU's cache


class ProjectionCache(Generic[Key]):
    """Keeps the results of `project` as rows of `values` [capacity, *shape].

    When it is full, the least recently used half is evicted.
    """

    def __init__(
        self, project: Callable[[list[Key]], np.ndarray], shape: tuple[int, ...], capacity: int
    ) -> None:
        self.values = np.empty((capacity, *shape), np.float32)  # untouched pages cost no memory
        self._project = project
        self._rows: dict[Key, int] = {}
        self._free = list(reversed(range(capacity)))
        self._last_used = np.zeros(capacity, np.int64)
        self._clock = 0

    def rows(self, keys: Sequence[Key]) -> np.ndarray:
        """Each key's row in `values`, valid until the next call. Missing keys are projected first.

        The keys must be distinct, and fill at most half of the capacity.
        """
        get_row = self._rows.get
        rows = np.array([get_row(key, -1) for key in keys], np.int64)
        self._clock += 1
        self._last_used[rows[rows >= 0]] = self._clock
        absent = np.flatnonzero(rows < 0)
        for first in range(0, len(absent), _PROJECTED_AT_ONCE):
            missing = absent[first : first + _PROJECTED_AT_ONCE]
            new_keys = [keys[index] for index in missing.tolist()]
            projected = self._project(new_keys)
            if len(missing) > len(self._free):
                self._evict_older_half()
            new_rows = [self._free.pop() for _ in new_keys]
            rows[missing] = new_rows
            self.values[rows[missing]] = projected.reshape(-1, *self.values.shape[1:])
            self._last_used[rows[missing]] = self._clock
            self._rows.update(zip(new_keys, new_rows, strict=True))
        return rows

    def _evict_older_half(self) -> None:
        half = (len(self.values) + 1) // 2
        is_old = np.zeros(len(self.values), bool)
        is_old[np.argpartition(self._last_used, half)[:half]] = True
        self._rows = {key: row for key, row in self._rows.items() if not is_old[row]}
        self._free = sorted({*self._free, *np.flatnonzero(is_old).tolist()}, reverse=True)
