"""MurmurHash64A with seed 1. spaCy keys its vectors by it, so ours need no second table of strings."""

from collections.abc import Sequence

import numpy as np

from ner_core.kernels.compiler import exact_kernel
from ner_core.text.bulk import lengths_of

_MULTIPLIER = np.uint64(0xC6A4A7935BD1E995)
_SHIFT = np.uint64(47)
_SEED = np.uint64(1)


def hash_strings(strings: Sequence[str]) -> np.ndarray:
    """The hash of each string's UTF-8 bytes, as uint64 [strings]."""
    content = "".join([*strings, "\0"]).encode("utf-8", "surrogatepass")
    hashes = np.empty(len(strings), np.uint64)
    _hash_runs(np.frombuffer(content, np.uint8), lengths_of(strings), hashes)
    return hashes


@exact_kernel
def _hash_runs(content: np.ndarray, lengths: np.ndarray, hashes: np.ndarray) -> None:
    """`lengths` count characters, and `content` has one more at its end."""
    end = 0
    for string in range(len(lengths)):
        start = end
        left = lengths[string]
        while left:
            end += 1
            left -= content[end] & 0xC0 != 0x80
        state = _SEED ^ (np.uint64(end - start) * _MULTIPLIER)
        block = np.uint64(0)
        for byte in range(end - start):
            block |= np.uint64(content[start + byte]) << np.uint64(8 * (byte & 7))
            if byte & 7 == 7:
                block *= _MULTIPLIER
                block = (block ^ (block >> _SHIFT)) * _MULTIPLIER
                state = (state ^ block) * _MULTIPLIER
                block = np.uint64(0)
        if (end - start) & 7:
            state = (state ^ block) * _MULTIPLIER
        state = (state ^ (state >> _SHIFT)) * _MULTIPLIER
        hashes[string] = state ^ (state >> _SHIFT)
