"""What the rest of a document says of each word, pooled from a first decoding of its sentences.

A token's *role* is its entity's label and its place in that entity, or else "outside". Its evidence is the
mean role of the other tokens of the same word, as in Krishnan and Manning 2006, but weighted by certainty.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from ner_core.arrays import concat_ranges, edge_distances
from ner_core.entities import SpanArrays
from ner_core.model.context import PLACES

_OUTSIDE_WEIGHT = 0.1  # a token in no entity may be a missed mention, so it says little
_SMOOTHING = 0.2  # added to the others' weight, so that a doubtful mention says less than a clear one
_MIN_SHARE = 0.25  # of a word's tokens in entities, below which it is a common word such as "the"
_CERTAIN = 0.9


class Evidence(NamedTuple):
    """The evidence for the tokens that have any."""

    tokens: np.ndarray  # [n], ascending
    shares: np.ndarray  # [n, roles]
    is_unsettled: np.ndarray  # [n]: the token is uncertain, or its label is not the one that others suggest


def name_ids(words: Sequence[str]) -> np.ndarray:
    """[words]: equal for spellings of one name, as "Bill" and "BILL" are and "bill" is not."""
    ids: dict[str, int] = defaultdict(count().__next__)
    return np.array([ids[word if word.islower() else word.upper()] for word in words], np.int64)


def roles_of(spans: SpanArrays) -> np.ndarray:
    """The role of each token of the spans, end to end: `4 * label + place`. "Outside" is the last role."""
    lengths = spans.ends - spans.starts
    is_first, is_last = (edge_distances(lengths) == 0).T
    places = np.where(is_last, 2 + is_first, 1 - is_first)  # B, I, E, S
    return np.repeat(spans.labels, lengths) * len(PLACES) + places


def mention_weights(probabilities: np.ndarray) -> np.ndarray:
    """The odds of each mention, capped and scaled to end at 1: 0.5 gives 0.02, and 0.98 about a half."""
    return 0.02 * probabilities / (1.02 - probabilities)


def pool_evidence(keys: np.ndarray, spans: SpanArrays, labels: int) -> Evidence:
    """Pool over the tokens that have equal `keys` [tokens]. The scores of `spans` are probabilities."""
    outside = labels * len(PLACES)
    if not len(spans.starts):
        return Evidence(spans.starts, np.zeros((0, outside + 1), np.float32), np.zeros(0, bool))
    lengths = spans.ends - spans.starts
    in_spans = concat_ranges(spans.starts, lengths)
    roles = np.full(len(keys), outside)
    roles[in_spans] = roles_of(spans)
    confidences = np.ones(len(keys), np.float32)
    confidences[in_spans] = np.repeat(spans.scores, lengths)

    # Only a word that is in some entity has anything to tell.
    names, entity_counts = np.unique(keys[in_spans], return_counts=True)
    name_index = np.searchsorted(names, keys).clip(max=len(names) - 1)
    tokens = np.flatnonzero(names[name_index] == keys)
    counts = np.bincount(name_index[tokens])
    name_index = name_index[tokens]
    roles = roles[tokens]
    weights = np.where(roles == outside, _OUTSIDE_WEIGHT, mention_weights(confidences[tokens]))
    totals = np.bincount(name_index * (outside + 1) + roles, weights, len(names) * (outside + 1))
    totals = totals.reshape(len(names), -1).astype(np.float32)

    is_recurring_name = (counts > 1) & (entity_counts >= _MIN_SHARE * counts)
    kept = np.flatnonzero(is_recurring_name[name_index])
    tokens, name_index, roles, weights = tokens[kept], name_index[kept], roles[kept], weights[kept]
    shares = totals[name_index]
    shares[np.arange(len(tokens)), roles] -= weights  # a token is no evidence for itself
    shares /= shares.sum(axis=1, keepdims=True) + _SMOOTHING
    is_contradicted = shares.argmax(axis=1) // len(PLACES) != roles // len(PLACES)
    return Evidence(tokens, shares, is_contradicted | (confidences[tokens] < _CERTAIN))
