"""Sums over the paths of a linear-chain CRF (Lafferty et al. 2001), for unpadded sentences.

`emissions` is float32 [tokens, tags]. Sums run in float64, rescaled at each token as in Rabiner 1989, so no
logarithm is needed per tag.

At each token, a sum loses at most a share `2 * labels * NEGLIGIBLE` to the terms left out. A probability is a
ratio of sums that meet at one token, so that bounds the error of its odds too, however near to 1 it is.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ner_core.kernels.compiler import exact_kernel, step
from ner_core.kernels.matmul import aligned_zeros
from ner_core.kernels.simd.float64x4 import (
    LANES,
    exp,
    gather,
    lanes_reaching,
    largest,
    load,
    maximum,
    prefetch,
    spread,
    store,
    total,
)
from ner_core.kernels.transitions import (
    BACKWARDS,
    BEGIN_TO_END,
    BEGIN_TO_INSIDE,
    FORWARDS,
    INSIDE_TO_END,
    INSIDE_TO_INSIDE,
    LEAST,
    MOST,
    Transitions,
)

NEGLIGIBLE = 1e-5  # a term is left out of a sum only if it is below this share of it
# Any tag is at most three steps from the likeliest one, so with this floor no sum underflows to zero.
MAX_SCORE_GAP = 200.0
WEIGHTS = 2  # the layer of `sums` after the two directions

_ROWS_AHEAD = 8  # of emissions, which are read out of order
_NO_SPANS = np.zeros((3, 0), np.int64)


def span_probabilities(
    emissions: np.ndarray, exp_transitions: Transitions, lengths: np.ndarray, spans: np.ndarray
) -> np.ndarray:
    """[spans]: the share of all paths that hold each of the `spans` [3, spans] that `viterbi` gave."""
    buffers = _buffers(lengths.max(initial=0), len(exp_transitions.tags))
    probabilities = np.empty(spans.shape[1])
    _forward_backward(emissions, lengths, *exp_transitions, *buffers, spans, probabilities, False)
    return probabilities


def path_sums(
    emissions: np.ndarray, exp_transitions: Transitions, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`sums` [3, tokens, states], whose three layers multiply to a state's share of paths, and `scales`.

    For each direction, a layer has the weight of all paths from the sentence's edge into a state. The third
    has the state's own weight: `exp(emission)`, over the token's largest. `scales` [directions, tokens] is
    the divisor of the step from each token, or 1 at the edge.
    """
    sums, scales, masses = _buffers(len(emissions), len(exp_transitions.tags))
    scales[:] = 1
    _forward_backward(
        emissions, lengths, *exp_transitions, sums, scales, masses, _NO_SPANS, np.empty(0), True
    )
    return sums, scales


def _buffers(tokens: int, states: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sums, masses = aligned_zeros((3, tokens, states), np.float64), aligned_zeros((states,), np.float64)
    return sums, np.empty((2, tokens)), masses


@exact_kernel
def _forward_backward(
    emissions: np.ndarray,
    lengths: np.ndarray,
    tags: np.ndarray,
    between: np.ndarray,
    within: np.ndarray,
    leads: np.ndarray,
    sums: np.ndarray,
    scales: np.ndarray,
    masses: np.ndarray,  # [states]: one token's sums, times its weights
    spans: np.ndarray,
    probabilities: np.ndarray,
    keeps_sums: bool,
) -> None:
    """Unless it `keeps_sums`, it sums only as far as the spans need, and a sentence overwrites the last."""
    types = within.shape[2]
    sentence_end = end_span = 0
    for sentence in range(lengths.shape[0]):
        origin, first_span = sentence_end, end_span
        sentence_end += lengths[sentence]
        while end_span < spans.shape[1] and spans[0, end_span] < sentence_end:
            end_span += 1
        if keeps_sums and sentence_end > origin:
            shift, first, last = 0, origin, sentence_end - 1
        elif end_span > first_span:
            shift, first, last = origin, spans[0, first_span], spans[0, end_span - 1]
        else:
            continue

        # A token's row in `sums` is `shift` less than its row in `emissions`.
        for token in range(origin, sentence_end):
            _weigh_states(emissions, token, tags, masses, sums, token - shift)
        for direction in range(2):
            # Backwards, B and E change places, and so do the rows of `O` and of the edge.
            if direction == FORWARDS:
                row, goal, onward, opening, closing = origin - shift, last - shift, 1, 0, types
            else:
                row, goal, onward, opening, closing = sentence_end - 1 - shift, first - shift, -1, types, 0
            _leave_edge(direction, row, opening, closing, between, sums)
            while row != goal:
                scales[direction, row] = divisor = _fill_masses(direction, row, sums, masses)
                scale = 1 / divisor
                row += onward
                _continue_entities(direction, row, 2 * opening, 2 * closing, scale, masses, within, sums)
                _open_entities(direction, row, opening, closing, scale, masses, between, leads, sums)
        for span in range(first_span, end_span):
            start, final = spans[0, span] - shift, spans[1, span] - shift - 1
            probabilities[span] = _span_probability(start, final, spans[2, span] + 1, within, sums, masses)


@step
def _weigh_states(
    emissions: np.ndarray, token: int, tags: np.ndarray, emitted: np.ndarray, sums: np.ndarray, row: int
) -> None:
    """Write a token's weights into a `row` of `sums`. `emitted` [states] is scratch space."""
    tops = spread(-np.inf)
    for k in range(0, tags.shape[0], LANES):
        scores = gather(emissions, token, tags, k)
        prefetch(emissions, (token + _ROWS_AHEAD, k))
        store(emitted, (k,), scores)
        tops = maximum(tops, scores)
    top = largest(tops)
    for k in range(0, tags.shape[0], LANES):
        store(sums, (WEIGHTS, row, k), exp(maximum(load(emitted, (k,)) - top, spread(-MAX_SCORE_GAP))))


@step
def _leave_edge(
    direction: int, token: int, opening: int, closing: int, between: np.ndarray, sums: np.ndarray
) -> None:
    """The sums into the token at a sentence's edge, which can only be in an opening state."""
    for k in range(0, sums.shape[2], LANES):
        store(sums, (direction, token, k), spread(0.0))
    for k in range(0, between.shape[2], LANES):
        store(sums, (direction, token, opening + k), load(between, (direction, closing, k)))


@step
def _fill_masses(direction: int, token: int, sums: np.ndarray, masses: np.ndarray) -> float:
    """Multiply a token's sums by its weights. Returns their total."""
    totals = spread(0.0)
    for k in range(0, sums.shape[2], LANES):
        mass = load(sums, (direction, token, k)) * load(sums, (WEIGHTS, token, k))
        store(masses, (k,), mass)
        totals += mass
    return total(totals)


@step
def _continue_entities(
    direction: int,
    token: int,
    begins: int,
    ends: int,
    scale: float,
    masses: np.ndarray,
    within: np.ndarray,
    sums: np.ndarray,
) -> None:
    """The sums into a token's E and I, from the B and I of the same type before it."""
    types = within.shape[2]
    for k in range(0, types, LANES):
        begin = scale * load(masses, (begins + k,))
        inside = scale * load(masses, (3 * types + k,))
        ending = begin * load(within, (direction, BEGIN_TO_END, k))
        ending += inside * load(within, (direction, INSIDE_TO_END, k))
        store(sums, (direction, token, ends + k), ending)
        going = begin * load(within, (direction, BEGIN_TO_INSIDE, k))
        going += inside * load(within, (direction, INSIDE_TO_INSIDE, k))
        store(sums, (direction, token, 3 * types + k), going)


@step
def _open_entities(
    direction: int,
    token: int,
    opening: int,
    closing: int,
    scale: float,
    masses: np.ndarray,
    between: np.ndarray,
    leads: np.ndarray,
    sums: np.ndarray,
) -> None:
    """The sums into a token's opening states, from `O` and from each closing state that is not negligible."""
    pair = between.shape[2]  # two blocks
    floors = spread(0.0)  # every opening state gets at least their total, times O's transition
    share = scale * masses[pair >> 1]
    for k in range(0, pair, LANES):
        store(sums, (direction, token, opening + k), share * load(between, (direction, opening, k)))
        floors += load(masses, (closing + k,)) * load(leads, (direction, LEAST, k))
    limit = total(floors) * NEGLIGIBLE
    for rows in range(0, pair, LANES):
        ceilings = load(masses, (closing + rows,)) * load(leads, (direction, MOST, rows))
        rivals = lanes_reaching(ceilings, limit)
        while rivals:
            row = rows + trailing_zeros(rivals)
            rivals &= rivals - 1
            share = scale * masses[closing + row]
            for k in range(0, pair, LANES):
                index = direction, token, opening + k
                store(sums, index, load(sums, index) + share * load(between, (direction, row, k)))


@step
def _span_probability(
    start: int, final: int, own: int, within: np.ndarray, sums: np.ndarray, masses: np.ndarray
) -> float:
    """That of its first state, times that of each later one given the one before. `own` is its type."""
    types = within.shape[2]
    single, end, inside = types + own, 2 * types + own, 3 * types + own
    totals = spread(0.0)
    for k in range(0, 4 * types, LANES):
        mass = load(sums, (FORWARDS, start, k)) * load(sums, (WEIGHTS, start, k))
        mass *= load(sums, (BACKWARDS, start, k))
        store(masses, (k,), mass)
        totals += mass
    probability = masses[single if start == final else own] / total(totals)
    to_end, to_inside = BEGIN_TO_END, BEGIN_TO_INSIDE
    for token in range(start + 1, final + 1):
        to_stop = sums[WEIGHTS, token, end] * sums[BACKWARDS, token, end]
        to_stop *= within[FORWARDS, to_end, own]
        to_go_on = sums[WEIGHTS, token, inside] * sums[BACKWARDS, token, inside]
        to_go_on *= within[FORWARDS, to_inside, own]
        probability *= (to_stop if token == final else to_go_on) / (to_stop + to_go_on)
        to_end, to_inside = INSIDE_TO_END, INSIDE_TO_INSIDE
    return probability
