"""Cuts a trained BiLSTM down to fewer units, so that a small student starts from what a wider one knows."""

from dataclasses import replace

import numpy as np

from ner_core.model.model import Model
from ner_core.model.presets import override

_DIRECTIONS = ("l0", "l0_reverse")
_GATES = 4


def narrowed(model: Model, units: int) -> Model:
    """The model with the `units` of each direction that the rest leans on most. It needs training again."""
    before = model.config.network.units
    weights = dict(model.weights)
    score_columns = []
    for direction, to_scores in zip(_DIRECTIONS, np.hsplit(weights["scores.weight"], 2), strict=True):
        to_gates = weights[f"encoder.lstm.weight_hh_{direction}"]  # [gates * units, units]
        importance = sum(_shares(matrix) for matrix in (to_scores, to_gates))
        kept = np.sort(np.argsort(-importance)[:units])
        rows = (before * np.arange(_GATES)[:, None] + kept).ravel()
        for name in ("weight_ih", "bias_ih", "bias_hh"):
            weights[f"encoder.lstm.{name}_{direction}"] = weights[f"encoder.lstm.{name}_{direction}"][rows]
        weights[f"encoder.lstm.weight_hh_{direction}"] = to_gates[np.ix_(rows, kept)]
        score_columns.append(to_scores[:, kept])
    weights["scores.weight"] = np.ascontiguousarray(np.hstack(score_columns))
    config = override(model.config, {"network": {"units": units}}, __name__)
    return replace(model, config=config, weights=weights)


def _shares(matrix: np.ndarray) -> np.ndarray:
    """Each column's share of the squared weights."""
    return np.square(matrix).sum(axis=0) / np.square(matrix).sum()
