"""MurmurHash64A with seed 1, and a search among such hashes.

spaCy keys its vectors by this hash, so ours need no second table of strings.
"""

from collections.abc import Sequence

import numpy as np

from ner_core.kernels.compiler import kernel

_MULTIPLIER = np.uint64(0xC6A4A7935BD1E995)
_SHIFT = np.uint64(47)
_SEED = np.uint64(1)
_GUESSES = 3


def hash_strings(strings: Sequence[str]) -> np.ndarray:
    """The hash of each string's UTF-8 bytes, as uint64 [strings]."""
    content = "".join([*strings, "\0"]).encode("utf-8", "surrogatepass")
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    hashes = np.empty(len(strings), np.uint64)
    _hash_runs(np.frombuffer(content, np.uint8), lengths, hashes)
    return hashes


@kernel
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


def search_hashes(keys: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """[hashes]: where each is among the ascending `keys`, or else a place beside where it would be."""
    places = np.zeros(len(hashes), np.int64)
    keys = keys.view()
    keys.flags.writeable = False  # as a mapped table is, so that both share a kernel
    _search(keys, hashes, places)
    return places


@kernel
def _search(keys: np.ndarray, hashes: np.ndarray, places: np.ndarray) -> None:
    """Hashes are spread evenly, so a few interpolations come close. Bisection misses the cache far more."""
    last = len(keys) - 1
    keys_per_unit = len(keys) / 2.0**64
    for _ in range(_GUESSES):  # the outer loop, so that the reads of many searches overlap
        for n in range(len(hashes)):
            gap = np.float64(hashes[n]) - np.float64(keys[places[n]])
            place = places[n] + np.int64(gap * keys_per_unit)
            places[n] = 0 if place < 0 else last if place > last else place
    for n in range(len(hashes)):
        while places[n] > 0 and keys[places[n] - 1] >= hashes[n]:
            places[n] -= 1
        while places[n] < last and keys[places[n]] < hashes[n]:
            places[n] += 1
