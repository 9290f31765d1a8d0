"""Turns a network's tag scores ("emissions") into entities, each with its probability.

Viterbi finds each sentence's best tag path, and the entities are read off that path. An entity's score
is its marginal probability: the share of all legal paths that hold exactly that span and label.
"""

import numpy as np

from ner_core.arrays import lengths_to_offsets
from ner_core.entities import SpanArrays
from ner_core.kernels.crf import forward_backward, span_probabilities
from ner_core.kernels.transitions import Transitions
from ner_core.kernels.viterbi import viterbi
from ner_core.model.transitions import forbidden_transitions
from ner_core.schemes import Scheme, labels_of


class Decoder:
    """A linear-chain CRF decoder for one tag set."""

    def __init__(self, tags: list[str], scheme: Scheme, transitions: np.ndarray | None) -> None:
        """`transitions` are a CRF's learned scores. A softmax has none: only the scheme constrains it."""
        forbidden = forbidden_transitions(tags, scheme).astype(np.float64)
        self._transitions = Transitions.of_scores(
            forbidden if transitions is None else forbidden + transitions
        )
        self._exp_transitions = self._transitions.exp()
        self.labels = labels_of(tags)
        # Each is [tags], indexed by tag id.
        self._label_of = np.array([-1 if tag == "O" else self.labels.index(tag[2:]) for tag in tags])
        self._begins_entity = np.array([tag[0] in "BS" for tag in tags])
        self._continues_entity = np.array([tag[0] in "IE" for tag in tags])

    def decode(self, emissions: np.ndarray, lengths: np.ndarray, with_scores: bool = True) -> SpanArrays:
        """The entities in `emissions` [tokens, tags], where sentences of `lengths` lie end to end."""
        offsets = lengths_to_offsets(lengths)
        path = viterbi(emissions, self._transitions, offsets)  # [tokens] of tag ids
        labels = self._label_of[path]
        next_continues = np.append(self._continues_entity[path[1:]], False)
        starts = np.flatnonzero(self._begins_entity[path])
        ends = np.flatnonzero((labels >= 0) & ~next_continues) + 1
        scores = np.zeros(len(starts))
        if with_scores and len(starts):
            scores = span_probabilities(emissions, self._exp_transitions, offsets, path, starts, ends)
        return SpanArrays(starts, ends, labels[starts], scores)

    def marginals(self, emissions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """[tokens, tags]: the share of all legal paths that give each token each tag."""
        offsets = lengths_to_offsets(lengths)
        _, alpha, beta, _ = forward_backward(emissions, self._exp_transitions, offsets)
        return alpha * beta
