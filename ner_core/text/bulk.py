"""Steps on many strings at once. Given a built-in function, each loops in C, with no Python per string."""

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import compress

import numpy as np

from ner_core.base.arrays import concat_ranges


def passes(test: Callable[..., object], *columns: Iterable[object]) -> np.ndarray:
    """bool [strings]: whether `test` holds for each string, or for each row of several columns."""
    return np.fromiter(map(test, *columns), bool)


def are_equal(strings: Iterable[str], others: Iterable[str]) -> np.ndarray:
    """bool [strings]: whether each equals its counterpart."""
    return passes(operator.eq, strings, others)


def lengths_of(strings: Sequence[str] | Sequence[bytes]) -> np.ndarray:
    """int64 [strings]."""
    return np.fromiter(map(len, strings), np.int64, len(strings))


def take(strings: Sequence[str], index: np.ndarray) -> list[str]:
    """The strings at `index`."""
    return list(map(strings.__getitem__, index.tolist()))


def code_points(text: str) -> np.ndarray:
    """uint32 [characters]."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def spaced(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> str:
    """The ranges of the code points as one text, with a space after each. None ends at the very end."""
    sizes = ends - starts + 1
    joined = codes[concat_ranges(starts, sizes)]
    joined[sizes.cumsum() - 1] = ord(" ")
    return joined.tobytes().decode("utf-32-le", "surrogatepass")


def unspaced(text: str) -> list[str]:
    """The strings of a text that has a space after each."""
    strings = text.split(" ")
    strings.pop()
    return strings


def change_where(mask: np.ndarray, change: Callable[[str], str], strings: Sequence[str]) -> list[str]:
    """The strings, with `change` applied to those that `mask` [strings] selects."""
    if not np.count_nonzero(mask):
        return list(strings)
    changed = np.fromiter(strings, object, len(strings))
    changed[mask] = np.fromiter(map(change, compress(strings, mask.tolist())), object)
    return changed.tolist()
