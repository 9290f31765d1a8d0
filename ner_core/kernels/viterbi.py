"""The entities on the best path of a linear-chain CRF (Viterbi 1967). What it skips cannot win."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ner_core.kernels.compiler import kernel
from ner_core.kernels.simd.float64x4 import (
    LANES,
    gather,
    lanes_reaching,
    largest,
    load,
    maximum,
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


def viterbi(emissions: np.ndarray, transitions: Transitions, lengths: np.ndarray) -> np.ndarray:
    """[3, spans]: each entity's start, end and label, in order, for `emissions` [tokens, tags]."""
    longest = lengths.max(initial=0)
    scores = np.empty((longest + 1, len(transitions.tags)))
    last_rivals = np.empty(longest, np.int64)
    spans = np.empty((3, len(emissions)), np.int64)
    first = _viterbi(emissions, lengths, *transitions, scores, last_rivals, spans)
    return spans[:, first:].copy()


@kernel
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
    singles, ends, insides = types, 2 * types, 3 * types  # where each block starts, after the Bs
    origin = first_span = emissions.shape[0]
    for sentence in range(lengths.shape[0] - 1, -1, -1):
        length = lengths[sentence]
        origin -= length
        for k in range(0, 2 * types, LANES):
            store(scores, (0, k), load(between, (FORWARDS, types, k)))  # from START
            store(scores, (0, ends + k), spread(_NEVER))

        for token in range(length):
            after = token + 1
            floors = spread(_NEVER)  # every opening state gets at least this much, plus O's transition
            for k in range(0, types, LANES):
                begin = load(scores, (token, k)) + gather(emissions, origin + token, tags, k)
                single = load(scores, (token, singles + k)) + gather(
                    emissions, origin + token, tags, singles + k
                )
                end = load(scores, (token, ends + k)) + gather(emissions, origin + token, tags, ends + k)
                inside = load(scores, (token, insides + k)) + gather(
                    emissions, origin + token, tags, insides + k
                )
                store(scores, (token, k), begin)
                store(scores, (token, singles + k), single)
                store(scores, (token, ends + k), end)
                store(scores, (token, insides + k), inside)
                ending = begin + load(within, (FORWARDS, BEGIN_TO_END, k))
                ending = maximum(ending, inside + load(within, (FORWARDS, INSIDE_TO_END, k)))
                store(scores, (after, ends + k), ending)
                going = begin + load(within, (FORWARDS, BEGIN_TO_INSIDE, k))
                going = maximum(going, inside + load(within, (FORWARDS, INSIDE_TO_INSIDE, k)))
                store(scores, (after, insides + k), going)
                floors = maximum(floors, single + load(leads, (FORWARDS, LEAST, k)))
                floors = maximum(floors, end + load(leads, (FORWARDS, LEAST, types + k)))

            score = scores[token, singles]
            for k in range(0, 2 * types, LANES):
                store(scores, (after, k), score + load(between, (FORWARDS, 0, k)))
            floor = largest(floors)
            row = 0
            for rows in range(0, 2 * types, LANES):
                ceilings = load(scores, (token, singles + rows)) + load(leads, (FORWARDS, MOST, rows))
                rivals = lanes_reaching(ceilings, floor)
                while rivals:
                    row = rows + trailing_zeros(rivals)
                    rivals &= rivals - 1
                    score = scores[token, singles + row]
                    for k in range(0, 2 * types, LANES):
                        rival = score + load(between, (FORWARDS, row, k))
                        store(scores, (after, k), maximum(load(scores, (after, k)), rival))
            last_rivals[token] = row

        opening = 0  # the state after the token, at first STOP
        token = length - 1
        while token >= 0:
            closing = 0
            best = _NEVER
            for row in range(last_rivals[token] + 1):
                score = scores[token, singles + row] + between[FORWARDS, row, opening]
                if score > best:
                    closing = row
                    best = score
            stop = token + 1
            is_continuing = closing >= types
            k = closing - types * is_continuing
            opening = k if is_continuing else singles + k
            step = BEGIN_TO_END
            while is_continuing and token:
                token -= 1
                from_begin = scores[token, k] + within[FORWARDS, step, k]
                is_continuing = (
                    scores[token, insides + k] + within[FORWARDS, step + INSIDE_TO_END, k] > from_begin
                )
                step = BEGIN_TO_INSIDE
            if k:
                first_span -= 1
                spans[0, first_span] = origin + token
                spans[1, first_span] = origin + stop
                spans[2, first_span] = k - 1
            token -= 1
    return first_span
