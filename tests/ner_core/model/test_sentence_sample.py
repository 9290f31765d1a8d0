import numpy as np
import pytest

from ner_core.model.sentence_sample import MAX_HASHES, look_up, smallest_hashes


def test_a_large_corpus_is_sampled_without_bias():
    hashes = np.random.default_rng(0).integers(2**64, size=330_000, dtype=np.uint64)
    trained, new = hashes[:300_000], hashes[300_000:]
    sample = smallest_hashes(smallest_hashes([part]) for part in np.split(trained, 3))
    assert len(sample) == MAX_HASHES
    assert look_up(sample, trained).all() and not look_up(sample, new).any()
    assert look_up(sample, np.append(trained[:10_000], new)).mean() == pytest.approx(0.25, abs=0.03)
    assert not len(look_up(sample[:0], trained))
