"""Which tag may follow which, as a matrix that any output layer adds to its own scores."""

from collections.abc import Sequence

import numpy as np

from ner_core.schemes import Scheme, may_follow


def forbidden_transitions(tags: Sequence[str], scheme: Scheme) -> np.ndarray:
    """[tags + 2, tags + 2] of 0 or -inf, from row to column. `<STOP>` is -2 and `<START>` is -1."""
    with_edges = [*tags, "O", "O"]
    allowed = np.array([[may_follow(before, tag, scheme) for tag in with_edges] for before in with_edges])
    allowed[-2, :] = allowed[:, -1] = False
    return np.where(allowed, 0, -np.inf).astype(np.float32)
