"""The linear-chain CRF (Lafferty et al. 2001): Viterbi and forward-backward, over unpadded sentences.

`emissions` is [tokens, tags], and `offsets` [sentences + 1] says where each sentence starts. `transitions` is
[tags + 2, tags + 2], from row to column, with -inf where forbidden. Its last two indices are STOP and START.

Sums run over exponentiated scores in float64, rescaled at each token as in Rabiner 1989, so no logarithm is
needed per tag.
"""

import numpy as np

from ner_core.kernels.compiler import inner, kernel

START, STOP = -1, -2
# Any tag is at most three steps from the likeliest one, so with this floor no sum underflows to zero.
MAX_SCORE_GAP = 200.0


def emission_weights(emissions: np.ndarray) -> np.ndarray:
    """`exp(emissions)` [tokens, tags], divided by each token's largest value so that it cannot overflow."""
    gaps = (emissions - emissions.max(axis=1, keepdims=True)).astype(np.float64)
    return np.exp(np.maximum(gaps, -MAX_SCORE_GAP, out=gaps), out=gaps)


@inner
def _best_previous_tag(scores: np.ndarray, transitions: np.ndarray, tag: int) -> int:
    best = 0
    for source in range(1, len(scores)):
        if scores[source] + transitions[source, tag] > scores[best] + transitions[best, tag]:
            best = source
    return best


@inner
def _viterbi_step(previous: np.ndarray, transitions: np.ndarray, scores: np.ndarray) -> None:
    for source in range(len(previous)):
        for tag in range(len(scores)):
            scores[tag] = max(scores[tag], previous[source] + transitions[source, tag])


@kernel
def viterbi(emissions: np.ndarray, transitions: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The best tag path of each sentence, as tag ids [tokens].

    It keeps no back-pointers: the few on the best path are worked out again from the scores.
    """
    tags = emissions.shape[1]
    scores = np.full(emissions.shape, -np.inf)
    path = np.empty(len(emissions), np.int64)
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        for token in range(start, end):
            if token > start:
                _viterbi_step(scores[token - 1], transitions, scores[token])
            for tag in range(tags):
                incoming = scores[token, tag] if token > start else transitions[START, tag]
                scores[token, tag] = incoming + emissions[token, tag]
        next_tag = STOP
        for token in range(end - 1, start - 1, -1):
            next_tag = path[token] = _best_previous_tag(scores[token], transitions, next_tag)
    return path


@inner
def _forward(
    weights: np.ndarray, exp_transitions: np.ndarray, alpha: np.ndarray, scales: np.ndarray
) -> float:
    """Fill `alpha` (zeros at first) with rows that sum to 1. Returns the scale of the step to STOP."""
    length, tags = weights.shape
    for token in range(length):
        if token:
            for source in range(tags):
                share = alpha[token - 1, source]
                for tag in range(tags):
                    alpha[token, tag] += share * exp_transitions[source, tag]
        total = 0.0
        for tag in range(tags):
            incoming = alpha[token, tag] if token else exp_transitions[START, tag]
            alpha[token, tag] = incoming * weights[token, tag]
            total += alpha[token, tag]
        scales[token] = total
        for tag in range(tags):
            alpha[token, tag] /= total
    stop_scale = 0.0
    for tag in range(tags):
        stop_scale += alpha[length - 1, tag] * exp_transitions[tag, STOP]
    return stop_scale


@inner
def _backward(
    weights: np.ndarray, exp_transitions: np.ndarray, scales: np.ndarray, stop_scale: float, beta: np.ndarray
) -> None:
    """Fill `beta`, scaled so that `alpha * beta` is each tag's probability."""
    length, tags = weights.shape
    for tag in range(tags):
        beta[length - 1, tag] = exp_transitions[tag, STOP] / stop_scale
    for token in range(length - 1, 0, -1):
        for source in range(tags):
            total = 0.0
            for tag in range(tags):
                total += exp_transitions[source, tag] * weights[token, tag] * beta[token, tag]
            beta[token - 1, source] = total / scales[token]


@kernel
def forward_backward(
    weights: np.ndarray, exp_transitions: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Returns `alpha` and `beta` [tokens, tags], `scales` [tokens] and `stop_scales` [sentences].

    `weights` come from `emission_weights`. `alpha * beta` is each tag's marginal probability. The product of
    a sentence's scales and its stop scale is its partition function over `weights`.
    """
    alpha, beta = np.zeros(weights.shape), np.zeros(weights.shape)
    scales = np.zeros(len(weights))
    stop_scales = np.zeros(len(offsets) - 1)
    for sentence in range(len(stop_scales)):
        tokens = slice(offsets[sentence], offsets[sentence + 1])
        stop_scales[sentence] = _forward(weights[tokens], exp_transitions, alpha[tokens], scales[tokens])
        _backward(weights[tokens], exp_transitions, scales[tokens], stop_scales[sentence], beta[tokens])
    return alpha, beta, scales, stop_scales


def posteriors(
    emissions: np.ndarray, transitions: np.ndarray, offsets: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log partition function, summed over the sentences, and its two gradients.

    Those are the marginals [tokens, tags] and the expected count of each transition [tags + 2, tags + 2].
    """
    weights = emission_weights(emissions)
    exp_transitions = np.exp(transitions, dtype=np.float64)
    alpha, beta, scales, stop_scales = forward_backward(weights, exp_transitions, offsets)
    marginals = alpha * beta
    incoming = weights * beta / scales[:, None]
    incoming[offsets[:-1]] = 0
    counts = np.zeros_like(exp_transitions)
    counts[:STOP, :STOP] = exp_transitions[:STOP, :STOP] * (alpha[:-1].T @ incoming[1:])
    counts[START, :STOP] = marginals[offsets[:-1]].sum(axis=0)
    counts[:STOP, STOP] = marginals[offsets[1:] - 1].sum(axis=0)
    shift = emissions.max(axis=1).sum(dtype=np.float64)  # what `emission_weights` took away
    return np.log(scales).sum() + np.log(stop_scales).sum() + shift, marginals, counts
