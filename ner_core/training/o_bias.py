"""Trades precision for recall, as dev advises. Where entities are rare, a network says `O` too often."""

from collections.abc import Callable
from dataclasses import replace

from ner_core.model.model import Model
from ner_core.training.dev_scores import DevScores

_SHIFTS = (0.0, -0.5, 0.5, -1.0, 1.0, 1.5, 2.0, 2.5, 3.0)
_PENALTY = 2  # in entities, for each unit of shift, so that the luck of a small dev split moves nothing


def tune_o_bias(model: Model, score: Callable[[Model], DevScores]) -> tuple[Model, DevScores]:
    """The model with its bias for `O` lowered by the best amount, and how that does on dev."""

    def try_shift(shift: float) -> tuple[float, Model, DevScores]:
        bias = model.weights["scores.bias"].copy()
        bias[model.features.featuriser.vocabularies["tags"].ids["O"]] -= shift
        shifted = replace(model, weights=model.weights | {"scores.bias": bias})
        dev = score(shifted)
        scores = dev.counts.scores()
        return scores["f1"] / 100 * scores["gold"] - _PENALTY * abs(shift), shifted, dev

    return max(map(try_shift, _SHIFTS), key=lambda trial: trial[0])[1:]
