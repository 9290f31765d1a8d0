"""The best tag path of a linear-chain CRF (Viterbi 1967). It is exact: what it skips cannot win."""

import numpy as np

from ner_core.kernels.compiler import inner, kernel
from ner_core.kernels.steps import longest
from ner_core.kernels.transitions import START, STOP, Transitions


@inner
def _step(previous: np.ndarray, transitions: Transitions, opened: np.ndarray, scores: np.ndarray) -> None:
    """`scores[tag] = max(previous + transitions.full[:, tag])`. `opened` [opening] is scratch space."""
    _, closing, opening, between, _, continuing, within, cutoff = transitions
    best = -np.inf
    for row in range(len(closing)):
        best = max(best, previous[closing[row]])
    for column in range(len(opening)):
        opened[column] = -np.inf
    for row in range(len(closing)):
        score = previous[closing[row]]
        if score >= best - cutoff:
            for column in range(len(opening)):
                opened[column] = max(opened[column], score + between[row, column])
    for column in range(len(opening)):
        scores[opening[column]] = opened[column]
    for row in range(len(continuing)):
        one = previous[continuing[row, 1]] + within[row, 0]
        other = previous[continuing[row, 2]] + within[row, 1]
        scores[continuing[row, 0]] = max(one, other)


@inner
def _best_previous_tag(scores: np.ndarray, transitions: np.ndarray, tag: int) -> int:
    best_tag = 0
    best = -np.inf
    for source in range(len(scores)):
        score = scores[source] + transitions[source, tag]
        if score > best:
            best_tag = source
            best = score
    return best_tag


@kernel
def viterbi(emissions: np.ndarray, transitions: Transitions, offsets: np.ndarray) -> np.ndarray:
    """The tag ids [tokens], for `emissions` [tokens, tags] of sentences that start at `offsets`.

    It keeps no back-pointers: the few on the best path are worked out again from the scores.
    """
    tags = emissions.shape[1]
    scores = np.empty((longest(offsets), tags))
    opened = np.empty(len(transitions.opening))
    path = np.empty(len(emissions), np.int64)
    for sentence in range(len(offsets) - 1):
        start = offsets[sentence]
        length = offsets[sentence + 1] - start
        for tag in range(tags):
            scores[0, tag] = transitions.full[START, tag] + emissions[start, tag]
        for token in range(1, length):
            _step(scores[token - 1], transitions, opened, scores[token])
            for tag in range(tags):
                scores[token, tag] += emissions[start + token, tag]
        next_tag = STOP
        for token in range(length - 1, -1, -1):
            next_tag = path[start + token] = _best_previous_tag(scores[token], transitions.full, next_tag)
    return path
