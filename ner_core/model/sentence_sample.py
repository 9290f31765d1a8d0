"""A model's record of the sentences that it was trained on, of bounded size.

It is a bottom-k sketch (Cohen and Kaplan 2007): the smallest hashes of all the sentences. So it gives an
exact answer for any sentence whose hash is as small, and those are a random sample of any other text.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ner_core.model.model import mention_hashes

MAX_HASHES = 1 << 15  # 256 kB

# Short sentences and a little boilerplate recur between any two samples of one source.
_MIN_TOKENS = 5
_MIN_SHARE_TRAINED_ON = 0.1


def smallest_hashes(hashes: Iterable[np.ndarray]) -> np.ndarray:
    """The sample of some sentences' hashes, sorted. Samples can be merged in the same way."""
    return np.unique(np.concatenate(list(hashes)))[:MAX_HASHES]


def look_up(sample: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Whether each sentence was trained on, leaving out those of which the sample cannot tell."""
    if not len(sample):
        return np.zeros(0, bool)
    is_whole = len(sample) < MAX_HASHES
    return np.isin(hashes if is_whole else hashes[hashes <= sample[-1]], sample)


def describe_overlap(sample: np.ndarray, sentences: Sequence[Sequence[str]]) -> str | None:
    """How many of a text's sentences were trained on, in words. None if too few were to matter."""
    long_enough = [tokens for tokens in sentences if len(tokens) >= _MIN_TOKENS]
    is_trained_on = look_up(sample, mention_hashes(long_enough or sentences))
    if not is_trained_on.any() or is_trained_on.mean() < _MIN_SHARE_TRAINED_ON:
        return None
    checked = f"{is_trained_on.sum():,} of {len(is_trained_on):,} checked"
    return f"{is_trained_on.mean():.0%} of its sentences ({checked})"
