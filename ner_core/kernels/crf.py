"""The linear-chain CRF over unpadded sentences: the best path, posteriors, and the probability of a span.

`transitions` is [tags + 2, tags + 2], from row to column, with -inf where forbidden. Sums run over
exponentiated scores ("weights") in float64, rescaled at each token, which needs no logarithm per tag.
"""

import numpy as np

from ner_core.kernels.compiler import inner, kernel

START, STOP = -1, -2
# Any tag is at most three steps from the likeliest one, so with this floor no sum underflows to zero.
WIDEST_GAP = 200.0


def emission_weights(emissions: np.ndarray) -> np.ndarray:
    """exp(score), relative to each token's best tag."""
    gaps = (emissions - emissions.max(axis=1, keepdims=True)).astype(np.float64)
    return np.exp(np.maximum(gaps, -WIDEST_GAP, out=gaps), out=gaps)


@inner
def _best_before(scores: np.ndarray, transitions: np.ndarray, tag: int) -> int:
    best = 0
    for before in range(1, len(scores)):
        if scores[before] + transitions[before, tag] > scores[best] + transitions[best, tag]:
            best = before
    return best


@inner
def _best_arrivals(before: np.ndarray, transitions: np.ndarray, arrivals: np.ndarray) -> None:
    for source in range(len(before)):
        for tag in range(len(arrivals)):
            arrivals[tag] = max(arrivals[tag], before[source] + transitions[source, tag])


@kernel
def viterbi(emissions: np.ndarray, transitions: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Viterbi. It keeps scores, not back-pointers: only those on the best path are ever needed."""
    tags = emissions.shape[1]
    scores = np.full(emissions.shape, -np.inf)
    path = np.empty(len(emissions), np.int64)
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        for token in range(first, end):
            if token > first:
                _best_arrivals(scores[token - 1], transitions, scores[token])
            for tag in range(tags):
                arrival = scores[token, tag] if token > first else transitions[START, tag]
                scores[token, tag] = arrival + emissions[token, tag]
        following = STOP
        for token in range(end - 1, first - 1, -1):
            following = path[token] = _best_before(scores[token], transitions, following)
    return path


@inner
def _forward(weights: np.ndarray, links: np.ndarray, alpha: np.ndarray, scales: np.ndarray) -> float:
    """Fill `alpha`, which starts as zeros, with rows that sum to 1. Returns the last factor of the total."""
    length, tags = weights.shape
    for token in range(length):
        if token:
            for source in range(tags):
                share = alpha[token - 1, source]
                for tag in range(tags):
                    alpha[token, tag] += share * links[source, tag]
        total = 0.0
        for tag in range(tags):
            alpha[token, tag] = (alpha[token, tag] if token else links[START, tag]) * weights[token, tag]
            total += alpha[token, tag]
        scales[token] = total
        for tag in range(tags):
            alpha[token, tag] /= total
    closing = 0.0
    for tag in range(tags):
        closing += alpha[length - 1, tag] * links[tag, STOP]
    return closing


@inner
def _backward(
    weights: np.ndarray, links: np.ndarray, scales: np.ndarray, closing: float, beta: np.ndarray
) -> None:
    """Fill `beta`, scaled so that `alpha * beta` is each tag's probability."""
    length, tags = weights.shape
    for tag in range(tags):
        beta[length - 1, tag] = links[tag, STOP] / closing
    for token in range(length - 1, 0, -1):
        for source in range(tags):
            total = 0.0
            for tag in range(tags):
                total += links[source, tag] * weights[token, tag] * beta[token, tag]
            beta[token - 1, source] = total / scales[token]


@kernel
def forward_backward(
    weights: np.ndarray, links: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Alpha, beta, and the factors of each sentence's total weight: one per token, and a closing one."""
    alpha, beta = np.zeros(weights.shape), np.zeros(weights.shape)
    scales, closings = np.zeros(len(weights)), np.zeros(len(bounds) - 1)
    for sentence in range(len(closings)):
        own = slice(bounds[sentence], bounds[sentence + 1])
        closings[sentence] = _forward(weights[own], links, alpha[own], scales[own])
        _backward(weights[own], links, scales[own], closings[sentence], beta[own])
    return alpha, beta, scales, closings


def posteriors(
    emissions: np.ndarray, transitions: np.ndarray, bounds: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The summed log-partition, and its gradients: each tag's probability and each transition's count."""
    weights, links = emission_weights(emissions), np.exp(transitions, dtype=np.float64)
    alpha, beta, scales, closings = forward_backward(weights, links, bounds)
    marginals = alpha * beta
    arrivals = weights * beta / scales[:, None]
    arrivals[bounds[:-1]] = 0
    counts = np.zeros_like(links)
    counts[:STOP, :STOP] = links[:STOP, :STOP] * (alpha[:-1].T @ arrivals[1:])
    counts[START, :STOP] = marginals[bounds[:-1]].sum(axis=0)
    counts[:STOP, STOP] = marginals[bounds[1:] - 1].sum(axis=0)
    total = np.log(scales).sum() + np.log(closings).sum() + emissions.max(axis=1).sum(dtype=np.float64)
    return total, marginals, counts
