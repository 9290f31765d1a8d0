"""A CRF's legal transitions, arranged so that a step need not visit every pair of tags.

A tag either *continues* an entity (I, E), and then follows only the B or I of its own type, or it *opens*
something (O, B, S), and then follows any tag that can *close*. Only that second block is square in the number
of types. All its rows lead to the same tags, so a row that is far behind the best can be left out.
"""

from typing import NamedTuple

import numpy as np

START, STOP = -1, -2
NEGLIGIBLE = 1e-7  # a term is left out of a sum only if it is below this share of another term


class Transitions(NamedTuple):
    """Transition scores, or their exponentials."""

    full: np.ndarray  # [tags + 2, tags + 2], from row to column. The last two are STOP and START.
    closing: np.ndarray  # [closing] tag ids
    opening: np.ndarray  # [opening] tag ids
    between: np.ndarray  # [closing, opening]
    between_transposed: np.ndarray
    continuing: np.ndarray  # [continuing, 3]: a tag, and the two that it can follow
    within: np.ndarray  # [continuing, 2]: from those two
    cutoff: float  # how far a row of `between` can trail the best and still matter: a gap, or a ratio

    @classmethod
    def of_scores(cls, scores: np.ndarray) -> "Transitions":
        """For Viterbi. `scores` is [tags + 2, tags + 2], with -inf where the tag scheme forbids."""
        scores = scores.astype(np.float64)
        is_legal = scores != -np.inf
        closing = np.flatnonzero(is_legal[:STOP, STOP])
        opening = np.flatnonzero(is_legal[START, :STOP])
        between = scores[np.ix_(closing, opening)]
        tags = np.flatnonzero(~is_legal[START, :STOP])
        sources = np.nonzero(is_legal[:STOP, tags].T)[1].reshape(-1, 2)
        continuing = np.column_stack([tags, sources])
        within = scores[sources, tags[:, None]]
        spread = float(np.ptp(between))
        return cls(scores, closing, opening, between, between.T.copy(), continuing, within, spread)

    def exp(self) -> "Transitions":
        """For sums over paths."""
        return self._replace(
            full=np.exp(self.full),
            between=np.exp(self.between),
            between_transposed=np.exp(self.between_transposed),
            within=np.exp(self.within),
            cutoff=float(NEGLIGIBLE * np.exp(-self.cutoff)),
        )
