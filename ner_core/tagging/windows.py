"""Text with no sentence break is tagged in overlapping windows, so memory stays bounded."""

from typing import NamedTuple

import numpy as np

from ner_core.arrays import concat_ranges

_MAX_UNSPLIT = 512
_STRIDE = 128
_MARGIN = 64  # context on each side, and so the longest entity that is sure to cross a seam whole


class Windows(NamedTuple):
    """Ranges of tokens to tag, each field [windows].

    A window reports only the entities that start in `own_starts:own_ends`; the rest of it is context. Those
    parts cover the text without overlap.
    """

    starts: np.ndarray
    lengths: np.ndarray
    own_starts: np.ndarray
    own_ends: np.ndarray


def split_into_windows(offsets: np.ndarray) -> Windows:
    """One window for each sentence in `offsets` [sentences + 1], or several for a very long one."""
    lengths = np.diff(offsets)
    if lengths.max() <= _MAX_UNSPLIT:
        return Windows(offsets[:-1], lengths, offsets[:-1], offsets[1:])
    counts = np.where(lengths > _MAX_UNSPLIT, -(-lengths // _STRIDE), 1)
    sentence_starts = np.repeat(offsets[:-1], counts)
    sentence_ends = np.repeat(offsets[1:], counts)
    own_starts = sentence_starts + _STRIDE * concat_ranges(np.zeros_like(counts), counts)
    own_ends = np.append(own_starts[1:], offsets[-1])
    starts = np.maximum(own_starts - _MARGIN, sentence_starts)
    ends = np.minimum(own_ends + _MARGIN, sentence_ends)
    return Windows(starts, ends - starts, own_starts, own_ends)
