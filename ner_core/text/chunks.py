"""The first step of tokenising: texts into chunks, which are the runs of characters between spaces.

For a model of characters, each character is a chunk. This is the definition, in NumPy, which Beam workers use
too. Tagging uses `kernels.chunks`, which gives the same in one compiled pass.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ner_core.base import arrow
from ner_core.base.arrays import IntSet, lengths_to_offsets
from ner_core.text.bulk import code_points, lengths_of, spaced

SPACES = [code for code in range(0x3001) if chr(code).isspace() or code < 0x20]
LINE_BREAKS = [0x0A, 0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029]  # CR LF is one

_SPACES, _LINE_BREAKS = IntSet(SPACES), IntSet(LINE_BREAKS)


class Chunks(NamedTuple):
    """The chunks of a batch of texts, end to end."""

    distinct: str  # in order of first appearance, each followed by a space
    chunk_index: np.ndarray  # [chunks]: which of those each is
    starts: np.ndarray  # [chunks] code points within the chunk's own text
    lines: np.ndarray  # [chunks] line breaks before it in its own text
    document_offsets: np.ndarray  # [texts + 1] into the chunks


def find_chunks(texts: Sequence[str], by_character: bool) -> Chunks:
    """The chunks of texts. They are joined into one block, which NumPy scans at once."""
    block = " ".join([*texts, ""])
    codes = code_points(block)
    is_visible = ~_SPACES.among(codes)
    if by_character:
        starts = np.flatnonzero(is_visible)
        ends = starts + 1
    else:
        starts, ends = np.flatnonzero(is_visible != np.append(False, is_visible[:-1])).reshape(-1, 2).T

    text_starts = lengths_to_offsets(lengths_of(texts) + 1)
    document_offsets = np.searchsorted(starts, text_starts)
    origins = np.repeat(text_starts[:-1], np.diff(document_offsets))
    breaks = np.flatnonzero(_LINE_BREAKS.among(codes))
    breaks = breaks[(codes[breaks] != 0x0A) | (codes[breaks - 1] != 0x0D)]
    lines = np.searchsorted(breaks, starts) - np.searchsorted(breaks, origins)
    return Chunks(*_dictionary_encode(codes, starts, ends), starts - origins, lines, document_offsets)


def _dictionary_encode(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[str, np.ndarray]:
    """The distinct slices of the code points, and which one each slice is."""
    if not len(starts):
        return "", starts
    byte_offsets = np.column_stack([starts, ends]).ravel() * codes.itemsize
    slices_and_gaps = pa.Array.from_buffers(
        pa.large_binary(), len(byte_offsets) - 1, [None, pa.py_buffer(byte_offsets), pa.py_buffer(codes)]
    )
    every_other = arrow.numbers(np.arange(0, len(byte_offsets), 2), np.int64)
    encoded = slices_and_gaps.take(every_other).dictionary_encode()
    index = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(starts)).astype(np.int64)
    example = np.empty(len(encoded.dictionary), np.int64)
    example[index] = np.arange(len(index))
    return spaced(codes, starts[example], ends[example]), index
