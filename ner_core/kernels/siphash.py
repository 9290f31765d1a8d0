"""SipHash-1-3 with a key of zeros (Aumasson and Bernstein 2012), for words that must not be read back.

MurmurHash and xxHash can be run backwards, to the last eight bytes of a word. `hashlib` is too slow here.
"""

from collections.abc import Sequence

import numpy as np

from ner_core.kernels.compiler import exact_kernel

_FINAL_ROUNDS = 3
_START = tuple(np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8").astype(np.uint64))


def one_way_hashes(strings: Sequence[str]) -> np.ndarray:
    """The hash of each string's UTF-8 bytes, as uint64 [strings]."""
    content = "".join([*strings, "\0"]).encode("utf-8", "surrogatepass")
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    hashes = np.empty(len(strings), np.uint64)
    _sip_runs(np.frombuffer(content, np.uint8), lengths, hashes)
    return hashes


@exact_kernel
def _sip_runs(content: np.ndarray, lengths: np.ndarray, hashes: np.ndarray) -> None:
    """`lengths` count characters, and `content` has one more at its end."""
    end = 0
    for string in range(lengths.shape[0]):
        position = end
        left = lengths[string]
        while left:
            end += 1
            left -= content[end] & 0xC0 != 0x80
        size = end - position
        last_block = size >> 3
        a, b, c, d = _START
        for number in range(last_block + 1 + _FINAL_ROUNDS):  # which are like rounds for blocks of zeros
            block = np.uint64((size & 0xFF) << 56 if number == last_block else 0)
            shift = 0
            while position < end and shift < 64:
                block |= np.uint64(content[position]) << shift
                position += 1
                shift += 8
            c ^= np.uint64(0xFF if number == last_block + 1 else 0)

            d ^= block
            a += b
            c += d
            b = (b << 13 | b >> 51) ^ a
            d = (d << 16 | d >> 48) ^ c
            a = (a << 32 | a >> 32) + d
            c += b
            b = (b << 17 | b >> 47) ^ c
            d = (d << 21 | d >> 43) ^ a
            c = c << 32 | c >> 32
            a ^= block
        hashes[string] = a ^ b ^ c ^ d
