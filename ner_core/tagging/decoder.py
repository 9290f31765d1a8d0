"""Tag scores into entities: the best legal path, and the probability of each span on it."""

from typing import NamedTuple

import numpy as np

from ner_core.arrays import bounds_of, ranges
from ner_core.kernels.crf import best_paths, emission_weights, forward_backward
from ner_core.model.transitions import forbidden_transitions
from ner_core.schemes import Scheme


class Found(NamedTuple):
    """Entities as columns."""

    starts: np.ndarray  # tokens
    ends: np.ndarray  # exclusive
    labels: np.ndarray  # into the decoder's labels
    scores: np.ndarray

    def take(self, chosen: np.ndarray) -> "Found":
        return Found(*(column[chosen] for column in self))


class Decoder:
    def __init__(self, tags: list[str], scheme: Scheme, transitions: np.ndarray | None) -> None:
        """With no `transitions`, as for a softmax, only the scheme's rules join a tag to the next."""
        forbidden = forbidden_transitions(tags, scheme).astype(np.float64)
        self._transitions = forbidden if transitions is None else forbidden + transitions
        self._links = np.exp(self._transitions)
        self.labels = sorted({tag[2:] for tag in tags if tag != "O"})
        self._label_of = np.array([-1 if tag == "O" else self.labels.index(tag[2:]) for tag in tags])
        self._opens = np.array([tag[0] in "BS" for tag in tags])
        self._continues = np.array([tag[0] in "IE" for tag in tags])

    def decode(self, emissions: np.ndarray, lengths: np.ndarray, is_scored: bool = True) -> Found:
        bounds = bounds_of(lengths)
        path = best_paths(emissions, self._transitions, bounds)
        starts = np.flatnonzero(self._opens[path])
        continues = np.append(self._continues[path], False)
        ends = np.flatnonzero((self._label_of[path] >= 0) & ~continues[1:]) + 1
        scores = np.zeros(len(starts))
        if is_scored and len(starts):
            scores = self._probabilities(emissions, bounds, path, starts, ends)
        return Found(starts, ends, self._label_of[path[starts]], scores)

    def _probabilities(
        self,
        emissions: np.ndarray,
        bounds: np.ndarray,
        path: np.ndarray,
        starts: np.ndarray,
        ends: np.ndarray,
    ) -> np.ndarray:
        """The share of all paths that hold each span: its tags, and then a tag that does not continue it."""
        weights = emission_weights(emissions)
        alpha, beta, scales, _ = forward_backward(weights, self._links, bounds)

        tokens = ranges(starts, ends - starts)
        factors = self._links[path[tokens - 1], path[tokens]] * weights[tokens, path[tokens]] / scales[tokens]
        firsts = bounds_of(ends - starts)[:-1]
        factors[firsts] = alpha[starts, path[starts]]

        last_tags, after = path[ends - 1], np.minimum(ends, len(path) - 1)
        exits = self._links[last_tags, :-2] * ~self._continues * weights[after] * beta[after]
        ends_sentence = bounds[np.searchsorted(bounds, ends)] == ends
        closing = np.where(ends_sentence, beta[ends - 1, last_tags], exits.sum(axis=1) / scales[after])
        return np.multiply.reduceat(factors, firsts) * closing
