"""A model's record of the sentences that it was trained on, of bounded size.

It is a bottom-k sketch (Cohen and Kaplan 2007): the smallest hashes of all the sentences. So it gives an
exact answer for any sentence whose hash is as small, and those are a random sample of any other text.
"""

from collections.abc import Iterable

import numpy as np

MAX_HASHES = 1 << 15  # 256 kB


def smallest_hashes(hashes: Iterable[np.ndarray]) -> np.ndarray:
    """The sample of some sentences' hashes, sorted. Samples can be merged in the same way."""
    return np.unique(np.concatenate(list(hashes)))[:MAX_HASHES]


def look_up(sample: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Whether each sentence was trained on, leaving out those of which the sample cannot tell."""
    if not len(sample):
        return np.zeros(0, bool)
    is_whole = len(sample) < MAX_HASHES
    return np.isin(hashes if is_whole else hashes[hashes <= sample[-1]], sample)
