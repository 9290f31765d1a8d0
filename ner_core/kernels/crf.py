"""Sums over the paths of a linear-chain CRF (Lafferty et al. 2001), for unpadded sentences.

`emissions` is [tokens, tags], and `offsets` [sentences + 1] says where each sentence starts. The kernels take
exponentiated transitions. Sums run in float64, rescaled at each token as in Rabiner 1989, so no logarithm is
needed per tag. Each token loses at most a share `tags * NEGLIGIBLE` of any sum, to the terms left out.
"""

import numpy as np

from ner_core.kernels.compiler import inner, kernel
from ner_core.kernels.steps import longest
from ner_core.kernels.transitions import START, STOP, Transitions

# Any tag is at most three steps from the likeliest one, so with this floor no sum underflows to zero.
MAX_SCORE_GAP = 200.0


@inner
def _exp(x: float) -> float:
    """`exp(x)` for x from -200 to 0, as `exp(x / 1024) ** 1024`. Unlike the library's, it vectorises."""
    x *= 1 / 1024
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(10):
        y *= y
    return y


@inner
def _exponentiate(emissions: np.ndarray, weights: np.ndarray) -> float:
    """`exp(emissions)`, divided by each token's largest so that none overflows. Returns the divisors' log."""
    shift = 0.0
    for token in range(len(emissions)):
        top = emissions[token, 0]
        for tag in range(1, emissions.shape[1]):
            top = max(top, emissions[token, tag])
        for tag in range(emissions.shape[1]):
            weights[token, tag] = _exp(max(np.float64(emissions[token, tag]) - top, -MAX_SCORE_GAP))
        shift += top
    return shift


@inner
def _product(
    values: np.ndarray, rows: np.ndarray, matrix: np.ndarray, cutoff: float, sums: np.ndarray
) -> None:
    """`sums = values[rows] @ matrix`, less the rows whose value is below `cutoff` times the largest."""
    top = 0.0
    for row in range(len(rows)):
        top = max(top, values[rows[row]])
    for column in range(matrix.shape[1]):
        sums[column] = 0
    for row in range(len(rows)):
        value = values[rows[row]]
        if value >= top * cutoff:
            for column in range(matrix.shape[1]):
                sums[column] += value * matrix[row, column]


@inner
def _forward(
    weights: np.ndarray, transitions: Transitions, scratch: np.ndarray, alpha: np.ndarray, scales: np.ndarray
) -> float:
    """Fill `alpha` with rows that sum to 1, and `scales` with their divisors. Returns that of STOP."""
    full, closing, opening, between, _, continuing, within, cutoff = transitions
    length, tags = weights.shape
    sums = scratch[0]
    for token in range(length):
        row = alpha[token]
        if token:
            previous = alpha[token - 1]
            _product(previous, closing, between, cutoff, sums)
            for k in range(len(opening)):
                row[opening[k]] = sums[k]
            for k in range(len(continuing)):
                one = previous[continuing[k, 1]] * within[k, 0]
                other = previous[continuing[k, 2]] * within[k, 1]
                row[continuing[k, 0]] = one + other
        else:
            for tag in range(tags):
                row[tag] = full[START, tag]
        total = 0.0
        for tag in range(tags):
            row[tag] *= weights[token, tag]
            total += row[tag]
        scales[token] = total
        for tag in range(tags):
            row[tag] /= total
    stop_scale = 0.0
    for tag in range(tags):
        stop_scale += alpha[length - 1, tag] * full[tag, STOP]
    return stop_scale


@inner
def _backward(
    weights: np.ndarray,
    transitions: Transitions,
    scratch: np.ndarray,
    scales: np.ndarray,
    stop_scale: float,
    beta: np.ndarray,
) -> None:
    """Fill `beta`, scaled so that `alpha * beta` is each tag's probability."""
    full, closing, opening, _, between_transposed, continuing, within, cutoff = transitions
    length, tags = weights.shape
    sums, onward = scratch[0], scratch[1]
    for tag in range(tags):
        beta[length - 1, tag] = full[tag, STOP] / stop_scale
    for token in range(length - 1, 0, -1):
        row = beta[token - 1]
        for tag in range(tags):
            onward[tag] = weights[token, tag] * beta[token, tag] / scales[token]
            row[tag] = 0
        _product(onward, opening, between_transposed, cutoff, sums)
        for k in range(len(closing)):
            row[closing[k]] = sums[k]
        for k in range(len(continuing)):
            row[continuing[k, 1]] += onward[continuing[k, 0]] * within[k, 0]
            row[continuing[k, 2]] += onward[continuing[k, 0]] * within[k, 1]


@kernel
def forward_backward(
    emissions: np.ndarray, transitions: Transitions, offsets: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The log partition function, summed over the sentences, and three arrays [tokens, tags].

    `alpha * beta` is each tag's probability. `alpha[t - 1, a] * transitions[a, b] * onward[t, b]` is that of
    the pair, so `onward` is 0 where a sentence starts.
    """
    alpha, beta, onward = np.empty(emissions.shape), np.empty(emissions.shape), np.empty(emissions.shape)
    scales = np.empty(len(emissions))
    scratch = np.empty((2, emissions.shape[1]))
    log_partition = _exponentiate(emissions, onward)
    for sentence in range(len(offsets) - 1):
        tokens = slice(offsets[sentence], offsets[sentence + 1])
        stop_scale = _forward(onward[tokens], transitions, scratch, alpha[tokens], scales[tokens])
        _backward(onward[tokens], transitions, scratch, scales[tokens], stop_scale, beta[tokens])
        log_partition += np.log(stop_scale)
        for token in range(offsets[sentence], offsets[sentence + 1]):
            log_partition += np.log(scales[token])
            factor = (token > offsets[sentence]) / scales[token]
            for tag in range(emissions.shape[1]):
                onward[token, tag] *= beta[token, tag] * factor
    return log_partition, alpha, beta, onward


def posteriors(
    emissions: np.ndarray, scores: np.ndarray, offsets: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log partition function for transition `scores`, summed over the sentences, and its two gradients.

    Those are the marginals [tokens, tags] and the expected count of each transition [tags + 2, tags + 2].
    """
    transitions = Transitions.of_scores(scores).exp()
    log_partition, alpha, beta, onward = forward_backward(emissions, transitions, offsets)
    marginals = alpha * beta
    counts = np.zeros_like(transitions.full)
    counts[:STOP, :STOP] = transitions.full[:STOP, :STOP] * (alpha[:-1].T @ onward[1:])
    counts[START, :STOP] = marginals[offsets[:-1]].sum(axis=0)
    counts[:STOP, STOP] = marginals[offsets[1:] - 1].sum(axis=0)
    return log_partition, marginals, counts


@kernel
def span_probabilities(
    emissions: np.ndarray,
    transitions: Transitions,
    offsets: np.ndarray,
    path: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    """[spans]: the share of all paths that hold each of these spans of `path`, which are in order.

    That is P(reach its first tag) * P(follow its other tags) * P(leave it, and finish the sentence). `alpha`
    and `beta` were divided by `scales` at each token, so each step taken here is too. Sentences with no span
    cost nothing.
    """
    shape = longest(offsets), emissions.shape[1]
    weights, alpha, beta = np.empty(shape), np.empty(shape), np.empty(shape)
    scales = np.empty(shape[0])
    scratch = np.empty((2, shape[1]))
    probabilities = np.empty(len(starts))
    sentence = origin = length = 0
    for span in range(len(starts)):
        if starts[span] >= origin + length:
            while offsets[sentence + 1] <= starts[span]:
                sentence += 1
            origin = offsets[sentence]
            length = offsets[sentence + 1] - origin
            _exponentiate(emissions[origin : origin + length], weights)
            stop_scale = _forward(weights[:length], transitions, scratch, alpha, scales)
            _backward(weights[:length], transitions, scratch, scales, stop_scale, beta)

        tags = path[origin:]
        first, end = starts[span] - origin, ends[span] - origin
        inside = alpha[first, tags[first]]
        for token in range(first + 1, end):
            inside *= (
                transitions.full[tags[token - 1], tags[token]] * weights[token, tags[token]] / scales[token]
            )
        leaving = beta[end - 1, tags[end - 1]]
        if end < length:  # in IOB2 that would count the paths that go on with the span too
            leaving = 0.0
            for tag in transitions.opening:
                leaving += (
                    transitions.full[tags[end - 1], tag] * weights[end, tag] * beta[end, tag] / scales[end]
                )
        probabilities[span] = inside * leaving
    return probabilities
