"""Decides on dev whether a trained model may run in int8."""

import logging
from collections.abc import Callable
from dataclasses import replace

from ner_core.model.calibration import Calibration
from ner_core.model.model import Model
from ner_core.tagging.int8_network import has_int8_form
from ner_core.training.dev_scores import DevScores

logger = logging.getLogger(__name__)

_MAX_LOSS = 0.1  # points of F1
_CHANCE_ENTITIES = (
    2  # rounding tips a few near ties either way, and on a small dev split each counts for more
)


def with_int8(model: Model, score: Callable[[Model], DevScores]) -> Model:
    """The model in int8 with its new dev scores, unless that costs F1. `score` scores a model on dev."""
    if not has_int8_form(model.config.network):
        return model
    trial = replace(model, int8=True, calibration=Calibration())
    scores = score(trial).counts.scores()
    loss = model.metrics.dev["f1"] - scores["f1"]
    if loss > max(_MAX_LOSS, 100 * _CHANCE_ENTITIES / max(scores["gold"], 1)):
        logger.info(
            "int8 would cost %.2f of dev F1, so the model will run in float32, at half the speed", loss
        )
        return model
    logger.info(
        "Dev F1 is %.2f in int8 and %.2f in float32: the model will run in int8",
        scores["f1"],
        scores["f1"] + loss,
    )
    trial.metrics.dev = scores
    return replace(trial, calibration=model.calibration)
