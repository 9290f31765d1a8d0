"""The entities on the best path of a linear-chain CRF (Viterbi 1967). What it skips cannot win."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ner_core.kernels.compiler import exact_kernel, step
from ner_core.kernels.matmul import aligned_zeros
from ner_core.kernels.simd.float64x4 import (
    LANES,
    gather,
    lanes_reaching,
    largest,
    load,
    maximum,
    prefetch,
    spread,
    store,
)
from ner_core.kernels.transitions import (
    BEGIN_TO_END,
    BEGIN_TO_INSIDE,
    FORWARDS,
    INSIDE_TO_END,
    INSIDE_TO_INSIDE,
    LEAST,
    MOST,
    Transitions,
)

_NEVER = -np.inf
_ROWS_AHEAD = 64  # of emissions. Sentences are read from the last, which the CPU does not foresee.


def viterbi(emissions: np.ndarray, transitions: Transitions, lengths: np.ndarray) -> np.ndarray:
    """[3, spans]: each entity's start, end and label, in order, for `emissions` [tokens, tags]."""
    longest = lengths.max(initial=0)
    scores = aligned_zeros((longest + 1, len(transitions.tags)), np.float64)
    last_rivals = np.empty(longest, np.int64)
    spans = np.empty((3, len(emissions)), np.int64)
    first = _viterbi(emissions, lengths, *transitions, scores, last_rivals, spans)
    return spans[:, first:].copy()


@exact_kernel
def _viterbi(
    emissions: np.ndarray,
    lengths: np.ndarray,
    tags: np.ndarray,
    between: np.ndarray,
    within: np.ndarray,
    leads: np.ndarray,
    scores: np.ndarray,  # [longest + 1, states]: of the best path into each state
    last_rivals: np.ndarray,  # [longest]: the last closing state that might beat `O`
    spans: np.ndarray,
) -> int:
    """Fill `spans` from its end, and return the first column filled.

    It keeps no back-pointers: the few on the best path are worked out again from the scores.
    """
    types = within.shape[2]
    origin = first_span = emissions.shape[0]
    for sentence in range(lengths.shape[0] - 1, -1, -1):
        length = lengths[sentence]
        origin -= length
        for k in range(0, 2 * types, LANES):
            store(scores, (0, k), load(between, (FORWARDS, types, k)))  # from START
            store(scores, (0, 2 * types + k), spread(_NEVER))
        for token in range(length):
            floor = _read_token(scores, token, emissions, origin + token, tags, within, leads)
            last_rivals[token] = _open_entities(scores, token, floor, between, leads)

        opening = 0  # the state after the token, at first STOP
        end = length
        while end:
            closing = _best_closing(scores, end - 1, last_rivals[end - 1], between, opening)
            if closing < types:  # an S
                own, opening, start = closing, types + closing, end - 1
            else:
                own = opening = closing - types
                start = _entity_start(scores, end - 1, within, own)
            if own:
                first_span -= 1
                spans[0, first_span] = origin + start
                spans[1, first_span] = origin + end
                spans[2, first_span] = own - 1
            end = start
    return first_span


@step
def _read_token(
    scores: np.ndarray,
    token: int,
    emissions: np.ndarray,
    row: int,
    tags: np.ndarray,
    within: np.ndarray,
    leads: np.ndarray,
) -> float:
    """Add a `row` of emissions to the token's scores, and go on from its B and I to the next E and I.

    Returns the floor: every opening state of the next token gets at least that much, plus O's transition.
    """
    types = within.shape[2]
    singles, ends, insides = types, 2 * types, 3 * types  # where each block starts, after the Bs
    for k in range(0, 4 * types, LANES):
        store(scores, (token, k), load(scores, (token, k)) + gather(emissions, row, tags, k))
        prefetch(emissions, (row - _ROWS_AHEAD, k))
    floors = spread(_NEVER)
    for k in range(0, types, LANES):
        begin = load(scores, (token, k))
        single = load(scores, (token, singles + k))
        end = load(scores, (token, ends + k))
        inside = load(scores, (token, insides + k))
        ending = begin + load(within, (FORWARDS, BEGIN_TO_END, k))
        ending = maximum(ending, inside + load(within, (FORWARDS, INSIDE_TO_END, k)))
        store(scores, (token + 1, ends + k), ending)
        going = begin + load(within, (FORWARDS, BEGIN_TO_INSIDE, k))
        going = maximum(going, inside + load(within, (FORWARDS, INSIDE_TO_INSIDE, k)))
        store(scores, (token + 1, insides + k), going)
        floors = maximum(floors, single + load(leads, (FORWARDS, LEAST, k)))
        floors = maximum(floors, end + load(leads, (FORWARDS, LEAST, types + k)))
    return largest(floors)


@step
def _open_entities(
    scores: np.ndarray, token: int, floor: float, between: np.ndarray, leads: np.ndarray
) -> int:
    """Score the next token's opening states. Returns the last closing state that might beat `O`."""
    pair = between.shape[2]  # two blocks
    closing = pair >> 1  # where the closing states start, with `O`
    after = token + 1
    score = scores[token, closing]
    for k in range(0, pair, LANES):
        store(scores, (after, k), score + load(between, (FORWARDS, 0, k)))
    row = 0
    for rows in range(0, pair, LANES):
        ceilings = load(scores, (token, closing + rows)) + load(leads, (FORWARDS, MOST, rows))
        rivals = lanes_reaching(ceilings, floor)
        while rivals:
            row = rows + trailing_zeros(rivals)
            rivals &= rivals - 1
            score = scores[token, closing + row]
            for k in range(0, pair, LANES):
                rival = score + load(between, (FORWARDS, row, k))
                store(scores, (after, k), maximum(load(scores, (after, k)), rival))
    return row


@step
def _best_closing(scores: np.ndarray, token: int, last_rival: int, between: np.ndarray, opening: int) -> int:
    """The token's closing state on the best path into the `opening` state after it."""
    types = between.shape[2] >> 1
    closing = 0
    best = _NEVER
    for row in range(last_rival + 1):
        score = scores[token, types + row] + between[FORWARDS, row, opening]
        if score > best:
            closing = row
            best = score
    return closing


@step
def _entity_start(scores: np.ndarray, token: int, within: np.ndarray, own: int) -> int:
    """Where the B is, on the best path into the token's E of type `own`."""
    inside = 3 * within.shape[2] + own
    from_begin, from_inside = BEGIN_TO_END, INSIDE_TO_END
    is_inside = True
    while is_inside and token:
        token -= 1
        as_begin = scores[token, own] + within[FORWARDS, from_begin, own]
        is_inside = scores[token, inside] + within[FORWARDS, from_inside, own] > as_begin
        from_begin, from_inside = BEGIN_TO_INSIDE, INSIDE_TO_INSIDE
    return token
