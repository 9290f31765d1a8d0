"""Cutting a BiLSTM down to fewer units."""

import torch

from infra.ready_models.english.narrowing import narrowed
from ner_core.model.networks.network import Network
from tests.support.models import tiny
from tests.support.networks import example_of, random_model, sentences_in, toy_features


def emissions(model, batch):
    network = Network(model.config, model.features).eval()
    network.restore(model.weights)
    return network(batch)


def test_the_units_that_nothing_reads_are_the_ones_to_go():
    config = tiny({"encoder": "lstm", "units": 6})
    wide = random_model(config, toy_features(config))
    for direction, first, unread in [("l0", 0, [1, 4]), ("l0_reverse", 6, [0, 2])]:
        wide.weights[f"encoder.lstm.weight_hh_{direction}"][:, unread] = 0
        wide.weights["scores.weight"][:, [first + unit for unit in unread]] = 0
    narrow = narrowed(wide, 4)
    batch, _ = example_of(wide.features, sentences_in("word", 5))
    assert narrow.config.network.units == 4
    torch.testing.assert_close(emissions(narrow, batch), emissions(wide, batch))
