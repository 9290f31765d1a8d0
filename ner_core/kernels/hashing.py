"""MurmurHash64A with seed 1. spaCy keys its vectors by it, so ours need no second table of strings."""

from collections.abc import Sequence

import numpy as np

from ner_core.kernels.compiler import kernel

_MULTIPLIER = np.uint64(0xC6A4A7935BD1E995)
_SHIFT = np.uint64(47)
_SEED = np.uint64(1)


def hash_strings(strings: Sequence[str]) -> np.ndarray:
    """The hash of each string's UTF-8 bytes, as uint64 [strings]."""
    encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return _hash_runs(np.frombuffer(b"".join(encoded), np.uint8), lengths)


@kernel
def _hash_runs(content: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(lengths), np.uint64)
    end = 0
    for string in range(len(lengths)):
        start, end = end, end + lengths[string]
        state = _SEED ^ (np.uint64(end - start) * _MULTIPLIER)
        for position in range(start, end, 8):
            block = np.uint64(0)
            for byte in range(min(8, end - position)):
                block |= np.uint64(content[position + byte]) << np.uint64(8 * byte)
            if end - position >= 8:
                block *= _MULTIPLIER
                block = (block ^ (block >> _SHIFT)) * _MULTIPLIER
            state = (state ^ block) * _MULTIPLIER
        state = (state ^ (state >> _SHIFT)) * _MULTIPLIER
        hashes[string] = state ^ (state >> _SHIFT)
    return hashes
