"""One pass over UTF-8 that splits it at spaces and numbers the distinct chunks. `text.chunks` defines it."""

import secrets
from typing import Any

import numpy as np

from ner_core.kernels.compiler import in_place_kernel, inner, step

VISIBLE, SPACE, LINE_BREAK = range(3)  # the kinds of character

_CR, _LF, _SPACE = 0x0D, 0x0A, 0x20
_USUAL_DISTINCT = 65_000  # chunks, whose table fits the CPU's second cache
_TABLE_IS_FULL = -1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# Random, so that no text can be written to collide. Results do not depend on it.
_SEED = np.uint64(secrets.randbits(64))


def scan_chunks(
    content: np.ndarray, offsets: np.ndarray, kinds: np.ndarray, by_character: bool
) -> tuple[bytes, np.ndarray, np.ndarray]:
    """Scan the valid UTF-8 texts that start at `offsets` [texts + 1]. `kinds` is indexed by code point.

    Returns the distinct chunks, each followed by a space; [3, chunks] with each chunk's number, its start
    and its line; and [texts + 1] offsets into the chunks.
    """
    most = len(content) if by_character else (len(content) + len(offsets)) // 2
    spellings = np.empty(len(content) + most, np.uint8)
    spelling_offsets = np.empty(most + 1, np.int64)
    spelling_offsets[0] = 0
    chunks = np.empty((3, most), np.int64)
    document_offsets = np.zeros(len(offsets), np.int64)
    outputs = spellings, spelling_offsets, chunks, document_offsets
    for room in (min(most, _USUAL_DISTINCT), most):
        slots = np.zeros(2 << room.bit_length(), np.uint32)  # an open hash table of chunk numbers, from 1
        size = _scan(content, offsets, kinds, by_character, _SEED, slots, *outputs)
        if size != _TABLE_IS_FULL:
            break
    return spellings[:size].tobytes(), chunks[:, : document_offsets[-1]], document_offsets


@inner
def _character(content: np.ndarray, position: int, kinds: np.ndarray) -> tuple[int, int]:
    """The kind and the bytes of the character at `position`."""
    code: Any = np.int64(content[position])
    size = 1
    if code >= 0xC0:
        size = 2 + (code >= 0xE0) + (code >= 0xF0)
        code &= 0x7F >> size
        for byte in range(1, size):
            code = code << 6 | content[position + byte] & 0x3F
    return kinds[code] if code < len(kinds) else VISIBLE, size


@in_place_kernel
def _scan(
    content: np.ndarray,
    offsets: np.ndarray,
    kinds: np.ndarray,
    by_character: bool,
    seed: np.uint64,
    slots: np.ndarray,
    spellings: np.ndarray,
    spelling_offsets: np.ndarray,
    chunks: np.ndarray,
    document_offsets: np.ndarray,
) -> int:
    count = distinct = 0
    for text in range(len(offsets) - 1):
        position = offsets[text]
        end = offsets[text + 1]
        characters = line = 0
        while position < end:
            kind, size = _character(content, position, kinds)
            if kind != VISIBLE:
                ends_pair = characters > 0 and content[position] == _LF and content[position - 1] == _CR
                line += kind == LINE_BREAK and not ends_pair
                position += size
                characters += 1
                continue

            chunks[1, count] = characters
            chunks[2, count] = line
            start = position
            key = seed
            while kind == VISIBLE:
                for _ in range(size):
                    key = (key ^ content[position]) * _MULTIPLIER
                    key ^= key >> np.uint64(32)
                    position += 1
                characters += 1
                if by_character or position == end:
                    break
                kind, size = _character(content, position, kinds)

            slot = _find_slot(content, start, position - start, key, slots, spellings, spelling_offsets)
            if not slots[slot]:
                if 2 * distinct >= len(slots):
                    return _TABLE_IS_FULL
                spelling = spelling_offsets[distinct]
                distinct += 1
                spelling_offsets[distinct] = _append(content, start, position - start, spellings, spelling)
                slots[slot] = distinct
            chunks[0, count] = slots[slot] - 1
            count += 1
        document_offsets[text + 1] = count
    return spelling_offsets[distinct]


@step
def _find_slot(
    content: np.ndarray,
    start: int,
    length: int,
    key: np.uint64,
    slots: np.ndarray,
    spellings: np.ndarray,
    spelling_offsets: np.ndarray,
) -> int:
    """The slot that holds the chunk at `start`, or else the empty one that it should take."""
    slot = int(np.int64(key)) & (len(slots) - 1)
    while slots[slot]:
        spelling = spelling_offsets[slots[slot] - 1]
        same = 0
        while same < length and spellings[spelling + same] == content[start + same]:
            same += 1
        if same == length and spellings[spelling + length] == _SPACE:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@step
def _append(content: np.ndarray, start: int, length: int, spellings: np.ndarray, end: int) -> int:
    """Copy the chunk at `start` and a space to the `end` of the spellings. Returns their new end."""
    for byte in range(length + 1):
        spellings[end + byte] = content[start + byte] if byte < length else _SPACE
    return end + length + 1
