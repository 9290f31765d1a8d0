"""Platt scaling: turns a network's overconfident span probability into the chance of being right."""

from typing import Self

import msgspec
import numpy as np

_MOST_CERTAIN = 1e-7
_PRIOR = 2.0  # holds the fit near "no change" when dev has few entities or few mistakes


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    clipped = np.clip(probabilities.astype(np.float64), _MOST_CERTAIN, 1 - _MOST_CERTAIN)
    return np.log(clipped / (1 - clipped))


class Calibration(msgspec.Struct, frozen=True):
    slope: float = 1.0
    shift: float = 0.0

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-(self.slope * _log_odds(probabilities) + self.shift)))

    @classmethod
    def fit(cls, probabilities: np.ndarray, is_correct: np.ndarray) -> Self:
        from scipy.optimize import minimize  # slow to import, and only training needs it

        odds, signs = _log_odds(probabilities), np.where(is_correct, 1.0, -1.0)

        def loss(fit: np.ndarray) -> float:
            slope, shift = fit
            misfit = np.logaddexp(0, -signs * (slope * odds + shift)).sum()
            return float(misfit + _PRIOR * ((slope - 1) ** 2 + shift**2))

        slope, shift = minimize(loss, [1.0, 0.0], bounds=[(0.05, None), (None, None)]).x
        return cls(round(float(slope), 4), round(float(shift), 4))


def expected_error(scores: np.ndarray, is_correct: np.ndarray, bins: int = 10) -> float:
    """The mean gap between score and precision, over bins of equal width."""
    places = np.minimum((scores * bins).astype(np.int64), bins - 1)
    return float(np.abs(np.bincount(places, scores - is_correct)).sum() / max(len(scores), 1))
