"""Turns a network's tag scores ("emissions") into entities, each with its probability.

Viterbi finds each sentence's best tag path, and the entities are read off that path. An entity's score
is its marginal probability: the share of all legal paths that hold exactly that span and label.
"""

import numpy as np

from ner_core.arrays import concat_ranges, lengths_to_offsets
from ner_core.entities import SpanArrays
from ner_core.kernels.crf import STOP, emission_weights, forward_backward, viterbi
from ner_core.model.transitions import forbidden_transitions
from ner_core.schemes import Scheme


class Decoder:
    """A linear-chain CRF decoder for one tag set."""

    def __init__(self, tags: list[str], scheme: Scheme, transitions: np.ndarray | None) -> None:
        """`transitions` are a CRF's learned scores. A softmax has none: only the scheme constrains it."""
        forbidden = forbidden_transitions(tags, scheme).astype(np.float64)
        # [tags + 2, tags + 2], from row to column. The last two are the states STOP (-2) and START (-1).
        self._transitions = forbidden if transitions is None else forbidden + transitions
        self._exp_transitions = np.exp(self._transitions)
        self.labels = sorted({tag[2:] for tag in tags if tag != "O"})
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
        spans = SpanArrays(starts, ends, labels[starts], np.zeros(len(starts)))
        if with_scores and len(starts):
            return spans._replace(scores=self._span_probabilities(emissions, offsets, path, spans))
        return spans

    def marginals(self, emissions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """[tokens, tags]: the share of all legal paths that give each token each tag."""
        offsets = lengths_to_offsets(lengths)
        alpha, beta, _, _ = forward_backward(emission_weights(emissions), self._exp_transitions, offsets)
        return alpha * beta

    def _span_probabilities(
        self, emissions: np.ndarray, offsets: np.ndarray, path: np.ndarray, spans: SpanArrays
    ) -> np.ndarray:
        """[spans]: P(reach its first tag) * P(follow its other tags) * P(leave it, and finish the sentence).

        Forward-backward sums over everything before and after: `alpha[t, tag]` over the paths up to token t,
        and `beta[t, tag]` over those after it. Both were divided by `scales` at each token, to stay in
        range, so each step taken here is divided too. The product is then already normalised.
        """
        starts, ends, _, _ = spans
        weights = emission_weights(emissions)  # exp(emissions), up to a factor per token
        alpha, beta, scales, _ = forward_backward(weights, self._exp_transitions, offsets)

        # One factor per token of each span: alpha for its first, and a transition and emission for the rest.
        tokens = concat_ranges(starts, ends - starts)
        tags = path[tokens]
        factors = self._exp_transitions[path[tokens - 1], tags] * weights[tokens, tags] / scales[tokens]
        first_factors = lengths_to_offsets(ends - starts)[:-1]
        factors[first_factors] = alpha[starts, path[starts]]  # in place of what the line above gave them
        inside = np.multiply.reduceat(factors, first_factors)

        # The next tag may be any that does not continue the span. At a sentence's end there is none.
        last_tags = path[ends - 1]
        after = np.minimum(ends, len(path) - 1)
        exits = self._exp_transitions[last_tags, :STOP] * ~self._continues_entity  # [spans, tags]
        leaving = (exits * weights[after] * beta[after]).sum(axis=1) / scales[after]
        ends_sentence = offsets[np.searchsorted(offsets, ends)] == ends
        return inside * np.where(ends_sentence, beta[ends - 1, last_tags], leaving)
