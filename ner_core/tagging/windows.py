"""Text with no sentence break is tagged in overlapping windows, so memory stays bounded."""

from typing import NamedTuple

import numpy as np

from ner_core.arrays import concat_ranges

LONGEST_WHOLE = 512
_STRIDE = 128
_MARGIN = 64  # context on each side, and so the longest entity that is sure to cross a seam whole


class Windows(NamedTuple):
    """Token ranges. A window reports the entities that start in its own part; those parts tile the text."""

    starts: np.ndarray
    lengths: np.ndarray
    own_starts: np.ndarray
    own_ends: np.ndarray


def split_into_windows(bounds: np.ndarray) -> Windows:
    lengths = np.diff(bounds)
    if lengths.max() <= LONGEST_WHOLE:
        return Windows(bounds[:-1], lengths, bounds[:-1], bounds[1:])
    counts = np.where(lengths > LONGEST_WHOLE, -(-lengths // _STRIDE), 1)
    first, end = np.repeat(bounds[:-1], counts), np.repeat(bounds[1:], counts)
    own_starts = first + _STRIDE * concat_ranges(np.zeros_like(counts), counts)
    own_ends = np.append(own_starts[1:], bounds[-1])
    starts = np.maximum(own_starts - _MARGIN, first)
    return Windows(starts, np.minimum(own_ends + _MARGIN, end) - starts, own_starts, own_ends)
